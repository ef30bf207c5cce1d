"""A check of proportional hazards."""

import numpy as np

from oncostrat.stats.arrays import Floats
from oncostrat.stats.risk_sets import RiskSets
from oncostrat.stats.survival import kaplan_meier
from oncostrat.stats.tails import chi_square_p


def proportional_hazards_p(features: Floats, beta: Floats, sets: RiskSets) -> Floats:
    """Score tests of a trend in each coefficient over Kaplan-Meier time, then of all at once.

    This is the test of Grambsch and Therneau (1994) as `survival::cox.zph` computes it.
    """
    x = features.T[sets.order]
    x = x - x.mean(axis=0)
    weight = np.exp(x @ beta)[:, None]
    size = sets.cumulative(weight)
    means = sets.cumulative(weight * x) / size
    variances = sets.cumulative((weight * x)[:, :, None] * x[:, None, :]) / size[:, :, None]
    variances -= means[:, :, None] * means[:, None, :]

    curve = kaplan_meier(sets.time, sets.event)
    before = np.concatenate([[1.0], curve.survival])
    clock = 1 - before[np.searchsorted(curve.time, sets.time[sets.position], "left")]
    clock -= clock.mean()
    trend = clock @ (x[sets.position] - means)
    fixed, cross, moving = (np.tensordot(clock**power, variances, 1) for power in range(3))
    information = moving - cross @ np.linalg.solve(fixed, cross)
    if np.linalg.eigvalsh(information)[0] <= 1e-12 * np.trace(fixed):
        return np.full(len(beta) + 1, np.nan)
    each = chi_square_p(trend**2 / np.diag(information), 1)
    return np.append(each, chi_square_p(trend @ np.linalg.solve(information, trend), len(beta)))
