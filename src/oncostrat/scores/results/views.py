"""The sets of scored patients that results are given for."""

from dataclasses import dataclass
from typing import Any

from oncostrat.scores.analysis import Analysis
from oncostrat.scores.frozen import Frozen
from oncostrat.scores.resampled import Resampled
from oncostrat.stats.arrays import Floats, Indices
from oncostrat.study.patients import TRAINING


@dataclass(frozen=True)
class View:
    cohort: str
    estimate: str
    rows: Indices
    score: Floats
    group: Indices

    @property
    def key(self) -> dict[str, Any]:
        return {"cohort": self.cohort, "estimate": self.estimate}


def final_views(analysis: Analysis) -> list[View]:
    """Each cohort, as the final model scores it."""
    return [
        View(name, analysis.estimate_of(name), rows, analysis.scores[rows], analysis.groups[rows])
        for name, rows in analysis.cohort.rows_by_cohort.items()
    ]


def out_of_fold_views(analysis: Analysis, resampled: Resampled | None) -> list[View]:
    """The training cohort in the first repeat of cross-validation, and with each one left out."""
    if resampled is None or isinstance(analysis.inputs.method, Frozen):
        return []
    scored = {"cross_validated": resampled.repeats[0], "leave_one_out": resampled.left_out}
    return [
        View(TRAINING, estimate, analysis.cohort.training_rows, found.score, found.group)
        for estimate, found in scored.items()
        if found
    ]
