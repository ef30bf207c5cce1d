"""Step: build SnpEff's database from the study's own reference and gene models."""

from pathlib import Path

from oncostrat.sequencing.genome import Genome
from oncostrat.sequencing.panel import Panel
from oncostrat.sequencing.programs import heap_for, version
from oncostrat.sequencing.records import load
from oncostrat.sequencing.snpeff import build


def run(
    *, reference: Path, indexes: Path, panel: Path, database: Path, scratch: Path, mem_mb: int
) -> None:
    genome = Genome(reference, indexes, scratch)
    build(load(Panel, panel), genome, database, scratch, heap_for(mem_mb))
    (database / "version").write_text(version("snpeff", scratch))
