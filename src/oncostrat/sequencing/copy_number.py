"""Step: gene-level copy number, from the samples' reads and from ready depth tables."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrat.sequencing.copy_calls import COLUMNS, call_copy_number
from oncostrat.sequencing.depth_tables import PLACE, read_depths, require_same_targets, target_index
from oncostrat.sequencing.genome import Genome, other_spelling
from oncostrat.sequencing.panel import Panel, gc_content
from oncostrat.sequencing.records import Cohort, CopySummary, load, save
from oncostrat.sequencing.samples import Sample
from oncostrat.study.sequencing import CopyNumber
from oncostrat.tables import write_table

# Keeps the logarithm of an empty target finite.
_LEAST_DEPTH = 0.1


@dataclass
class _Group:
    """Samples that were measured in one way at the same targets."""

    targets: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=[*PLACE, "gc"]))
    tumours: pd.DataFrame = field(default_factory=pd.DataFrame)
    normals: pd.DataFrame = field(default_factory=pd.DataFrame)


def run(
    *,
    filtered: Path | None,
    panel: Path | None,
    reference: Path | None,
    indexes: Path | None,
    tumour_table: Path | None,
    normal_table: Path | None,
    samples: list[Sample],
    settings: CopyNumber,
    genes: Path,
    tumour_depths: Path,
    normal_depths: Path,
    summary: Path,
    scratch: Path,
) -> None:
    cohort = load(Cohort, filtered) if filtered else Cohort()
    measured = _from_reads(samples, cohort, load(Panel, panel)) if panel else _Group()
    for depths, path in ((measured.tumours, tumour_depths), (measured.normals, normal_depths)):
        write_table(pd.concat([measured.targets, depths], axis=1), path)
    ready = _from_tables(tumour_table, normal_table)
    if reference and indexes:
        _fill_gc(ready.targets, Genome(reference, indexes, scratch))
    failed = [name for name, result in cohort.results.items() if not result.status.ok]
    ready.tumours = ready.tumours.drop(columns=failed, errors="ignore")
    ready.normals = ready.normals.drop(columns=failed, errors="ignore")
    measured.tumours = measured.tumours.drop(columns=ready.tumours.columns, errors="ignore")

    normal_of = {s.patient: s.name for s in reversed(samples) if s.role == "normal"}
    matched = {s.name: normal_of[s.patient] for s in samples if s.patient in normal_of}
    outcome, tables = CopySummary(), []
    for group, other in ((measured, ready), (ready, measured)):
        if not len(group.tumours.columns):
            continue
        normals = _normals_for(group, other, settings.min_normals)
        calls = call_copy_number(group.targets, group.tumours, normals, matched, settings)
        tables += calls.genes
        outcome.noise |= calls.noise
        outcome.warnings |= calls.warnings
        outcome.unusable |= calls.unusable
        if calls.genes:
            outcome.models.append((calls.normals, calls.components, calls.gc_corrected))
    write_table(pd.concat(tables) if tables else pd.DataFrame(columns=COLUMNS), genes)
    save(outcome, summary)


def _from_reads(samples: list[Sample], cohort: Cohort, panel: Panel) -> _Group:
    targets = pd.DataFrame(panel.targets, columns=[*PLACE, "gc"])
    # A target that two genes share is measured once.
    first = ~target_index(targets).duplicated()
    targets = targets[first].set_axis(target_index(targets[first]))

    def depths(role: str) -> pd.DataFrame:
        names = [s.name for s in samples if s.has_reads and s.role == role]
        columns = {
            name: np.log2(np.maximum(cohort.results[name].depth, _LEAST_DEPTH))[first]
            for name in names
            if cohort.results[name].status.ok
        }
        return pd.DataFrame(columns, index=targets.index)

    return _Group(targets, depths("tumour"), depths("normal"))


def _from_tables(tumours: Path | None, normals: Path | None) -> _Group:
    group = _Group()
    if normals:
        group.targets, group.normals = read_depths(normals)
    if tumours:
        group.targets, group.tumours = read_depths(tumours)
        if normals:
            require_same_targets(tumours, normals, group.targets.index, group.normals.index)
    return group


def _normals_for(group: _Group, other: _Group, fewest: int) -> pd.DataFrame:
    """Two programs' depths differ, so normals are borrowed only by a group that lacks its own."""
    normals = group.normals
    wanted = normals.shape[1] < fewest and len(other.normals.columns)
    if wanted and group.targets.index.isin(other.normals.index).mean() >= 0.9:
        borrowed = other.normals.drop(columns=normals.columns, errors="ignore")
        parts = [part.reindex(group.targets.index) for part in (normals, borrowed) if part.size]
        return pd.concat(parts, axis=1)
    return normals.reindex(group.targets.index) if normals.size else group.targets[[]]


def _fill_gc(targets: pd.DataFrame, genome: Genome) -> None:
    def measure(chrom: str, start: float, end: float) -> float | None:
        contig = chrom if chrom in genome.lengths else other_spelling(chrom)
        fits = end <= genome.lengths.get(contig, 0)
        return gc_content(genome, contig, int(start), int(end)) if fits else None

    if targets["gc"].isna().all():
        gc = np.array([measure(*place) for place in targets[PLACE[:3]].to_numpy()], dtype=float)
        if len(gc) and np.isnan(gc).mean() < 0.1:  # Otherwise this is not the tables' genome.
            targets["gc"] = gc
