"""The outcome-free start of every recipe: gaps, ComBat, scaling and unusable features."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from oncostrat.scores.data import Features
from oncostrat.scores.harmonise import Harmonisation, fit_harmonisation
from oncostrat.scores.model import Centres, Model, Term, TermCombat, median_split
from oncostrat.stats.arrays import Flags, Floats, Indices
from oncostrat.stats.cox import CoxFits


@dataclass(frozen=True)
class Prepared:
    """Training features that are ready for a fit. Arrays cover all features, usable or not."""

    features: Features
    values: Floats
    """Features × patients: harmonised, with gaps filled."""
    binary: Flags
    mean: Floats
    sd: Floats
    harmonisation: Harmonisation | None
    least_centre: int
    left_out: Mapping[str, Flags] = field(default_factory=dict)
    """By reason, in the order in which the filters ran."""
    measures: Mapping[str, Floats] = field(default_factory=dict)
    """Whatever else a recipe worked out per feature before it saw outcomes."""

    @cached_property
    def usable(self) -> Indices:
        return np.flatnonzero(~np.any([np.zeros_like(self.binary), *self.left_out.values()], 0))

    @cached_property
    def z(self) -> Floats:
        """`values` as z-scores."""
        return (self.values - self.mean[:, None]) / self.sd[:, None]

    def without(self, unwanted: Flags, reason: str) -> "Prepared":
        return replace(self, left_out={**self.left_out, reason: unwanted})

    def harmonise(self, values: Floats, like: Features, rows: Indices | slice) -> Floats:
        """Treat patients × features as the training rows were. They are those rows of `like`."""
        if self.harmonisation is None or like.centres is None:
            return values
        return self.harmonisation.apply(values, like.centres[rows])

    def term(self, column: int, weight: float, *, standardised: bool) -> Term:
        combat = None
        if (fitted := self.harmonisation) and not np.isnan(fitted.mean[column]):
            lines = {n: (a.scale[column], a.shift[column]) for n, a in fitted.centres.items()}
            combat = TermCombat(mean=fitted.mean[column], sd=fitted.sd[column], centres=lines)
        return Term(
            name=str(self.features.catalogue.names[column]),
            source=str(self.features.catalogue.sources[column]),
            weight=weight,
            binary=bool(self.binary[column]),
            mean=self.mean[column] if standardised else 0.0,
            sd=self.sd[column] if standardised else 1.0,
            fill=self.mean[column],
            combat=combat,
        )

    def centres_of(self, terms: list[Term]) -> Centres | None:
        if self.harmonisation is None or not any(term.combat for term in terms):
            return None
        return Centres(
            fitted=list(self.harmonisation.centres),
            small=self.harmonisation.small_centres,
            least_patients=self.least_centre,
            pooled=self.features.pooled is not None,
        )

    def risk_model(self, columns: Indices, weights: Floats) -> Model:
        """Weights on these features' z-scores, with two groups split at the training median."""
        terms = [
            self.term(column, weight, standardised=True)
            for column, weight in zip(columns.tolist(), weights.tolist(), strict=True)
        ]
        model = Model(
            aim="prognostic",
            terms=terms,
            cutoffs=None,
            groups=["low", "high"],
            centres=self.centres_of(terms),
        )
        return self.cut_at_median(model, columns)

    def cut_at_median(self, model: Model, columns: Indices) -> Model:
        scores = model.contributions(self.values[columns].T).sum(axis=1)
        return model.model_copy(update={"cutoffs": [median_split(scores)]})

    def screen(self, tested: Indices, fits: CoxFits, selected: Indices) -> pd.DataFrame:
        """screen.tsv: a row per feature, with the first term of its test, or why it had none."""
        table = pd.DataFrame(fits.table(0) | {"note": fits.reasons}, index=tested)
        table = table.reindex(range(len(self.values))).astype({"note": object})
        for reason, unwanted in reversed(list(self.left_out.items())):
            table.loc[unwanted, "note"] = reason
        return table.assign(
            feature=self.features.catalogue.ids, selected=table.index.isin(selected)
        )


def preprocess(features: Features, *, combat: bool, least_centre: int) -> Prepared:
    values, harmonisation = features.values, features.pooled
    missing = np.isnan(values)
    binary = ((values == 0) | (values == 1) | missing).all(axis=0)
    if features.centres is not None:
        if combat and harmonisation is None:
            sources = features.catalogue.sources
            harmonisation = fit_harmonisation(
                values, features.centres, sources, least_centre, robust=True
            )
        if harmonisation:
            values = harmonisation.apply(values, features.centres)
    values = values.T.copy()
    # The mean, because it is neutral in a linear score: a gap is neither carrier nor wild type.
    if missing.any():
        mean = np.nansum(values, axis=1) / np.maximum((~missing).sum(axis=0), 1)
        values = np.where(missing.T, mean[:, None], values)
    else:
        mean = values.mean(axis=1)
    sd = values.std(axis=1, ddof=1)
    constant = ~(sd > 1e-13 * np.abs(mean))
    sd[constant] = 1
    return Prepared(
        features, values, binary, mean, sd, harmonisation, least_centre, {"constant": constant}
    )
