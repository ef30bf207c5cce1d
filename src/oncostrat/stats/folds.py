"""Random, balanced divisions of patients."""

import numpy as np
from numpy.typing import ArrayLike

from oncostrat.stats.arrays import Flags, Indices


def assign_folds(count: int, rng: np.random.Generator, *strata: ArrayLike) -> Indices:
    """A fold for each patient, with every stratum spread evenly. The first matters most."""
    order = _shuffled_within(rng, strata)
    folds = np.empty(len(order), dtype=np.int64)
    folds[order] = np.arange(len(order)) % count
    return folds


def draw_share(share: float, rng: np.random.Generator, *strata: ArrayLike) -> Flags:
    """Mark that share of the patients, and of each stratum to within one patient."""
    order = _shuffled_within(rng, strata)
    drawn = np.empty(len(order), dtype=bool)
    drawn[order] = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
    return drawn


def shuffle_within(groups: Indices, rng: np.random.Generator) -> Indices:
    """A permutation of the patients that keeps each in their group."""
    permutation = np.empty(len(groups), dtype=np.int64)
    permutation[np.argsort(groups, kind="stable")] = _shuffled_within(rng, (groups,))
    return permutation


def _shuffled_within(rng: np.random.Generator, strata: tuple[ArrayLike, ...]) -> Indices:
    keys = [np.asarray(stratum) for stratum in reversed(strata)]
    return np.asarray(np.lexsort([rng.random(len(keys[0])), *keys]))
