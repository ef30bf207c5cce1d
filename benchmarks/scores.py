"""The Cox kernel against R's coxph.fit and lifelines, and the LASSO against glmnet."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter

from benchmarks.measure import Row, cpu_seconds
from oncostrat.stats.cox import fit_many
from oncostrat.stats.lasso import cross_validate_path, penalty_grid
from oncostrat.stats.risk_sets import risk_sets

LIFELINES_FITS = 60

# R is timed on the fits alone, and takes each fold's rows once, as a careful user would.
R_INPUT = """
suppressMessages(library(survival))
folder <- commandArgs(TRUE)[1]
take <- function(name) {
    size <- readBin(file.path(folder, paste0(name, ".size")), "double", 2)
    t(matrix(readBin(file.path(folder, name), "double", prod(size)), size[2]))
}
give <- function(seconds, values) writeBin(c(seconds, values), file.path(folder, "answer"))
x <- t(take("features"))
outcome <- take("outcome")
"""
R_COX = """
models <- apply(take("models") + 1, 1, function(m) m[m > 0], simplify = FALSE)
folds <- take("folds") > 0
control <- coxph.control()
answer <- matrix(NA_real_, 2, nrow(folds) * length(models))
done <- 0
took <- system.time(suppressWarnings(for (fold in seq_len(nrow(folds))) {
    own <- x[folds[fold, ], , drop = FALSE]
    y <- Surv(outcome[1, folds[fold, ]], outcome[2, folds[fold, ]])
    for (model in models) {
        fit <- coxph.fit(own[, model, drop = FALSE], y, NULL, NULL, NULL, control, NULL, "efron",
                         NULL, resid = FALSE)
        answer[, done <- done + 1] <- c(fit$coefficients[1], sqrt(fit$var[1]))
    }
}))
give(took[1] + took[2], answer)
"""
R_LASSO = """
suppressMessages(library(glmnet))
penalties <- take("penalties")[1, ]
fit <- function() cv.glmnet(x, Surv(outcome[1, ], outcome[2, ]), family = "cox", lambda = penalties,
                            standardize = FALSE, foldid = take("folds")[1, ] + 1)
