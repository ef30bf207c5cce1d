"""Why a candidate variant is not a somatic mutation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from oncostrat.sequencing.alleles import Variant
from oncostrat.sequencing.deamination import damaged
from oncostrat.sequencing.population import Population
from oncostrat.sequencing.records import Call
from oncostrat.sequencing.regions import Regions
from oncostrat.sequencing.samples import Sample
from oncostrat.sequencing.sites import Sites
from oncostrat.study.sequencing import Filters

REASONS = {
    "low_depth": "Too few fragments cover it",
    "low_support": "Too few fragments show it",
    "low_vaf": "Its allele fraction is too low",
    "single_strand": "Its reads are all on one strand",
    "strand_bias": "Its reads are nearly all on one strand",
    "deamination": "It comes from one strand of the DNA, as formalin damage does",
    "population": "It is common in the population",
    "germline": "The matched normal shows it, or its caller called it germline",
    "normal_depth": "The matched normal is too shallow here, and no population file is given",
    "panel_of_normals": "Other patients' normals show it",
    "repeat": "It lies in a repeat",
    "reference_mismatch": "Its reference allele is not the reference's",
}
# A call that fails for these alone may be real, so its gene is not known to be wild type.
UNDECIDED = {"low_depth", "normal_depth", "reference_mismatch"}

# A heterozygous variant is missed in this many fragments once in a thousand times.
_NORMAL_DEPTH = 10
# A normal may hold some tumour: up to this share of the tumour's allele fraction.
_TUMOUR_IN_NORMAL = 0.2


class Judge:
    def __init__(
        self,
        settings: Filters,
        sites: Sites,
        population: Population | None,
        *,
        amplicon: bool,
    ) -> None:
        self.settings, self.population, self.amplicon = settings, population, amplicon
        recurrences: dict[Variant, float] = defaultdict(float)
        for variant, count in sites.hotspots:
            recurrences[variant] = max(
                recurrences[variant], float("inf") if count is None else count
            )
        self.hotspots = {v for v, n in recurrences.items() if n > settings.hotspot_recurrences}
        self.repeats = Regions(sites.repeats)
        self._normals: set[str] = set()
        self._shown_by: dict[Variant, set[str]] = defaultdict(set)

    def learn_normals(self, normals: Iterable[tuple[Sample, list[Call]]]) -> None:
        for normal, calls in normals:
            self._normals.add(normal.patient)
            for call in filter(self._shows, calls):
                self._shown_by[call.variant].add(normal.patient)

    def _shows(self, call: Call) -> bool:
        enough = call.alt_reads is None or call.alt_reads >= self.settings.normals_min_reads
        return enough and (call.vaf is None or call.vaf > self.settings.normals_min_vaf)

    def apply(self, sample: Sample, calls: list[Call]) -> None:
        """Add each call's reasons to any that it came with."""
        for call in calls:
            call.hotspot = call.variant in self.hotspots
            if self.population:
                call.population_af = self.population.frequency(call.variant)
            # A MAF is a finished list: its maker has weighed the reads.
            reasons = [] if sample.source == "maf" else list(self._of_reads(call))
            reasons += [*self._of_normal(sample, call), *self._of_site(call)]
            call.filters = list(dict.fromkeys(call.filters + reasons))
        if self.settings.deamination:
            for call in damaged(calls):
                call.filters.append("deamination")

    def apply_normals(self, sample: Sample, calls: list[Call]) -> None:
        """The panel of normals leaves out the patient's own, which may hold some tumour."""
        others = len(self._normals) - (sample.patient in self._normals)
        for call in calls:
            showing = self._shown_by.get(call.variant, set()) - {sample.patient}
            if showing and len(showing) / others > self.settings.normals_max_share:
                call.filters = list(dict.fromkeys([*call.filters, "panel_of_normals"]))

    def _of_reads(self, call: Call) -> Iterator[str]:
        s = self.settings
        if call.depth is not None and call.depth < s.min_depth:
            yield "low_depth"
        reads, vaf = s.min_reads, s.min_vaf
        if call.hotspot:
            reads, vaf = s.hotspot_min_reads, s.hotspot_min_vaf
        if call.alt_reads is not None and call.alt_reads < reads:
            yield "low_support"
        if call.vaf is not None and call.vaf < vaf:
            yield "low_vaf"
        if call.strands and (support := sum(call.strands[:2])):
            rarer = int(call.strands[1] < call.strands[0])
            share = call.strands[rarer] / support
            # At a target's edge, or inside an amplicon, all reads lean to one strand.
            everyone = (call.strands[rarer] + call.strands[2 + rarer]) / sum(call.strands)
            if share == 0 and not (self.amplicon and everyone < s.min_strand_share):
                yield "single_strand"
            elif 0 < share < min(s.min_strand_share, everyone / 2):
                yield "strand_bias"

    def _of_normal(self, sample: Sample, call: Call) -> Iterator[str]:
        depth, support = call.normal_depth, call.normal_alt_reads
        if depth and support:
            fraction = support / depth
            like_tumour = fraction >= _TUMOUR_IN_NORMAL * (call.vaf or 0.5)
            if (support >= 3 and like_tumour) or fraction >= 0.1:
                yield "germline"
        shallow = depth is not None and depth < _NORMAL_DEPTH
        if shallow and sample.has_reads and not self.population:
            yield "normal_depth"

    def _of_site(self, call: Call) -> Iterator[str]:
        if (call.population_af or 0) > self.settings.max_population_frequency:
            yield "population"
        if self.repeats.overlap(call.variant.chrom, *call.variant.span):
            yield "repeat"
