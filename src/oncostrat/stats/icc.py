"""Agreement between contours."""

import numpy as np

from oncostrat.stats.arrays import Floats


def icc_agreement(ratings: Floats) -> Floats:
    """ICC(2,1) of Shrout and Fleiss (1979) for each feature of subjects × raters × features.

    A subject with a missing rating is left out for that feature. NaN if nothing varies.
    """
    k = ratings.shape[1]
    complete = ~np.isnan(ratings).any(axis=1, keepdims=True)
    n = complete.sum(axis=(0, 1)).astype(float)
    n[n < 2] = np.nan
    grand = np.where(complete, ratings, 0).sum(axis=(0, 1)) / (n * k)
    centred = np.where(complete, ratings - grand, 0)
    subjects = k * (centred.mean(axis=1) ** 2).sum(axis=0)
    raters = (centred.sum(axis=0) ** 2).sum(axis=0) / n
    error = ((centred**2).sum(axis=(0, 1)) - subjects - raters) / ((n - 1) * (k - 1))
    between, bias = subjects / (n - 1), raters / (k - 1)
    total = between + (k - 1) * error + k * (bias - error) / n
    return np.asarray((between - error) / np.where(total > 1e-26 * grand**2, total, np.nan))
