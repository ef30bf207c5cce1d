"""A small random genome with named genes, its gene models and a panel of their exons."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oncostrat.sequencing.alleles import Variant
from oncostrat.sequencing.regions import Region

STOPS = {"TAA", "TAG", "TGA"}
_INTRON = 450
_TARGET_FLANK = 10


@dataclass(frozen=True)
class SyntheticGenome:
    """Each gene is a contig, named after it, and lies on the forward strand."""

    contigs: dict[str, str]
    exons: dict[str, list[tuple[int, int]]]
    """Every exon codes, and holds whole codons."""

    def bases(self, chrom: str, start: int, end: int) -> str:
        return self.contigs[chrom][max(0, start) : end]

    @property
    def targets(self) -> list[Region]:
        return [
            (gene, start - _TARGET_FLANK, end + _TARGET_FLANK)
            for gene, exons in self.exons.items()
            for start, end in exons
        ]

    def substitution(self, gene: str, exon: int, codon: int, *, stop: bool = False) -> Variant:
        """A missense or nonsense change at or after an exon's codon. Both count from 1."""
        start, end = self.exons[gene][exon - 1]
        for at in range(start + 3 * (codon - 1), end - 3, 3):
            old = self.bases(gene, at, at + 3)
            for place in range(3) if stop else [1]:
                for base in "ACGT":
                    new = old[:place] + base + old[place + 1 :]
                    # A codon's middle base changes its amino acid.
                    if new != old and (new in STOPS) == stop:
                        return Variant(gene, at + place + 1, old[place], base)
        raise ValueError(f"exon {exon} of {gene} has no such change after codon {codon}")

    def write(self, folder: Path) -> None:
        """genome.fa, genes.gtf and panel.bed."""
        fasta = "".join(f">{name}\n{bases}\n" for name, bases in self.contigs.items())
        (folder / "genome.fa").write_text(fasta)
        bed = "".join(f"{gene}\t{start}\t{end}\t{gene}\n" for gene, start, end in self.targets)
        (folder / "panel.bed").write_text(bed)
        rows = [
            f"{gene}\tsynthetic\t{kind}\t{start + 1}\t{end}\t.\t+\t{phase}\t"
            f'gene_id "{gene}"; gene_name "{gene}"; transcript_id "{gene}-1";\n'
            for gene, exons in self.exons.items()
            for start, end in exons
            for kind, phase in (("exon", "."), ("CDS", "0"))
        ]
        (folder / "genes.gtf").write_text("".join(rows))


def draw_genome(
    rng: np.random.Generator, exon_counts: Mapping[str, int], codons: int = 50
) -> SyntheticGenome:
    """GC content differs between genes, and between the exons of one."""
    contigs, exons = {}, {}
    for gene, count in exon_counts.items():
        typical = rng.uniform(0.38, 0.6)
        pieces = []
        for number in range(count):
            gc = typical + rng.uniform(-0.1, 0.1)
            triplets = [draw_bases(rng, 3, gc) for _ in range(codons)]
            triplets = ["GCT" if triplet in STOPS else triplet for triplet in triplets]
            triplets[0] = "ATG" if number == 0 else triplets[0]
            triplets[-1] = "TAA" if number == count - 1 else triplets[-1]
            before, after = (draw_bases(rng, _INTRON - 2, gc) for _ in range(2))
            pieces.append(f"{before}AG{''.join(triplets)}GT{after}")
        contigs[gene] = "".join(pieces)
        starts = range(_INTRON, len(contigs[gene]), len(pieces[0]))
        exons[gene] = [(start, start + 3 * codons) for start in starts]
    return SyntheticGenome(contigs, exons)


def draw_bases(rng: np.random.Generator, count: int, gc: float = 0.5) -> str:
    letters = 2 * (rng.random(count) < gc) + rng.integers(2, size=count)
    return np.frombuffer(b"ATGC", np.uint8)[letters].tobytes().decode()


def write_variants(path: Path, info: Mapping[Variant, str]) -> None:
    """A VCF without samples."""
    lines = [
        "##fileformat=VCFv4.2",
        '##INFO=<ID=AF,Number=A,Type=Float,Description="Allele frequency">',
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO",
    ]
    lines += [f"{v.chrom}\t{v.pos}\t.\t{v.ref}\t{v.alt}\t.\t.\t{info[v]}" for v in sorted(info)]
    path.write_text("\n".join(lines) + "\n")
