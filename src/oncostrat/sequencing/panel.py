"""The panel: its targets, and one transcript for each gene that they touch."""

from dataclasses import dataclass
from typing import NamedTuple

from oncostrat.sequencing.alleles import Sequences
from oncostrat.sequencing.regions import Regions

# How far from a transcript a variant still belongs to its gene. It takes in promoter hotspots.
GENE_FLANK = 2000
# Capture and amplification act on whole fragments, so GC is measured past a target's ends.
_GC_FLANK = 50


def gc_content(genome: Sequences, chrom: str, start: int, end: int) -> float | None:
    bases = genome.bases(chrom, start - _GC_FLANK, end + _GC_FLANK)
    known = len(bases) - bases.count("N")
    return (bases.count("G") + bases.count("C")) / known if known else None


class Target(NamedTuple):
    chrom: str
    start: int
    end: int
    gene: str
    gc: float | None


@dataclass
class Transcript:
    gene: str
    name: str
    chrom: str
    strand: str
    exons: list[tuple[int, int]]
    """In the order of the genome."""
    coding: list[tuple[int, int, int]]
    """Start, end and phase, without the stop codon if the GTF lists it apart."""
    stop: list[tuple[int, int]]

    @property
    def start(self) -> int:
        return self.exons[0][0]

    @property
    def end(self) -> int:
        return self.exons[-1][1]

    def coding_part(self, number: int) -> tuple[int, int] | None:
        """An exon's coding bases. Exons are numbered from 1 along the transcript."""
        if number > len(self.exons):
            return None
        first, last = self.exons[number - 1 if self.strand == "+" else -number]
        return next(((s, e) for s, e, _ in self.coding if first <= s and e <= last), None)


@dataclass
class Panel:
    targets: list[Target]
    transcripts: dict[str, Transcript]
    lengths: dict[str, int]
    """Of every contig, in the reference's order."""

    def regions(self, padding: int = 0) -> Regions:
        return Regions((target[:3] for target in self.targets), padding)

    def territory(self) -> Regions:
        """Where variants are kept: the targets and the whole of their genes."""
        genes = [(t.chrom, t.start, t.end) for t in self.transcripts.values()]
        return Regions([*genes, *self.regions()], GENE_FLANK)
