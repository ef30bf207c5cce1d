"""Step: one sample's candidate variants, depth at each target, and quality metrics."""

import re
import statistics
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import pysam

from oncostrat.errors import BadSample
from oncostrat.sequencing import pileup
from oncostrat.sequencing.alleles import Variant
from oncostrat.sequencing.genome import Genome
from oncostrat.sequencing.panel import Panel
from oncostrat.sequencing.programs import execute, linked, version
from oncostrat.sequencing.records import Call, SampleResult, load, save
from oncostrat.sequencing.recount import group_sites, recount

# An indel that reaches into a target may start this far outside it.
_MARGIN = 40


def run(
    *,
    bam: Path,
    aligned: Path,
    normal: Path | None,
    reference: Path,
    indexes: Path,
    panel: Path,
    limits: pileup.Thresholds,
    min_depth: int,
    padding: int,
    result: Path,
    flagstat: Path,
    scratch: Path,
    log: Path,
) -> None:
    outcome = load(SampleResult, aligned)
    flagstat.write_text("")
    if outcome.status.ok:
        genome, design = Genome(reference, indexes, scratch), load(Panel, panel)
        name = linked(bam, scratch, "sample.bam")
        linked(Path(f"{bam}.bai"), scratch, "sample.bam.bai")
        design.regions(padding + _MARGIN).write_bed(scratch / "wide.bed", design.lengths)
        piled = pileup.scan(name, genome.path.name, "wide.bed", limits, scratch)
        _measure_depth(outcome, design, piled, min_depth)
        try:
            _measure_reads(outcome, design, name, flagstat, scratch)
        except BadSample as error:
            outcome.fail(error, log)
        else:
            sites = list(pileup.varscan(piled, limits, scratch))
            clips = pileup.clip_sites(piled, limits, scratch)
            sites += [(chrom, position, None) for chrom, position in clips]
            targets = design.regions(padding)
            calls = _recount(sites, bam, normal, genome, limits)
            outcome.calls = [c for c in calls if targets.overlap(c.variant.chrom, *c.variant.span)]
            outcome.programs["VarScan"] = version("varscan", scratch)
    save(outcome, result)


def _recount(
    sites: list[tuple[str, int, str | None]],
    bam: Path,
    normal: Path | None,
    genome: Genome,
    limits: pileup.Thresholds,
) -> list[Call]:
    calls: dict[Variant, Call] = {}
    with ExitStack() as stack:
        own = stack.enter_context(pysam.AlignmentFile(str(bam)))
        matched = None
        if normal and normal.stat().st_size:  # A failed sample leaves an empty file.
            matched = stack.enter_context(pysam.AlignmentFile(str(normal)))
        for locus in group_sites(sites):
            for call in recount(locus, own, matched, genome, limits):
                # Two neighbouring loci can both find an indel between them.
                rival = calls.setdefault(call.variant, call)
                calls[call.variant] = max(rival, call, key=lambda c: c.alt_reads or 0)
    return [calls[variant] for variant in sorted(calls)]


def _measure_depth(outcome: SampleResult, panel: Panel, piled: pileup.Pileup, least: int) -> None:
    every: list[int] = []
    for chrom, start, end, _, _ in panel.targets:
        at = piled.depth.get(chrom, {})
        depths = [at.get(position, 0) for position in range(start, end)]
        outcome.depth.append(sum(depths) / len(depths))
        outcome.covered.append(sum(depth >= least for depth in depths) / len(depths))
        every += depths
    outcome.metrics["mean_depth"] = sum(every) / len(every)
    outcome.metrics["median_depth"] = statistics.median(every)
    outcome.metrics["covered_fraction"] = sum(depth >= least for depth in every) / len(every)


def _measure_reads(
    outcome: SampleResult, panel: Panel, bam: str, flagstat: Path, scratch: Path
) -> None:
    flagstat.write_text(report := execute(["samtools", "flagstat", bam], scratch=scratch))
    counts = {label.strip(): int(n) for n, label in re.findall(r"(\d+) \+ \d+ ([^(\n]+)", report)}
    metrics, kept, mapped = outcome.metrics, counts["primary"], counts["primary mapped"]
    reads = metrics.setdefault("reads", kept)
    if "fastp" in outcome.programs and counts["paired in sequencing"] < 0.99 * kept:
        raise BadSample(
            "The two FASTQ files list their reads in different orders.",
            "Give both files as the sequencer wrote them.",
        )
    if not mapped:
        raise BadSample(
            f"None of its {reads:,.0f} reads maps to the reference.",
            "Check that it is a tissue sample and that the reference is right.",
        )
    panel.regions().write_bed(scratch / "targets.bed", panel.lengths)
    count = ["samtools", "view", "-c", "-F", 0x904, "-L", "targets.bed", bam]
    metrics["mapped_fraction"] = mapped / reads
    metrics["duplicate_fraction"] = counts["primary duplicates"] / mapped
    metrics["on_target_fraction"] = int(execute(count, scratch=scratch)) / mapped
    if sizes := _insert_sizes(scratch / bam, panel):
        metrics["insert_size"] = statistics.median(sizes)


def _insert_sizes(bam: Path, panel: Panel) -> list[int]:
    """From the reads over the middles of up to 50 targets."""
    sizes: list[int] = []
    with pysam.AlignmentFile(str(bam)) as alignments:
        for chrom, start, end, _, _ in panel.targets[:: len(panel.targets) // 50 + 1]:
            if alignments.get_tid(chrom) >= 0:
                reads = islice(alignments.fetch(chrom, (start + end) // 2, end), 400)
                sizes += [abs(read.template_length) for read in reads if read.is_proper_pair]
    return sizes
