"""Cox proportional-hazards models with Efron's ties, one or many thousands at a time."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from oncostrat.stats.arrays import Flags, Floats, Indices, kernel_ready
from oncostrat.stats.risk_sets import RiskSets, risk_sets
from oncostrat.stats.tails import Z_95, chi_square_p, normal_p


class Convergence(IntEnum):
    CONVERGED = 0
    COLLINEAR = 1
    DIVERGED = 2

    @property
    def reason(self) -> str:
        return (
            "",
            "not estimable: no events, or constant or collinear values",
            "not estimable: separation, so the hazard ratio is zero or infinite",
        )[self]


@dataclass(frozen=True)
class CoxFits:
    """One row per model and one column per term. A model that has no finite estimate is NaN."""

    beta: Floats
    se: Floats
    loglik: Floats
    status: Indices
    null_loglik: float
    terms: Indices

    @property
    def ok(self) -> Flags:
        return np.asarray(self.status == Convergence.CONVERGED)

    @property
    def z(self) -> Floats:
        return self.beta / self.se

    @property
    def p(self) -> Floats:
        """Wald tests of the terms."""
        return normal_p(self.z)

    @property
    def model_p(self) -> Floats:
        """Likelihood-ratio tests of the whole models."""
        return chi_square_p(2 * (self.loglik - self.null_loglik), self.terms)

    @property
    def reasons(self) -> list[str]:
        return [Convergence(code).reason for code in self.status.tolist()]

    def table(self, term: int | None = None) -> dict[str, Floats]:
        """`hr lower upper z p`: of one term in every model, or else of the only model's terms."""
        part = (0, slice(None)) if term is None else (slice(None), term)
        beta, se = self.beta[part], self.se[part]
        with np.errstate(over="ignore"):
            hr, lower, upper = np.exp([beta, beta - Z_95 * se, beta + Z_95 * se])
        return {"hr": hr, "lower": lower, "upper": upper, "z": beta / se, "p": normal_p(beta / se)}


def fit_many(
    features: Floats,
    models: Indices,
    sets: RiskSets,
    *,
    start: Floats | None = None,
    tolerance: float = 1e-7,
) -> CoxFits:
    """Fit a model for each row of `models`, which lists rows of `features` and is padded with -1.

    `features` is features × patients. `tolerance` bounds the last step's change to any patient's
    log hazard; the coefficients' error is about its square.
    """
    from oncostrat.stats import cox_kernel

    models = np.array(models, dtype=np.int64, order="C")
    if models.max(initial=-1) >= len(features) or sets.order.max(initial=-1) >= features.shape[1]:
        raise IndexError("a model or a risk set points outside the features")
    beta = np.zeros(models.shape) if start is None else np.where(np.isnan(start), 0.0, start)
    se, loglik = np.full(models.shape, np.nan), np.full(len(models), np.nan)
    status = np.full(len(models), int(Convergence.COLLINEAR))
    if len(sets.position):
        events = sets.position, sets.survivors, sets.at_risk, sets.share
        cox_kernel.fit_models(
            kernel_ready(features), models, sets.order, *events, tolerance, beta, se, loglik, status
        )
    beta[np.isnan(se)] = np.nan
    null = -float(np.log(sets.position + 1.0).sum())
    return CoxFits(beta, se, loglik, status, null, (models >= 0).sum(axis=1))


def fit_each(features: Floats, sets: RiskSets) -> CoxFits:
    """A univariate model for each row of `features`."""
    return fit_many(features, np.arange(len(features))[:, None], sets)


def fit_all(features: Floats, sets: RiskSets) -> CoxFits:
    """One model with every row of `features`."""
    return fit_many(features, np.arange(len(features))[None, :], sets)


def fit_cox(x: Floats, time: Floats, event: Flags | Floats) -> CoxFits:
    """One model, from patients × terms or from a single term."""
    return fit_all(np.atleast_2d(np.transpose(x)), risk_sets(time, event))


def fit_interactions(
    features: Floats, treatment: Floats, sets: RiskSets, adjust_for: Floats | None = None
) -> CoxFits:
    """For each feature, a model whose terms are feature × treatment, feature, treatment, others."""
    count = len(features)
    shared = [treatment[None, :]] if adjust_for is None else [treatment[None, :], adjust_for]
    stacked = np.concatenate([features * treatment, features, *shared])
    models = np.empty((count, 2 + len(stacked) - 2 * count), dtype=np.int64)
    models[:, 0] = np.arange(count)
    models[:, 1] = models[:, 0] + count
    models[:, 2:] = np.arange(2 * count, len(stacked))
    return fit_many(stacked, models, sets)


def null_residuals(sets: RiskSets) -> Floats:
    """Martingale residuals of the model without terms, by the caller's rows."""
    from oncostrat.stats import cox_kernel

    n = len(sets.order)
    work = np.zeros((cox_kernel.WORK_ROWS, n + 1))
    events = sets.position, sets.survivors, sets.at_risk, sets.share
    cox_kernel.log_likelihood(np.zeros(n), *events, work)
    residuals = np.empty(n)
    residuals[sets.order] = sets.event - work[cox_kernel.EXPECTED, :n]
    return residuals


def baseline_hazard(eta: Floats, sets: RiskSets, times: Floats) -> Floats:
    """The cumulative hazard at a linear predictor of zero. NaN beyond the last follow-up."""
    jumps = 1 / sets.cumulative(np.exp(eta[sets.order]))
    reached = sets.time[sets.position] <= times[:, None]
    return np.where(times <= sets.time[0], reached @ jumps, np.nan)
