"""Relative cell fractions by ν-support vector regression, as in CIBERSORT (Newman et al. 2015)."""

from functools import reduce

import numpy as np
import pandas as pd
import sklearn
from sklearn.svm import NuSVR

from oncostrat.stats.arrays import Floats

_NU = (0.25, 0.5, 0.75)


def deconvolve(
    mixtures: pd.DataFrame, signature: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By sample: the fractions, and the fit's `correlation` and `rmse`.

    Both tables are linear, with genes in rows. Each sample is fitted alone, on the genes it has.
    """
    genes = signature.index.intersection(mixtures.index).sort_values()
    profiles = signature.loc[genes].to_numpy()
    found = np.full((mixtures.shape[1], signature.shape[1] + 2), np.nan)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for row, mixture in enumerate(mixtures.loc[genes].to_numpy().T):
            measured = ~np.isnan(mixture)
            if measured.sum() > signature.shape[1] and np.ptp(mixture[measured]) > 0:
                found[row] = _best_fit(_standard(profiles[measured]), _standard(mixture[measured]))
    return (
        pd.DataFrame(found[:, :-2], mixtures.columns, signature.columns),
        pd.DataFrame(found[:, -2:], mixtures.columns, ["correlation", "rmse"]),
    )


def _standard(values: Floats) -> Floats:
    wide = values.astype(np.longdouble)
    return np.asarray((values - float(wide.mean())) / np.sqrt(float(wide.var(ddof=1))))


def _best_fit(profiles: Floats, mixture: Floats) -> Floats:
    """All NaN if no cell type gets a positive weight."""
    best = np.full(profiles.shape[1] + 2, np.nan)
    # The solver stops early, and where it stops turns on the last bit of its input. So sums are
    # done as R does them, in a fixed order, and not as the machine's BLAS likes.
    kernel = reduce(np.add, (np.outer(column, column) for column in profiles.T))
    for nu in _NU:
        model = NuSVR(nu=nu, kernel="precomputed").fit(kernel, mixture)
        weights = (model.dual_coef_[0] @ profiles[model.support_]).clip(0)
        if weights.sum() > 0:
            fractions = weights / weights.sum()
            fitted = profiles @ fractions
            error = np.sqrt(np.mean((fitted - mixture) ** 2))
            if not error >= best[-1]:
                best = np.array([*fractions, np.corrcoef(fitted, mixture)[0, 1], error])
    return best
