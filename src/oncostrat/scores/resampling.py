"""Rerun a recipe on parts and permutations of the training patients.

Nothing here knows what a recipe does. It is handed training rows only, and the patients that it is
judged on meet nothing but the model that it returns. Each task seeds itself by what it is, so
results do not depend on which job runs it.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from oncostrat.scores.clinical import Sample, fit_comparators
from oncostrat.scores.covariates import Covariate
from oncostrat.scores.data import Features, Outcomes
from oncostrat.scores.measures import Metrics, discrimination, interaction_test
from oncostrat.scores.model import Model
from oncostrat.scores.recipe import Effort, Fit, Recipe
from oncostrat.stats.arrays import Floats, Indices
from oncostrat.stats.cox import fit_many
from oncostrat.stats.discrimination import concordance
from oncostrat.stats.folds import assign_folds, shuffle_within

_PERMUTATIONS_A_TASK = 50
_log = logging.getLogger(__name__)


class Kind(IntEnum):
    FINAL = 0
    FOLD = 1
    LEAVE_ONE_OUT = 2
    BOOTSTRAP = 3
    NULL = 4
    RANDOM_SETS = 5
    DIVISION = 6


@dataclass(frozen=True, order=True)
class Task:
    kind: Kind
    repeat: int = 0
    """For a null task, the first of its permutations."""
    fold: int = 0


@dataclass(frozen=True)
class Trial:
    """What came of a task."""

    task: Task
    rows: Indices = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """The patients who were left out and scored."""
    values: Floats = field(default_factory=lambda: np.empty(0))
    """Their scores; or a statistic for each permutation or random set."""
    groups: Indices = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    selected: list[str] = field(default_factory=list)
    metrics: Metrics = field(default_factory=dict)
    survival: Floats | None = None


@dataclass(frozen=True)
class Training:
    """The training patients, and all that is needed to rerun the recipe on them."""

    recipe: Recipe
    features: Features
    outcomes: Outcomes
    effort: Effort
    seed: int
    horizons: Floats
    covariates: list[Covariate] = field(default_factory=list)
    covariate_fdr: float = 0.05
    stepwise_p: float = 0.05
    background: Features | None = None
    """What random sets are drawn from, where the recipe is given candidates only."""

    @property
    def fold_count(self) -> int:
        return self.outcomes.usable_folds(self.effort.folds)

    def rng(self, kind: Kind, *more: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, kind, *more])

    def folds(self, repeat: int) -> Indices:
        strata = [self.outcomes.event, self.outcomes.treatment == 1]
        centres = [] if self.features.centres is None else [self.features.centres]
        return assign_folds(self.fold_count, self.rng(Kind.DIVISION, repeat), *strata, *centres)

    def fit(self) -> Fit:
        prepared = self.recipe.prepare(self.features)
        return self.recipe.fit(prepared, self.outcomes, self.rng(Kind.FINAL))

    def tasks(self) -> list[Task]:
        effort, folds = self.effort, range(self.fold_count)
        prognostic = self.recipe.aim == "prognostic"
        tasks = [Task(Kind.FOLD, repeat, f) for repeat in range(effort.repeats) for f in folds]
        tasks += [Task(Kind.BOOTSTRAP, draw) for draw in range(effort.bootstraps)]
        if effort.leave_one_out:
            tasks += [Task(Kind.LEAVE_ONE_OUT, 0, row) for row in range(len(self.outcomes))]
        if effort.permutations:
            starts = range(0, effort.permutations + 1, _PERMUTATIONS_A_TASK)
            tasks += [Task(Kind.NULL, s, f) for s in starts for f in (folds if prognostic else [0])]
        if effort.random_sets and prognostic:
            tasks += [Task(Kind.RANDOM_SETS, 0, fold) for fold in folds]
        return tasks


def run_tasks(training: Training, tasks: Sequence[Task], size: int) -> list[Trial]:
    """`size` is the number of features in the final model."""
    trials, sets = [], None
    for number, task in enumerate(tasks, 1):
        if task.kind == Kind.NULL:
            null = _prognostic_null if training.recipe.aim == "prognostic" else _predictive_null
            trials.append(Trial(task, values=null(training, task)))
        elif task.kind == Kind.RANDOM_SETS:
            sets = _draw_sets(training, size) if sets is None else sets
            trials.append(Trial(task, values=_random_sets(training, task, sets)))
        else:
            trials.append(_refit(training, task))
        if number * 20 // len(tasks) > (number - 1) * 20 // len(tasks):
            _log.info("resampling: %d of %d tasks done", number, len(tasks))
    return trials


def _divide(training: Training, task: Task) -> tuple[Indices, Indices]:
    """The rows to fit on, and the rows to judge on."""
    count = len(training.outcomes)
    if task.kind == Kind.BOOTSTRAP:
        # Copies of a patient would fall on both sides of a recipe's own folds, so one is kept.
        drawn = training.rng(Kind.DIVISION, task.repeat, 1).integers(count, size=count)
        out = np.bincount(drawn, minlength=count) == 0
    elif task.kind == Kind.LEAVE_ONE_OUT:
        out = np.arange(count) == task.fold
    else:
        out = training.folds(task.repeat if task.kind == Kind.FOLD else 0) == task.fold
    return np.flatnonzero(~out), np.flatnonzero(out)


def _score(model: Model, features: Features) -> Floats:
    columns = [features.catalogue.position[term.id] for term in model.terms]
    return model.score(features.values[:, columns], features.centres)


def _refit(training: Training, task: Task) -> Trial:
    inside, out = _divide(training, task)
    features, outcomes = training.features.take(inside), training.outcomes.take(inside)
    rng = training.rng(task.kind, task.repeat, task.fold)
    model = training.recipe.fit(training.recipe.prepare(features), outcomes, rng).model
    scores, judged = _score(model, training.features.take(out)), training.outcomes.take(out)
    trial = Trial(task, out, scores, model.group_of(scores), [term.id for term in model.terms])
    if task.kind == Kind.LEAVE_ONE_OUT:
        return trial
    if model.aim == "predictive":
        if task.kind == Kind.FOLD:
            return trial  # One fold is too small for an interaction: a repeat's folds are pooled.
        return replace(
            trial, metrics={"log_hr": float(interaction_test(scores, judged).beta[0, 0])}
        )
    own, theirs = ([c.take(rows) for c in training.covariates] for rows in (inside, out))
    comparators = fit_comparators(
        Sample(_score(model, features), own, outcomes),
        training.horizons,
        training.covariate_fdr,
        training.stepwise_p,
    )
    return replace(
        trial,
        metrics=discrimination(comparators.risks(scores, theirs), judged, training.horizons),
        survival=comparators.survival(scores, theirs) if task.repeat == 0 else None,
    )


def _permutations(training: Training, task: Task) -> range:
    """Number 0 leaves the data as they are, so the observed value comes by the same route."""
    last = min(task.repeat + _PERMUTATIONS_A_TASK, training.effort.permutations + 1)
    return range(task.repeat, last)


def _prognostic_null(training: Training, task: Task) -> Floats:
    """One fold's C-index in the first cross-validation, with outcomes shuffled within folds.

    The folds keep their patients, so what a recipe prepares without outcomes serves them all.
    """
    inside, out = _divide(training, task)
    prepared = training.recipe.prepare(training.features.take(inside))
    judged, folds, values = training.features.take(out), training.folds(0), []
    for number in _permutations(training, task):
        shuffled = shuffle_within(folds, training.rng(Kind.NULL, number))
        outcomes = training.outcomes.take(shuffled) if number else training.outcomes
        rng = training.rng(Kind.FOLD, 0, task.fold)
        model = training.recipe.fit(prepared, outcomes.take(inside), rng).model
        values.append(concordance(_score(model, judged), outcomes.take(out).sets)[0])
    return np.array(values)


def _predictive_null(training: Training, task: Task) -> Floats:
    """The interaction z of the score that the recipe finds once the arms are shuffled."""
    prepared, values = training.recipe.prepare(training.features), []
    for number in _permutations(training, task):
        outcomes = training.outcomes
        if number:
            arms = training.rng(Kind.NULL, number).permutation(outcomes.treatment)
            outcomes = replace(outcomes, treatment=arms)
        model = training.recipe.fit(prepared, outcomes, training.rng(Kind.FINAL)).model
        values.append(interaction_test(_score(model, training.features), outcomes).z[0, 0])
    return np.nan_to_num(values)


def _draw_sets(training: Training, size: int) -> Indices:
    usable = training.recipe.prepare(training.background or training.features).usable
    rng, size = training.rng(Kind.RANDOM_SETS), min(size, len(usable))
    draws = range(training.effort.random_sets)
    return np.array([rng.choice(usable, size, replace=False) for _ in draws])


def _random_sets(training: Training, task: Task, sets: Indices) -> Floats:
    """One fold's C-index for each set, weighted by its features' univariate coefficients."""
    inside, out = _divide(training, task)
    features = training.background or training.features
    prepared = training.recipe.prepare(features.take(inside))
    used, members = np.unique(sets, return_inverse=True)
    fits = fit_many(prepared.z, used[:, None], training.outcomes.take(inside).sets)
    judged = prepared.harmonise(features.values[out], features, out)[:, used]
    parts = np.nan_to_num((judged - prepared.mean[used]) / prepared.sd[used] * fits.beta[:, 0]).T
    scores = np.array([parts[own].sum(axis=0) for own in members.reshape(sets.shape)])
    return concordance(scores, training.outcomes.take(out).sets)
