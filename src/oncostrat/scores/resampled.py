"""Estimates from the trials of `resampling.py`, in whatever order the jobs returned them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oncostrat.scores.measures import interaction_test, mean_of_known
from oncostrat.scores.resampling import Kind, Training, Trial
from oncostrat.stats.arrays import Floats, Indices
from oncostrat.stats.tails import Z_95, resampled_p

_LEAST_FOR_SPREAD = 10

Interval = tuple[float, float, float]
"""A value, and its lower and upper 95% limits."""


@dataclass(frozen=True)
class OutOfFold:
    """Each training patient's score and group by a model that never saw them."""

    score: Floats
    group: Indices


class Resampled:
    def __init__(self, training: Training, trials: Iterable[Trial]) -> None:
        self.training = training
        self.trials: dict[Kind, list[Trial]] = {kind: [] for kind in Kind}
        for trial in sorted(trials, key=lambda trial: trial.task):
            self.trials[trial.task.kind].append(trial)

    @cached_property
    def folds_by_repeat(self) -> list[list[Trial]]:
        folds, count = self.trials[Kind.FOLD], self.training.fold_count
        return [folds[start : start + count] for start in range(0, len(folds), count)]

    @cached_property
    def repeats(self) -> list[OutOfFold]:
        return [self._pooled(folds) for folds in self.folds_by_repeat]

    @cached_property
    def left_out(self) -> OutOfFold | None:
        trials = self.trials[Kind.LEAVE_ONE_OUT]
        return self._pooled(trials) if trials else None

    @cached_property
    def by_repeat(self) -> dict[str, Floats]:
        """Each metric in each repeat. Discrimination is measured within folds, then averaged."""
        if not self.repeats:
            return {}
        if self.training.recipe.aim == "predictive":
            tests = [interaction_test(r.score, self.training.outcomes) for r in self.repeats]
            return {
                "log_hr": np.array([test.beta[0, 0] for test in tests]),
                "interaction_p": np.array([test.p[0, 0] for test in tests]),
            }
        names = list(self.trials[Kind.FOLD][0].metrics)
        values = [[list(t.metrics.values()) for t in folds] for folds in self.folds_by_repeat]
        return dict(zip(names, mean_of_known(np.swapaxes(values, 0, 1)).T, strict=True))

    def estimate(self, metric: str) -> Interval:
        """The mean over repeats. Its limits come from the spread of the out-of-bag values.

        Folds and repeats share patients, so their own spread is far too narrow. A bootstrap draw
        that selects nothing has no spread at all, and is left out.
        """
        value = float(mean_of_known(self.by_repeat[metric]))
        draws = np.array([t.metrics[metric] for t in self.trials[Kind.BOOTSTRAP] if t.selected])
        draws = draws[~np.isnan(draws)]
        margin = Z_95 * float(draws.std(ddof=1)) if len(draws) >= _LEAST_FOR_SPREAD else np.nan
        if self.training.recipe.aim == "predictive":
            # This estimate pools all n patients, where a draw is judged on n/e of them. That
            # alone makes draws vary e - 1 times as much. Within-fold metrics gain less by n.
            margin /= np.sqrt(np.e - 1)
        return value, value - margin, value + margin

    @cached_property
    def null(self) -> Floats:
        """The observed statistic, then its value under each permutation."""
        return self._across_folds(Kind.NULL)

    @property
    def p_value(self) -> float:
        if not len(self.null) or np.isnan(self.null[0]):
            return np.nan
        return resampled_p(self.null[0], np.nan_to_num(self.null[1:], nan=np.inf))

    @cached_property
    def random_sets(self) -> Floats:
        """Each random set's C-index in the folds of the first repeat."""
        return self._across_folds(Kind.RANDOM_SETS)

    def _across_folds(self, kind: Kind) -> Floats:
        by_fold: dict[int, list[float]] = {}
        for trial in self.trials[kind]:
            by_fold.setdefault(trial.task.fold, []).extend(trial.values)
        return mean_of_known(np.array(list(by_fold.values()))) if by_fold else np.empty(0)

    def _pooled(self, trials: list[Trial]) -> OutOfFold:
        order = np.argsort(np.concatenate([trial.rows for trial in trials]))
        return OutOfFold(
            np.concatenate([trial.values for trial in trials])[order],
            np.concatenate([trial.groups for trial in trials])[order],
        )