invisible(fit())
took <- system.time(found <- fit())
give(took[1] + took[2], as.numeric(coef(found, "lambda.min")))
"""


@dataclass(frozen=True)
class Job:
    name: str
    features: np.ndarray
    outcome: np.ndarray
    models: np.ndarray
    folds: np.ndarray
    """Folds × patients: who is fitted."""

    def ours(self) -> np.ndarray:
        """The first coefficient and its standard error, by fold and model."""
        sets = risk_sets(*self.outcome)
        fits = [fit_many(self.features, self.models, sets.among(rows)) for rows in self.folds]
        return np.concatenate([np.c_[fit.beta[:, 0], fit.se[:, 0]] for fit in fits])

    def lifelines(self, which: np.ndarray) -> tuple[float, np.ndarray]:
        tables = []
        for fold, model in zip(*np.divmod(which, len(self.models)), strict=True):
            columns = self.features[self.models[model][self.models[model] >= 0]]
            table = pd.DataFrame(columns.T).assign(time=self.outcome[0], event=self.outcome[1])
            tables.append(table[self.folds[fold]])
        fits = []
        seconds = cpu_seconds(
            lambda: fits.extend(CoxPHFitter().fit(t, "time", "event") for t in tables)
        )
        return seconds, np.array([(f.params_.iloc[0], f.standard_errors_.iloc[0]) for f in fits])


def _outcome(rng: np.random.Generator, log_hazard: np.ndarray) -> np.ndarray:
    time, end = rng.exponential(20 * np.exp(-log_hazard)), rng.uniform(10, 80, len(log_hazard))
    return np.array([np.minimum(time, end).round(1) + 0.1, time <= end])


def _jobs(rng: np.random.Generator) -> Iterator[Job]:
    genes = rng.normal(size=(20_000, 500))
    each, everyone = np.arange(20_000)[:, None], np.ones((1, 500), dtype=bool)
    yield Job(
        "20,000 univariate Cox fits, 500 patients", genes, _outcome(rng, genes[0]), each, everyone
    )

    top = rng.normal(size=(10, 140)) + 0.5 * rng.normal(size=140)
    subsets = [[*s, *[-1] * (10 - k)] for k in range(2, 11) for s in combinations(range(10), k)]
    folds = np.arange(140) % 10 != np.arange(10)[:, None]
    outcome = _outcome(rng, 0.4 * top[0] - 0.3 * top[1])
    yield Job("1,013 subsets × 10 folds, 140 patients", top, outcome, np.array(subsets), folds)

    genes, arm = 1.0 * (rng.random((50, 171)) < 0.25), np.arange(171) % 2
    tests = np.c_[np.arange(50), np.arange(50, 100), np.full(50, 100)]
    folds = np.concatenate(
        [rng.permutation(171) % 10 != np.arange(10)[:, None] for _ in range(100)]
    )
    features, outcome = np.vstack([genes * arm, genes, arm]), _outcome(rng, arm * (genes[0] - 0.5))
    yield Job("50 interaction tests × 1,000 folds, 171 patients", features, outcome, tests, folds)


def _in_r(code: str, scratch: Path, **arrays: np.ndarray) -> tuple[float, np.ndarray]:
    for name, values in arrays.items():
        matrix = np.atleast_2d(values).astype(float)
        matrix.tofile(scratch / name)
        np.array(matrix.shape, dtype=float).tofile(scratch / f"{name}.size")
    (scratch / "job.R").write_text(R_INPUT + code)
    subprocess.run(["Rscript", "--vanilla", scratch / "job.R", scratch], check=True)
    answer = np.fromfile(scratch / "answer")
    return answer[0], answer[1:]


def _agreement(ours: np.ndarray, theirs: np.ndarray, limit: float) -> str:
    if not (gap := np.abs(ours - theirs).max()) < limit:
        raise AssertionError(f"the answers differ by {gap:g}")
    return f"answers agree to {gap:.0e}"


def _cox(job: Job, scratch: Path, rng: np.random.Generator) -> Iterator[Row]:
    answers, seconds = job.ours(), cpu_seconds(job.ours, 3)
    arrays = {name: value for name, value in vars(job).items() if name != "name"}
    theirs, found = _in_r(R_COX, scratch, **arrays)
    yield Row(
        job.name, seconds, "R coxph.fit", theirs, 2, _agreement(answers, found.reshape(-1, 2), 1e-6)
    )
    which = rng.choice(len(answers), LIFELINES_FITS, replace=False)
    theirs, found = job.lifelines(which)
    note = f"scaled from {LIFELINES_FITS} of its fits; at its default precision, "
    note += _agreement(answers[which], found, 1e-2)
    yield Row(job.name, seconds, "lifelines", theirs * len(answers) / LIFELINES_FITS, 100, note)


def _lasso(scratch: Path, rng: np.random.Generator) -> Row:
    genes = rng.normal(size=(100, 500)) + 0.5 * rng.normal(size=500)
    outcome, folds = _outcome(rng, 0.2 * genes[:8].sum(axis=0) - genes[8]), np.arange(500) % 10
    sets = risk_sets(*outcome)
    grid = penalty_grid(genes, sets, 50, 0.01)
    path = cross_validate_path(genes, sets, grid, folds)
    seconds = cpu_seconds(lambda: cross_validate_path(genes, sets, grid, folds), 3)
    theirs, found = _in_r(
        R_LASSO, scratch, features=genes, outcome=outcome, penalties=grid, folds=folds
    )
    note = _agreement(path.path[path.best], found, 1e-2)
    return Row("10-fold LASSO Cox, 100 genes, 500 patients", seconds, "cv.glmnet", theirs, 2, note)


def run(scratch: Path) -> Iterator[Row]:
    rng = np.random.default_rng(1)
    for job in _jobs(rng):
        yield from _cox(job, scratch, rng)
    yield _lasso(scratch, rng)
