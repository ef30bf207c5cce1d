"""P-values. scipy is imported on use, because checking a study must start quickly."""

import numpy as np
from numpy.typing import ArrayLike

from oncostrat.stats.arrays import Floats

Z_95 = 1.959963984540054


def normal_p(z: ArrayLike) -> Floats:
    """Two-sided."""
    from scipy.special import ndtr

    return np.asarray(2 * ndtr(-np.abs(z)))


def chi_square_p(statistic: ArrayLike, df: ArrayLike) -> Floats:
    from scipy.special import chdtrc

    return np.asarray(chdtrc(df, np.maximum(statistic, 0)))


def resampled_p(observed: float, null: Floats) -> float:
    """(b + 1) / (B + 1), where b null values reach the observed one (Phipson and Smyth 2010)."""
    return (int(np.sum(null >= observed - 1e-12)) + 1) / (len(null) + 1)


def benjamini_hochberg(p: Floats) -> Floats:
    """False discovery rates. A missing p-value stays missing and is not counted."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
