"""edgeR's dispersions (McCarthy, Chen and Smyth 2012), with a fast path for two plain groups."""

from dataclasses import dataclass

import edgepython as ep
import numpy as np
import pandas as pd
from edgepython.dispersion import _apl_grid_by_zero_pattern
from edgepython.dispersion_lowlevel import maximize_interpolant
from edgepython.utils import residual_df
from scipy.special import gammaln

from oncostrat.stats.arrays import Floats

_GRID = np.linspace(-10, 10, 21)
_BLOCK_CELLS = 16_000  # Small enough to stay in the processor's cache through every grid point.


@dataclass(frozen=True)
class Dispersions:
    trended: Floats
    tagwise: Floats
    abundance: Floats
    """Average log2 CPM."""


def estimate(counts: Floats, design: Floats, sizes: Floats) -> Dispersions:
    """edgeR 3.40's `estimateDisp`, for filtered counts and effective library sizes.

    The library's own takes a later limma's prior as soon as one gene is absent from a group.
    """
    grid = (two_group_grid if design.shape[1] == 2 else general_grid)(counts, design, sizes)
    grid -= grid.max(axis=1, keepdims=True)  # Large constants would cost the spline its digits.
    common = _dispersion(maximize_interpolant(_GRID, grid.sum(axis=0, keepdims=True))[0])
    abundance = ep.ave_log_cpm(counts, lib_size=sizes, dispersion=common)
    shared = ep.WLEB(
        _GRID, grid, covariate=abundance, legacy_span=True, individual=False, m0_out=True
    )
    trended = _dispersion(shared["trend"])
    fit = ep.glm_fit(counts, design=design, dispersion=trended, lib_size=sizes, prior_count=0)
    df = residual_df((counts < 1e-4) & (fit["fitted.values"] < 1e-4), design)
    variance = np.where(df > 0, fit["deviance"].clip(0) / np.maximum(df, 1), 0)
    prior_df = ep.squeeze_var(variance, df, abundance, legacy=True)["df_prior"]
    weight = prior_df / (len(sizes) - design.shape[1])
    if weight > 1e6:
        return Dispersions(trended, trended, abundance)
    own = maximize_interpolant(_GRID, grid + weight * shared["shared.loglik"])
    return Dispersions(trended, _dispersion(own), abundance)


def _dispersion(grid_point: Floats) -> Floats:
    return 0.1 * 2**grid_point


def general_grid(counts: Floats, design: Floats, sizes: Floats) -> Floats:
    """Each gene's Cox–Reid adjusted log-likelihood at each grid point, up to a constant.

    Fits that converge further would be faster, but would move some p-values 2% from edgeR's.
    """
    offset = np.tile(np.log(sizes), (len(counts), 1))
    weights = np.ones_like(counts)
    return np.asarray(
        _apl_grid_by_zero_pattern(_dispersion(_GRID), counts, design, offset, weights)
    )


def two_group_grid(counts: Floats, design: Floats, sizes: Floats) -> Floats:
    """The same, several times faster: without covariates it is a sum over the groups."""
    grid = _gamma_terms(counts)
    for members in (design[:, 1] == 0, design[:, 1] == 1):
        # A group with no reads of a gene says nothing of its dispersion.
        rows = np.flatnonzero(counts[:, members].any(axis=1))
        for block in np.array_split(rows, 1 + len(rows) * members.sum() // _BLOCK_CELLS):
            grid[block] += _profile_terms(counts[block][:, members].T.copy(), sizes[members])
    return grid


def _gamma_terms(counts: Floats) -> Floats:
    """Sums of log Γ(y + r) − log Γ(r). Counts repeat, so each value is worked out once."""
    positions, distinct = pd.factorize(counts.ravel())
    codes = np.reshape(positions, counts.shape)
    terms = [
        (gammaln(distinct + r) - gammaln(r))[codes].sum(axis=1) for r in 1 / _dispersion(_GRID)
    ]
    return np.column_stack(terms)


def _profile_terms(counts: Floats, sizes: Floats) -> Floats:
    """The rest of one group's Cox–Reid adjusted log-likelihood. `counts` is samples by genes."""
    totals = counts.sum(axis=0)
    rate = totals / sizes.sum()
    terms = np.empty((len(rate), len(_GRID)))
    for point, dispersion in enumerate(_dispersion(_GRID)):
        scaled = dispersion * sizes[:, None]
        weighted = counts + 1 / dispersion
        for _ in range(50):
            # Newton's method on the log rate, from the neighbouring grid point's answer.
            slack = 1 / (1 + scaled * rate)
            share = weighted * (1 - slack)
            step = (totals - share.sum(axis=0)) / np.einsum("ij,ij->j", share, slack)
            rate = rate * np.exp(step.clip(-1, 1))
            if np.abs(step).max(initial=0) < 1e-6:
                break
        spread = 1 + scaled * rate
        information = rate * (sizes @ (1 / spread))
        terms[:, point] = (
            totals * np.log(rate * dispersion)
            - np.einsum("ij,ij->j", weighted, np.log(spread))
            - 0.5 * np.log(information)
        )
    return terms
