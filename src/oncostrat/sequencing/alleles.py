"""One spelling for each variant, so that calls, hotspots and databases can be compared."""

from typing import NamedTuple, Protocol


class Sequences(Protocol):
    def bases(self, chrom: str, start: int, end: int) -> str: ...


class Variant(NamedTuple):
    """As in a VCF: `pos` counts from 1, and neither allele is empty."""

    chrom: str
    pos: int
    ref: str
    alt: str

    def __str__(self) -> str:
        return f"{self.chrom}:{self.pos} {self.ref}>{self.alt}"

    @property
    def change(self) -> "Edit":
        """The bases that differ, without the anchor of an indel."""
        return Edit(self.pos - 1, self.pos - 1 + len(self.ref), self.alt).trimmed(self.ref)

    @property
    def span(self) -> tuple[int, int]:
        """The changed bases, from 0 and half open. An insertion takes a base on each side."""
        start, end, _ = self.change
        return (start, end) if end > start else (start - 1, end + 1)


class Edit(NamedTuple):
    """Replace the reference from `start` up to `end`, counted from 0, with `bases`."""

    start: int
    end: int
    bases: str

    @property
    def growth(self) -> int:
        return len(self.bases) - (self.end - self.start)

    def trimmed(self, replaced: str) -> "Edit":
        """Without the bases that the two alleles share at either end."""
        tail = shared_start(replaced[::-1], self.bases[::-1])
        old, new = replaced[: len(replaced) - tail], self.bases[: len(self.bases) - tail]
        head = shared_start(old, new)
        return Edit(self.start + head, self.end - tail, new[head:])


def shared_start(one: str, other: str) -> int:
    """How many bases two sequences begin with in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def spell(chrom: str, edit: Edit, genome: Sequences) -> Variant:
    """The shortest and leftmost spelling of an edit (Tan et al. 2015)."""
    start, end, new = edit.trimmed(genome.bases(chrom, edit.start, edit.end))
    old = genome.bases(chrom, start, end)
    if old and new:
        return Variant(chrom, start + 1, old, new)
    while start > 0:
        before = genome.bases(chrom, start - 1, start)
        start, old, new = start - 1, before + old, before + new
        if old[-1] != new[-1] or old == new:
            return Variant(chrom, start + 1, old, new)
        old, new = old[:-1], new[:-1]
    after = genome.bases(chrom, len(old), len(old) + 1)
    return Variant(chrom, 1, old + after, new + after)


def normalise(chrom: str, pos: int, ref: str, alt: str, genome: Sequences) -> Variant | None:
    """Respell a variant from a VCF, or from a MAF with `-` for no bases.

    None if the reference has other bases there.
    """
    ref, alt = ref.upper().strip("-"), alt.upper().strip("-")
    start = pos - 1 if ref else pos  # A MAF puts an insertion after its position.
    if genome.bases(chrom, start, start + len(ref)) != ref:
        return None
    if len(ref) == len(alt) == 1:
        return Variant(chrom, pos, ref, alt)
    return spell(chrom, Edit(start, start + len(ref), alt), genome)


def is_sequence(allele: str) -> bool:
    """False for symbolic alleles, breakends, `*` and `.`."""
    return bool(allele) and not allele.upper().strip("ACGTN")


def apply_edits(bases: str, offset: int, edits: "list[Edit] | tuple[Edit, ...]") -> str:
    """Change bases that begin at `offset`. The edits are sorted and do not overlap."""
    for start, end, new in reversed(edits):
        bases = bases[: start - offset] + new + bases[end - offset :]
    return bases
