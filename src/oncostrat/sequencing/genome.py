"""The reference genome, with indexes that are kept in the study and never beside the FASTA."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import pysam

from oncostrat.errors import InputError, listing
from oncostrat.sequencing.files import index_beside, is_gzip, open_bytes

# What index_reference may leave in its folder.
FAI, GZI, DICT, UNPACKED = "genome.fai", "genome.gzi", "genome.dict", "genome.fa"
SOURCE = "source.txt"

_BLOCK = 1024


class Genome:
    """Joins the FASTA and its indexes under one plain name, through links in `scratch`."""

    def __init__(self, fasta: Path, indexes: Path, scratch: Path) -> None:
        source = indexes / UNPACKED if (indexes / UNPACKED).exists() else fasta
        self.path = scratch / ("genome.fa.gz" if is_gzip(source) else "genome.fa")
        links = {self.path.name: source, f"{self.path.name}.fai": indexes / FAI}
        links |= {f"{self.path.name}.gzi": indexes / GZI, DICT: indexes / DICT}
        for name, target in links.items():
            if target.exists():
                (scratch / name).symlink_to(target.absolute())
        self.lengths = read_fai(indexes / FAI)
        self._fasta = pysam.FastaFile(str(self.path))
        self._block = ("", 0, "")

    def bases(self, chrom: str, start: int, end: int) -> str:
        """Upper case, counted from 0 and half open, cut short at the contig's end."""
        held, offset, text = self._block
        if chrom != held or start < offset or end > offset + len(text):
            offset = max(0, start - _BLOCK)
            text = self._fasta.fetch(chrom, offset, max(end, offset) + _BLOCK).upper()
            self._block = chrom, offset, text
        return text[max(start - offset, 0) : max(end - offset, 0)]


def stamp(fasta: Path) -> str:
    """Tells whether indexes were made from this file as it is now."""
    state = fasta.stat()
    return f"{state.st_size} {state.st_mtime_ns}"


def read_fai(path: Path) -> dict[str, int]:
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return {row[0]: int(row[1]) for row in rows}


def contig_lengths(fasta: Path, indexes: Path) -> dict[str, int]:
    """From an index, or else from one pass through the FASTA."""
    if (indexes / SOURCE).is_file() and (indexes / SOURCE).read_text() == stamp(fasta):
        return read_fai(indexes / FAI)
    if index := index_beside(fasta, ".fai"):
        return read_fai(index)
    lengths: dict[str, int] = {}
    name = None
    with open_bytes(fasta) as stream:
        while chunk := stream.read(2**24) + stream.readline():
            for number, piece in enumerate(chunk.split(b">")):
                if number:
                    header, _, piece = piece.partition(b"\n")
                    name = (header.split() or [b""])[0].decode(errors="replace")
                if name is not None:
                    size = len(piece) - piece.count(b"\n") - piece.count(b"\r")
                    lengths[name] = lengths.get(name, 0) + size
                elif piece.strip():
                    break
            if name is None:
                break
    if not lengths:
        raise InputError(f"{fasta} is not FASTA: it does not start with '>'. Give the genome.")
    return lengths


def other_spelling(chrom: str) -> str:
    special = {"chrM": "MT", "MT": "chrM"}
    return special.get(chrom) or (chrom[3:] if chrom.startswith("chr") else f"chr{chrom}")


def unknown_contigs(path: Path, names: Iterable[str], known: Collection[str]) -> InputError:
    names = list(names)
    if any(other_spelling(name) in known for name in names):
        fix = "One has the 'chr' prefix and the other does not. Rename the contigs in this file."
    else:
        fix = "Use files that were made for one genome build."
    return InputError(
        f"{path} has contigs {listing(names, 3)}, but the reference has {listing(known, 3)}. {fix}"
    )


def require_same_build(
    path: Path, declared: Mapping[str, int | None], lengths: Mapping[str, int]
) -> None:
    """Compare the contigs that a file's header declares with the reference's."""
    shared = [name for name in declared if name in lengths]
    # Builds with and without the prefix still share the names of some unplaced contigs.
    renamed = [n for n in declared if n not in lengths and other_spelling(n) in lengths]
    if declared and (not shared or len(renamed) > 1):
        raise unknown_contigs(path, renamed or declared, lengths)
    for name in shared:
        # hg19 and GRCh37 differ in the mitochondrion alone.
        if declared[name] not in (None, lengths[name]) and name not in ("chrM", "MT"):
            raise InputError(
                f"{path} is on another genome build: its {name} has {declared[name]:,} bases, "
                f"and the reference's has {lengths[name]:,}. Use the reference it was made with."
            )
