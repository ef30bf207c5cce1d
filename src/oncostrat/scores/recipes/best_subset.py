"""A prognostic score: the best small Cox model of stable features that are not redundant."""

from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from oncostrat.errors import InputError
from oncostrat.scores.data import Features, Outcomes
from oncostrat.scores.prepared import Prepared
from oncostrat.scores.recipe import Fit, Recipe
from oncostrat.stats.arrays import Flags, Floats, Indices
from oncostrat.stats.cox import CoxFits, fit_each, fit_many
from oncostrat.stats.discrimination import concordance
from oncostrat.stats.folds import assign_folds
from oncostrat.stats.icc import icc_agreement
from oncostrat.stats.risk_sets import RiskSets

_LEAST_RATED = 5
_MOST_FEATURES = 10_000
_BLOCK = 2000
# Inner folds start from the fit to all rows and only rank patients, so they may stop early.
_INNER_TOLERANCE = 0.1

Splits = list[tuple[RiskSets, Indices, RiskSets]]


class BestSubset(Recipe):
    citations: ClassVar[tuple[str, ...]] = (
        "Identification of stage IIIC/IV EGFR-mutated non-small cell lung cancer populations "
        "sensitive to targeted therapy based on a PET/CT radiomics risk model. Front Oncol 2021",
    )

    min_icc: float = Field(0.8, ge=-1, lt=1)
    """Where there are other contours, keep the features with an ICC(2,1) above this."""
    max_correlation: float = Field(0.8, gt=0, le=1)
    """Of two features that correlate more strongly, drop the one more like all the others."""
    top: int = Field(10, ge=1, le=15)
    """How many features, by cross-validated C-index, go on to the search over subsets."""
    min_size: int = Field(2, ge=1)
    """The fewest features in a subset, unless fewer are left."""
    max_size: int = Field(10, ge=1)
    """The most features in a subset."""
    alpha: float = Field(0.05, gt=0, le=1)
    """A subset's model must have a likelihood-ratio p-value below this."""
    inner_folds: int = Field(10, ge=2, le=100)
    """Folds of the recipe's own cross-validation."""

    @model_validator(mode="after")
    def _sizes_rise(self) -> Self:
        if self.min_size > self.max_size:
            raise ValueError("`min_size` is above `max_size`. Lower it.")
        return self

    def prepare(self, features: Features) -> Prepared:
        if (count := features.values.shape[1]) > _MOST_FEATURES:
            raise InputError(
                f"`best_subset` correlates every pair of features, so it takes at most "
                f"{_MOST_FEATURES:,}, not {count:,}. Use `lasso`, or give `candidates`."
            )
        prepared = super().prepare(features)
        icc, rated = _agreement(prepared)
        prepared = prepared.without(rated & ~(icc > self.min_icc), f"ICC at most {self.min_icc:g}")
        redundant = np.zeros(len(icc), dtype=bool)
        redundant[prepared.usable] = _redundant(prepared.z[prepared.usable], self.max_correlation)
        prepared = prepared.without(redundant, f"correlation above {self.max_correlation:g}")
        return replace(prepared, measures={"icc": icc})

    def fit(self, prepared: Prepared, outcomes: Outcomes, rng: np.random.Generator) -> Fit:
        splits, sets = _splits(outcomes, self.inner_folds, rng), outcomes.sets
        tested = prepared.usable
        z = prepared.z[tested]
        singles = fit_each(z, sets)
        single_c = _cross_validate(z, np.arange(len(z))[:, None], singles, splits)
        top = _best_first(single_c)[: self.top]

        subsets = _subsets(len(top), min(self.min_size, len(top)), self.max_size)
        fits = fit_many(z[top], subsets, sets)
        subset_c = _cross_validate(z[top], subsets, fits, splits, fits.model_p < self.alpha)
        ranking = _best_first(subset_c)
        members = subsets[ranking[:1]] >= 0
        columns = tested[top[subsets[ranking[:1]][members]]]
        model = prepared.risk_model(columns, fits.beta[ranking[:1]][members])

        def tables(covariates: Floats) -> dict[str, pd.DataFrame]:
            ids = np.array(prepared.features.catalogue.ids, dtype=object)
            screen = prepared.screen(tested, singles, columns)
            screen["inner_c_index"] = pd.Series(single_c, index=tested)
            best = ranking[:100]
            subset_table = {
                "features": ["; ".join(ids[tested[top[s[s >= 0]]]]) for s in subsets[best]],
                "size": fits.terms[best],
                "inner_c_index": subset_c[best],
                "p": fits.model_p[best],
            }
            icc = pd.DataFrame({"feature": ids, "icc": prepared.measures["icc"]}).dropna()
            icc["stable"] = icc["icc"] > self.min_icc
            return {"screen": screen, "subsets": pd.DataFrame(subset_table), "icc": icc}

        why = (
            f"{len(tested):,} features pass the filters, and no subset of the best {len(top)} has "
            f"a model with p < {self.alpha:g}."
        )
        return Fit(model, tables, why)

    def describe(self) -> str:
        return (
            f"Features were z-scored. Where at least {_LEAST_RATED} training patients had other "
            f"contours, features with an ICC(2,1) above {self.min_icc:g} were kept. Of each pair "
            f"with an absolute Pearson correlation above {self.max_correlation:g}, the one with "
            f"the higher mean correlation was dropped. The {self.top} with the highest C-index in "
            f"{self.inner_folds}-fold cross-validation went on to a search of all subsets of "
            f"{self.min_size} to {min(self.max_size, self.top)}. Among subsets whose Cox model "
            f"had a likelihood-ratio p < {self.alpha:g}, the one with the highest cross-validated "
            "C-index was refitted. The training median of its linear predictor divides two groups."
        )


