"""ComBat (Johnson, Li and Rabinovic 2007): empirical-Bayes removal of batch location and scale.

Values are samples × features, without missing values. All the estimation needs is each batch's
mean and variance, and all it yields is a straight line per batch and feature, which can be stored
and applied to later samples. As in sva, a feature that is constant in a batch is left as it is.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from oncostrat.stats.arrays import Flags, Floats

_CONVERGED = 1e-4
_FENCE = 1.5


@dataclass(frozen=True)
class Adjustment:
    """Harmonised = value × scale + shift, by feature."""

    scale: Floats
    shift: Floats

    def __call__(self, values: Floats) -> Floats:
        return values * self.scale + self.shift


@dataclass(frozen=True)
class Combat:
    """The reference that batches are mapped onto, and the map of each fitted batch."""

    mean: Floats
    sd: Floats
    batches: Mapping[str, Adjustment]

    def transform(self, values: Floats, batches: ArrayLike, *, robust: bool = False) -> Floats:
        """Harmonise samples. A batch that was not fitted is mapped from its samples here."""
        labels = np.asarray(batches, dtype=str)
        result = np.empty(values.shape)
        for name in np.unique(labels).tolist():
            rows = labels == name
            own = values[rows]
            known = self.batches.get(name)
            result[rows] = (known or map_batch(own, self.mean, self.sd, robust=robust))(own)
        return result


@dataclass(frozen=True)
class _Moments:
    count: int
    mean: Floats
    squares: Floats
    varies: Flags


def combat(values: Floats, batches: ArrayLike, *, reference: str | None = None) -> Floats:
    """Harmonise all samples together, as `sva::ComBat` does with parametric priors."""
    return fit_combat(values, batches, reference=reference).transform(values, batches)


def fit_combat(
    values: Floats, batches: ArrayLike, *, reference: str | None = None, robust: bool = False
) -> Combat:
    """Fit batches of two or more samples each, onto their pooled moments or onto `reference`.

    A single batch is its own reference. `robust` pulls far outliers in before estimating.
    """
    labels = np.asarray(batches, dtype=str)
    moments = {n: _moments(values[labels == n], robust) for n in np.unique(labels).tolist()}
    if len(moments) == 1:
        (reference,) = moments
    pool = list(moments.values()) if reference is None else [moments[reference]]
    total = sum(batch.count for batch in pool)
    mean = np.sum([batch.count * batch.mean for batch in pool], axis=0) / total
    sd = np.sqrt(np.sum([batch.squares for batch in pool], axis=0) / total)
    varies = np.all([batch.varies for batch in moments.values()], axis=0)
    adjustments = {
        name: _adjustment(batch, mean, sd, varies & (name != reference))
        for name, batch in moments.items()
    }
    return Combat(mean, sd, adjustments)


def map_batch(values: Floats, mean: Floats, sd: Floats, *, robust: bool = False) -> Adjustment:
    """Map a new batch onto a reference, as sva's `ref.batch` does. The reference is unchanged."""
    batch = _moments(values, robust)
    return _adjustment(batch, mean, sd, batch.varies & (sd > 0))


def pull_in_outliers(values: Floats) -> Floats:
    """Clip at 1.5 spans beyond the outer deciles: about five standard deviations if normal."""
    ordered = np.sort(values, axis=0)
    outer = max(1, len(values) // 10)
    low, high = ordered[outer], ordered[-1 - outer]
    reach = np.where(high > low, _FENCE * (high - low), np.inf)
    return np.clip(values, low - reach, high + reach)


def _moments(values: Floats, robust: bool) -> _Moments:
    if len(values) < 2:
        raise ValueError("ComBat needs at least two samples in each batch")
    if robust:
        values = pull_in_outliers(values)
    mean = values.mean(axis=0)
    centred = values - mean
    squares = np.einsum("ij,ij->j", centred, centred)
    return _Moments(len(values), mean, squares, squares > 1e-26 * len(values) * mean**2)


def _adjustment(batch: _Moments, mean: Floats, sd: Floats, adjusted: Flags) -> Adjustment:
    scale, shift = np.ones(len(mean)), np.zeros(len(mean))
    if adjusted.any():
        mean, sd = mean[adjusted], sd[adjusted]
        location, variance = _shrink(
            (batch.mean[adjusted] - mean) / sd, batch.squares[adjusted] / sd**2, batch.count
        )
        scale[adjusted] = 1 / np.sqrt(variance)
        shift[adjusted] = mean - (mean + location * sd) * scale[adjusted]
    return Adjustment(scale, shift)


def _shrink(observed: Floats, squares: Floats, n: int) -> tuple[Floats, Floats]:
    """Posterior locations and variances, under priors fitted by moments across the features."""
    location, variance = observed, squares / (n - 1)
    if len(observed) < 2 or np.ptp(variance) < 1e-12:
        return location, variance  # There is nothing to borrow strength from.
    prior_mean, prior_variance = observed.mean(), observed.var(ddof=1)
    shape = 2 + variance.mean() ** 2 / variance.var(ddof=1)
    rate = variance.mean() * (shape - 1)
    for _ in range(1000):
        trust = n * prior_variance
        new_location = (trust * observed + variance * prior_mean) / (trust + variance)
        residual = squares + n * (observed - new_location) ** 2
        new_variance = (residual / 2 + rate) / (n / 2 + shape - 1)
        # The stopping rule of sva and neuroCombat, signed divisor included, for equal results.
        with np.errstate(divide="ignore", invalid="ignore"):
            moved = np.fmax(
                np.abs(new_location - location) / location, np.abs(new_variance / variance - 1)
            )
        location, variance = new_location, new_variance
        if moved.max() <= _CONVERGED:
            break
    return location, variance
