"""Population frequencies of variants, however they are spelled."""

from bisect import bisect_left
from itertools import combinations, pairwise

from oncostrat.sequencing.alleles import Sequences, Variant, apply_edits

_REACH = 30
_MOST_PARTS = 8


class Population:
    def __init__(self, frequencies: list[tuple[Variant, float]], genome: Sequences) -> None:
        self.frequencies = dict(frequencies)
        self._sorted = sorted(self.frequencies)
        self._genome = genome

    def within(self, chrom: str, start: int, end: int) -> list[Variant]:
        first, last = (bisect_left(self._sorted, (chrom, edge + 1)) for edge in (start, end))
        return self._sorted[first:last]

    def frequency(self, variant: Variant) -> float | None:
        """Neighbouring polymorphisms on one haplotype are called as one variant, which no database
        lists. It is given the frequency of its rarest part.
        """
        listed = self.frequencies.get(variant)
        if len(variant.ref) == len(variant.alt) == 1:
            return listed
        start, end = max(0, variant.span[0] - _REACH), variant.span[1] + _REACH
        nearby = [v for v in self.within(variant.chrom, start + 1, end) if v.span[1] <= end]
        nearby = sorted(nearby, key=self.frequencies.__getitem__)[-_MOST_PARTS:]
        reference = self._genome.bases(variant.chrom, start, end)
        wanted = apply_edits(reference, start, [variant.change])
        found = [] if listed is None else [listed]
        for size in range(2, 5):
            for parts in combinations(nearby, size):
                edits = sorted(part.change for part in parts)
                apart = all(one.end <= other.start for one, other in pairwise(edits))
                if apart and apply_edits(reference, start, edits) == wanted:
                    found.append(min(self.frequencies[part] for part in parts))
        return max(found, default=None)