def _agreement(prepared: Prepared) -> tuple[Floats, Flags]:
    """Each feature's ICC over the original and other contours, and whether it could be rated."""
    features = prepared.features
    icc, rated = np.full(len(prepared.values), np.nan), np.zeros(len(prepared.values), dtype=bool)
    for source, replicates in features.replicates.items():
        contours = [features.values[replicates.rows], *replicates.values.swapaxes(0, 1)]
        ratings = np.stack([prepared.harmonise(c, features, replicates.rows) for c in contours], 1)
        enough = (~np.isnan(ratings).any(axis=1)).sum(axis=0) >= _LEAST_RATED
        own = enough & (features.catalogue.sources == source)
        icc[own] = icc_agreement(ratings[:, :, own])
        rated |= own
    return icc, rated


def _redundant(z: Floats, limit: float) -> Flags:
    """Features that correlate with one whose mean absolute correlation is lower."""
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(z), _BLOCK)]
    likeness, close = np.empty(len(z)), []
    for block in blocks:
        correlation = np.abs(z[block] @ z.T) / (z.shape[1] - 1)
        likeness[block] = correlation.mean(axis=1)
        close.append(correlation > limit + 1e-12)
    rank = np.argsort(np.argsort(likeness.round(12), kind="stable"))
    redundant = np.zeros(len(z), dtype=bool)
    for block, pairs in zip(blocks, close, strict=True):
        redundant[block] = (pairs & (rank < rank[block, None])).any(axis=1)
    return redundant


@cache
def _subsets(count: int, smallest: int, largest: int) -> Indices:
    """Smaller subsets come first, so that they win a tie."""
    sizes = range(max(smallest, 1), min(largest, count) + 1)
    rows = [[*s, *[-1] * (count - k)] for k in sizes for s in combinations(range(count), k)]
    return np.array(rows, dtype=np.int64).reshape(len(rows), count)


def _splits(outcomes: Outcomes, wanted: int, rng: np.random.Generator) -> Splits:
    count = outcomes.usable_folds(wanted)
    folds = assign_folds(count, rng, outcomes.event)
    tests = [np.flatnonzero(folds == fold) for fold in range(count)]
    splits = [
        (outcomes.sets.among(folds != fold), test, outcomes.take(test).sets)
        for fold, test in enumerate(tests)
    ]
    return [split for split in splits if split[2].survivors.any()]


def _cross_validate(
    z: Floats, models: Indices, fits: CoxFits, splits: Splits, wanted: Flags | None = None
) -> Floats:
    """Each model's mean C-index over the folds. NaN unless it is wanted and always converges."""
    result = np.full(len(models), np.nan)
    rows = np.flatnonzero(fits.ok if wanted is None else wanted)
    if not (len(rows) and splits):
        return result
    models, start, total = models[rows], fits.beta[rows], np.zeros(len(rows))
    for training, test, test_sets in splits:
        beta = fit_many(z, models, training, start=start, tolerance=_INNER_TOLERANCE).beta
        scores = np.einsum("mk,mkn->mn", np.where(models >= 0, beta, 0), z[:, test][models])
        total += concordance(scores, test_sets)
    result[rows] = total / len(splits)
    return result


def _best_first(c_index: Floats) -> Indices:
    return np.argsort(-c_index.round(12), kind="stable")[: np.count_nonzero(~np.isnan(c_index))]
