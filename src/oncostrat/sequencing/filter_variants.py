"""Step: judge every sample and every call, and write the VCFs."""

from pathlib import Path

from oncostrat.errors import BadSample
from oncostrat.sequencing import verdicts
from oncostrat.sequencing.filters import Judge
from oncostrat.sequencing.genome import Genome
from oncostrat.sequencing.identity import Identity
from oncostrat.sequencing.panel import Panel
from oncostrat.sequencing.population import Population
from oncostrat.sequencing.records import Cohort, SampleResult, load, save
from oncostrat.sequencing.samples import Sample, matched_normals
from oncostrat.sequencing.sites import Sites
from oncostrat.sequencing.vcf_writer import write_vcf
from oncostrat.study.sequencing import Filters, Quality

Results = dict[Sample, SampleResult]


def run(
    *,
    own_results: list[Path],
    from_mafs: Path | None,
    reference: Path,
    indexes: Path,
    panel: Path,
    sites: Path,
    samples: list[Sample],
    filters: Filters,
    qc: Quality,
    has_population: bool,
    amplicon: bool,
    filtered: Path,
    vcfs: Path,
    scratch: Path,
    log: Path,
) -> None:
    design, known = load(Panel, panel), load(Sites, sites)
    genome = Genome(reference, indexes, scratch)
    population = Population(known.population, genome) if has_population else None
    results = _gather(samples, own_results, from_mafs)
    matched = matched_normals(samples)
    pairs = {t: matched[t.patient] for t in results if t.role == "tumour" and t.patient in matched}
    identity = Identity(design, population)

    for sample, result in _usable(results).items():
        if sample.has_reads:
            verdicts.judge_depth(result, qc, filters.min_depth, log)
    _judge_identity(identity, results, pairs, qc, log)
    for tumour, normal in pairs.items():
        if results[tumour].status.ok:
            _use_normal(tumour, normal, results, has_population, log)

    # Roles are judged first, so that a tumour called a normal does not filter other tumours.
    judge = Judge(filters, known, population, amplicon=amplicon)
    for sample, result in _usable(results).items():
        judge.apply(sample, result.calls)
    for tumour, normal in pairs.items():
        if all(s.has_reads and results[s].status.ok for s in (tumour, normal)):
            verdicts.judge_roles(identity, results[tumour], results[normal], normal.name, log)
    normals = [(s, r.calls) for s, r in _usable(results).items() if s.role == "normal"]
    judge.learn_normals(normals)

    vcfs.mkdir()
    order = {chrom: number for number, chrom in enumerate(design.lengths)}
    for sample, result in results.items():
        if sample.role == "tumour" and result.status.ok:
            judge.apply_normals(sample, result.calls)
            result.calls.sort(key=lambda call: (order[call.variant.chrom], call.variant))
            write_vcf(vcfs / f"{sample.key}.vcf", sample.name, result.calls, design.lengths)
        else:
            result.calls = []
    save(Cohort({sample.name: result for sample, result in results.items()}), filtered)


def _gather(samples: list[Sample], own_results: list[Path], from_mafs: Path | None) -> Results:
    paths = iter(own_results)
    shared = load(Cohort, from_mafs).results if from_mafs else {}
    return {
        sample: shared[sample.name] if sample.source == "maf" else load(SampleResult, next(paths))
        for sample in samples
        if sample.source != "coverage"
    }


def _usable(results: Results) -> Results:
    return {sample: result for sample, result in results.items() if result.status.ok}


def _judge_identity(
    identity: Identity, results: Results, pairs: dict[Sample, Sample], qc: Quality, log: Path
) -> None:
    with_reads = [sample for sample in _usable(results) if sample.has_reads]
    for sample in sorted(with_reads, key=lambda sample: sample.role == "tumour"):
        result, guide = results[sample], None
        if (normal := pairs.get(sample)) and normal.has_reads and results[normal].status.ok:
            guide = results[normal]
            verdicts.judge_pair(identity, result, guide, normal.name, log)
        if result.status.ok:
            is_tumour = sample.role == "tumour"
            verdicts.judge_contamination(identity, result, guide, qc, log, is_tumour=is_tumour)


def _use_normal(
    tumour: Sample, normal: Sample, results: Results, has_population: bool, log: Path
) -> None:
    result, matched = results[tumour], results[normal]
    if not matched.status.ok:
        cause = f"Its normal, {normal.name!r}, failed"
        if tumour.has_reads and not has_population:
            fix = "Mend the normal, or give sequencing.population."
            result.fail(BadSample(f"{cause}, so germline variants cannot be removed.", fix), log)
        elif tumour.has_reads:
            result.warnings.append(f"{cause}, so rare germline variants may pass.")
            for call in result.calls:
                call.normal_depth = call.normal_alt_reads = None
    elif not (tumour.has_reads and normal.has_reads):  # Otherwise the recount has looked.
        listed = {call.variant: call for call in matched.calls}
        for call in result.calls:
            if own := listed.get(call.variant):
                call.normal_depth, call.normal_alt_reads = own.depth, own.alt_reads
                call.filters += ["germline"] if own.alt_reads is None else []
