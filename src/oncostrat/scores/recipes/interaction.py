"""A predictive score: the sum of the z-statistics of a patient's treatment-modifying features."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from oncostrat.scores.data import Features, Outcomes
from oncostrat.scores.model import Aim, Model, Term, median_split
from oncostrat.scores.prepared import Prepared
from oncostrat.scores.recipe import Effort, Fit, Recipe
from oncostrat.stats.arrays import Floats
from oncostrat.stats.cox import fit_interactions, fit_many
from oncostrat.stats.tails import benjamini_hochberg


class Interaction(Recipe):
    aim: ClassVar[Aim] = "predictive"
    effort: ClassVar[Effort] = Effort(
        repeats=100, leave_one_out=True, bootstraps=500, permutations=999, jobs=1
    )
    citations: ClassVar[tuple[str, ...]] = (
        "Genomic signatures define three subtypes of EGFR-mutant stage II-III non-small-cell lung "
        "cancer with distinct adjuvant therapy outcomes. Nat Commun 2021",
    )

    alpha: float = Field(0.05, gt=0, le=1)
    """A feature joins the score if the Wald p-value of its interaction is below this."""
    cutoffs: tuple[float, float] = (-0.5, 0.5)
    """The scores that divide the three groups."""

    @field_validator("cutoffs")
    @classmethod
    def _rise(cls, cutoffs: tuple[float, float]) -> tuple[float, float]:
        if cutoffs[0] >= cutoffs[1]:
            raise ValueError("give the lower cut-off first, such as [-0.5, 0.5].")
        return cutoffs

    def prepare(self, features: Features) -> Prepared:
        """Make every feature an indicator. A gap becomes the share of the others who have it."""
        prepared = super().prepare(features)
        values, mean = prepared.values.copy(), prepared.mean.copy()
        threshold = np.full(len(values), np.nan)
        for column in prepared.usable[~prepared.binary[prepared.usable]]:
            known = ~np.isnan(features.values[:, column])
            threshold[column] = median_split(values[column, known])
            above = values[column] > threshold[column]
            mean[column] = above[known].mean()
            values[column] = np.where(known, above, mean[column])
        return replace(prepared, values=values, mean=mean, measures={"threshold": threshold})

    def fit(self, prepared: Prepared, outcomes: Outcomes, rng: np.random.Generator) -> Fit:
        tested = prepared.usable
        fits = fit_interactions(prepared.values[tested], outcomes.treatment, outcomes.sets)
        z = fits.z[:, 0]
        chosen = np.flatnonzero(fits.p[:, 0] < self.alpha)
        chosen = chosen[np.argsort(-np.abs(z[chosen]), kind="stable")]
        terms = [_term(prepared, int(tested[i]), float(z[i])) for i in chosen]
        model = Model(
            aim=self.aim,
            terms=terms,
            cutoffs=list(self.cutoffs),
            groups=["favours_experimental", "intermediate", "favours_control"],
            centres=prepared.centres_of(terms),
        )

        def tables(covariates: Floats) -> dict[str, pd.DataFrame]:
            screen = prepared.screen(tested, fits, tested[chosen])
            screen["fdr"] = benjamini_hochberg(screen["p"].to_numpy())
            screen["carriers"] = (prepared.values == 1).sum(axis=1)
            screen["carrier_events"] = (prepared.values[:, outcomes.event] == 1).sum(axis=1)
            return {"screen": screen, **_other_tests(prepared, outcomes, covariates)}

        why = f"None of the {len(tested):,} usable features has an interaction p < {self.alpha:g}."
        return Fit(model, tables, why)

    def describe(self) -> str:
        return (
            "Each feature was tested in a Cox model with the feature, the treatment and their "
            "product. A continuous feature was first split at its training median. The score is "
            "the sum of the interaction z-statistics of the patient's features with a Wald "
            f"p < {self.alpha:g}, so a lower score favours the experimental arm. Scores of "
            f"{self.cutoffs[0]:g} and {self.cutoffs[1]:g} divide three groups."
        )


def _term(prepared: Prepared, column: int, z: float) -> Term:
    term = prepared.term(column, z, standardised=False)
    if term.binary:
        return term
    return term.model_copy(update={"threshold": float(prepared.measures["threshold"][column])})


def _other_tests(
    prepared: Prepared, outcomes: Outcomes, covariates: Floats
) -> dict[str, pd.DataFrame]:
    """The same tests adjusted for covariates, and the prognostic ones without the interaction."""
    x, count = prepared.values[prepared.usable], len(prepared.usable)
    with_treatment = np.column_stack([np.arange(count), np.full(count, count)])
    tests = {
        "prognostic": fit_many(np.vstack([x, outcomes.treatment]), with_treatment, outcomes.sets)
    }
    if len(covariates):
        tests["adjusted"] = fit_interactions(x, outcomes.treatment, outcomes.sets, covariates)
    names = [prepared.features.catalogue.ids[column] for column in prepared.usable]
    return {
        name: pd.DataFrame({"feature": names, **fits.table(0), "note": fits.reasons})
        for name, fits in tests.items()
    }
