"""Step: build the aligner's index inside the study."""

from pathlib import Path

from oncostrat.sequencing.programs import execute, linked


def run(*, reference: Path, folder: Path, aligner: str, scratch: Path, threads: int) -> None:
    folder.mkdir()
    fasta, prefix = linked(reference, scratch, "genome"), folder.absolute() / "genome"
    if aligner == "bwa":
        execute(["bwa", "index", "-p", prefix, fasta], scratch=scratch)
    else:
        # An index in several parts would give no header and wrong mapping qualities.
        options = ["-x", "sr", "-I", "100G", "-t", threads]
        execute(["minimap2", *options, "-d", f"{prefix}.mmi", fasta], scratch=scratch)
