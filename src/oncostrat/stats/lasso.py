"""The LASSO Cox path and its cross-validation, on glmnet's scale and with its Breslow ties."""

from dataclasses import dataclass, replace

import numpy as np

from oncostrat.stats.arrays import Floats, Indices, kernel_ready
from oncostrat.stats.cox import null_residuals
from oncostrat.stats.risk_sets import RiskSets


@dataclass(frozen=True)
class CrossValidatedPath:
    penalties: Floats
    path: Floats
    """Penalties × features."""
    deviance: Floats
    """Held-out partial-likelihood deviance per event, relative to the model without features."""
    se: Floats

    @property
    def best(self) -> int:
        return int(np.argmin(self.deviance))

    @property
    def within_one_se(self) -> int:
        return int(np.argmax(self.deviance <= self.deviance[self.best] + self.se[self.best]))


def penalty_grid(features: Floats, sets: RiskSets, count: int, smallest_share: float) -> Floats:
    """Falls geometrically from the least penalty at which every coefficient is zero."""
    largest = np.abs(features @ null_residuals(_breslow(sets))).max() / len(sets.order)
    return np.asarray(largest * (1 + 1e-9) * smallest_share ** np.linspace(0, 1, count))


def lasso_path(
    features: Floats, sets: RiskSets, penalties: Floats, tolerance: float = 1e-7
) -> Floats:
    """Coefficients of features × patients, which the caller has scaled, by penalty.

    The path stops short where the fit no longer converges, as it may near saturation.
    """
    from oncostrat.stats import lasso_kernel

    path = np.zeros((len(penalties), len(features)))
    if not len(sets.position):
        return path
    ordered = kernel_ready(features[:, sets.order])
    reached = lasso_kernel.fit_path(ordered, *_events(sets), penalties, tolerance, path)
    return path[: max(reached, 1)]


def cross_validate_path(
    features: Floats, sets: RiskSets, penalties: Floats, folds: Indices, tolerance: float = 1e-7
) -> CrossValidatedPath:
    """Score each fold by the likelihood that it adds (Verweij and van Houwelingen 1993)."""
    path = lasso_path(features, sets, penalties, tolerance)
    added, events = [], []
    for fold in np.unique(folds):
        training = sets.among(folds != fold)
        etas = lasso_path(features, training, penalties[: len(path)], tolerance) @ features
        etas = np.concatenate([np.zeros((1, etas.shape[1])), etas])
        gain = _log_likelihoods(etas, sets) - _log_likelihoods(etas, training)
        added.append(gain - gain[0])
        events.append(len(sets.position) - len(training.position))
        path = path[: len(etas) - 1]
    deviances = -2 * np.array([gain[1 : len(path) + 1] for gain in added])
    counts = np.array(events, dtype=float)
    mean = np.nan_to_num(deviances.sum(axis=0) / counts.sum(), nan=np.inf, posinf=np.inf)
    with np.errstate(invalid="ignore"):
        scatter = (deviances[counts > 0] / counts[counts > 0, None] - mean) ** 2
    variance = counts[counts > 0] @ scatter / counts.sum() / max(len(scatter) - 1, 1)
    return CrossValidatedPath(penalties[: len(path)], path, mean, np.sqrt(variance))


def _breslow(sets: RiskSets) -> RiskSets:
    return replace(sets, share=np.zeros(len(sets.share)))


def _events(sets: RiskSets) -> tuple[Indices, Indices, Indices, Floats]:
    return sets.position, sets.survivors, sets.at_risk, np.zeros(len(sets.share))


def _log_likelihoods(etas: Floats, sets: RiskSets) -> Floats:
    from oncostrat.stats import lasso_kernel

    results = np.empty(len(etas))
    lasso_kernel.log_likelihoods(kernel_ready(etas[:, sets.order]), *_events(sets), results)
    return results
