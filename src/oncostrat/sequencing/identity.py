"""Signs that a sample holds another person's DNA, or that a pair is mixed up."""

from bisect import bisect_right
from dataclasses import dataclass

from oncostrat.sequencing.alleles import Variant
from oncostrat.sequencing.panel import Panel
from oncostrat.sequencing.population import Population
from oncostrat.sequencing.records import Call, SampleResult

_FEWEST_SITES = 10
_DEEP = 50
# A site whose rarer allele is under this fraction is taken as homozygous.
_HOMOZYGOUS = 0.25
# Two people differ at about a third of one's variants. One person's samples differ at almost none.
MOST_DISCORDANCE = 0.2


@dataclass(frozen=True)
class Genotypes:
    """One sample's allele fractions, wherever it is deep enough for no call to mean none."""

    result: SampleResult
    fractions: dict[Variant, float]

    @classmethod
    def of(cls, result: SampleResult) -> "Genotypes":
        return cls(result, {call.variant: call.vaf or 0.0 for call in result.calls})


class Identity:
    def __init__(self, panel: Panel, population: Population | None) -> None:
        self._targets = sorted((t[:3], number) for number, t in enumerate(panel.targets))
        self._population = population
        self._markers: dict[Variant, float] = {}
        for target in panel.targets if population else []:
            assert population
            for variant in population.within(*target[:3]):
                frequency = population.frequencies[variant]
                if _is_snp(variant) and 0.05 <= frequency <= 0.95:
                    self._markers[variant] = frequency

    def _fraction(self, sample: Genotypes, variant: Variant) -> float | None:
        at = bisect_right(self._targets, ((variant.chrom, variant.pos, 0), 0)) - 1
        (chrom, start, end), number = self._targets[at]
        inside = chrom == variant.chrom and start < variant.pos <= end
        if inside and sample.result.depth[number] >= _DEEP and sample.result.covered[number] > 0.9:
            return sample.fractions.get(variant, 0.0)
        return None

    def contamination(self, sample: Genotypes, normal: Genotypes | None) -> float | None:
        """The foreign allele's share at homozygous common SNPs, over its population frequency.

        A tumour that has lost an allele looks homozygous, so its normal picks the sites.
        """
        seen, expected = [], []
        for variant, frequency in self._markers.items():
            own = self._fraction(sample, variant)
            guide = self._fraction(normal, variant) if normal else own
            if own is not None and guide is not None and min(guide, 1 - guide) < _HOMOZYGOUS:
                seen.append(own if guide < 0.5 else 1 - own)
                expected.append(frequency if guide < 0.5 else 1 - frequency)
        return sum(seen) / sum(expected) if len(seen) >= _FEWEST_SITES else None

    def discordance(self, tumour: Genotypes, normal: Genotypes) -> float | None:
        """The share of the normal's inherited variants that the tumour lacks."""
        inherited = [v for v, vaf in normal.fractions.items() if vaf >= 0.35 and _is_snp(v)]
        if self._population:
            inherited = [variant for variant in inherited if variant in self._markers]
        found = [f for variant in inherited if (f := self._fraction(tumour, variant)) is not None]
        return sum(f < 0.02 for f in found) / len(found) if len(found) >= _FEWEST_SITES else None

    def private(self, sample: Genotypes, other: Genotypes) -> list[Call]:
        """Clear mutations of one sample that the other lacks."""
        return [
            call
            for call in sample.result.calls
            if not call.filters
            and (call.vaf or 0) >= 0.05
            and self._fraction(other, call.variant) == 0
        ]


def _is_snp(variant: Variant) -> bool:
    return len(variant.ref) == len(variant.alt) == 1
