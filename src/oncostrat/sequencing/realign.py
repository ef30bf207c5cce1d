"""Place reads on whole haplotypes, without gaps, and say how badly each fits."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oncostrat.sequencing.alleles import Edit, Sequences, apply_edits
from oncostrat.sequencing.reads import Integers, Reads

Haplotype = tuple[Edit, ...]
"""Edits in order. The reference is the empty one."""

# A mismatch costs its base quality, up to this.
MISMATCH = 30
# A read that costs more than this, and a little for each base compared, is of no known haplotype.
_FITS = 2 * MISMATCH
_FITS_PER_BASE = 0.6
_NOWHERE = 2**20


@dataclass(frozen=True)
class Placement:
    cost: Integers
    start: Integers
    """Of each read's first base. Left of its first edit, a haplotype counts as the reference."""


def shifted(haplotype: Haplotype, position: int) -> int:
    """Where a position of the reference lies on a haplotype."""
    return position + sum(e.growth for e in haplotype if e.end <= position and e.start < position)


class Realigner:
    """Compares only the bases that lie from `start` to `end`, so distant variants do not count."""

    def __init__(self, reads: Reads, genome: Sequences, chrom: str, start: int, end: int) -> None:
        self.reads, self.genome, self.chrom = reads, genome, chrom
        self.start, self.end = start, end
        margin = 2 * reads.width + 300
        self.origin = start - margin
        context = genome.bases(chrom, max(0, self.origin), end + margin)
        self.reference = ("N" * -self.origin + context).ljust(end + margin - self.origin, "N")
        # A read's first and last blocks at the locus say which of its bases lie there.
        near = (reads.block_end > start) & (reads.block_start < end)
        self._rows, self._diagonals = reads.block_read[near], reads.block_diagonal[near]
        first, last = np.zeros((2, len(reads)), dtype=np.int64)
        first[self._rows[::-1]] = start - self._diagonals[::-1]
        last[self._rows] = end - self._diagonals
        columns = np.arange(reads.width)
        inside = (columns >= first[:, None]) & (columns < np.minimum(last, reads.length)[:, None])
        weights = np.where(inside, np.minimum(reads.quality, MISMATCH), 0).astype(np.uint8)
        self._weights, self._bases = weights[self._rows], reads.bases[self._rows]
        self.tolerance = _FITS + _FITS_PER_BASE * inside.sum(axis=1)
        self._placed: dict[Haplotype, Placement] = {}

    def sequence(self, haplotype: Haplotype) -> str:
        """Its first base is at `origin`."""
        return apply_edits(self.reference, self.origin, haplotype)

    def between(self, start: int, end: int) -> str:
        return self.reference[start - self.origin : end - self.origin]

    def place(self, haplotype: Haplotype) -> Placement:
        """Each read's best place: where one of its blocks lies, on either side of each edit."""
        if haplotype not in self._placed:
            bases = np.frombuffer(self.sequence(haplotype).encode(), dtype=np.uint8)
            windows = sliding_window_view(bases, self.reads.width)
            cost = np.full(len(self.reads), _NOWHERE)
            start = np.zeros(len(self.reads), dtype=np.int64)
            for shift in dict.fromkeys(accumulate((e.growth for e in haplotype), initial=0)):
                tried = np.clip(self._diagonals + shift - self.origin, 0, len(windows) - 1)
                costs = (self._weights * (windows[tried] != self._bases)).sum(1, dtype=np.int64)
                before = cost[self._rows]
                np.minimum.at(cost, self._rows, costs)
                better = (costs < before) & (costs == cost[self._rows])
                start[self._rows[better]] = tried[better] + self.origin
            self._placed[haplotype] = Placement(cost, start)
        return self._placed[haplotype]

    def least_cost(self, haplotypes: list[Haplotype]) -> Integers:
        costs = [self.place(haplotype).cost for haplotype in haplotypes]
        return np.asarray(np.min(costs, axis=0, initial=_NOWHERE))
