"""The Cox models that a prognostic score is compared with. Each fold fits them afresh."""

from dataclasses import dataclass

import numpy as np

from oncostrat.scores.covariates import Coding, Covariate, centred, design, learn_codings
from oncostrat.scores.data import Outcomes
from oncostrat.stats.arrays import Floats
from oncostrat.stats.cox import CoxFits, baseline_hazard, fit_all
from oncostrat.stats.tails import benjamini_hochberg, chi_square_p

MODELS = ("score", "clinical", "combined")


@dataclass(frozen=True)
class CoxModel:
    with_score: bool
    codings: list[Coding]
    means: Floats
    fit: CoxFits

    def terms(self, score: Floats, covariates: list[Covariate]) -> Floats:
        clinical = design(self.codings, covariates, len(score))
        return np.vstack([score, clinical]) if self.with_score else clinical

    def predict(self, score: Floats, covariates: list[Covariate]) -> Floats:
        """The linear predictor: zero for the average training patient."""
        terms = centred(self.terms(score, covariates), self.means)
        return np.asarray((self.fit.beta[0][:, None] * terms).sum(axis=0))


@dataclass(frozen=True)
class Univariate:
    coding: Coding
    fit: CoxFits
    patients: int
    fdr: float


@dataclass(frozen=True)
class Comparators:
    univariate: list[Univariate]
    models: dict[str, CoxModel]
    """Only `score` if the study has no covariates."""
    hazards: dict[str, Floats]
    """Each model's cumulative baseline hazard at the horizons."""

    def risks(self, score: Floats, covariates: list[Covariate]) -> Floats:
        """Models × patients. The score is its own: a refitted slope must not turn it round."""
        others = [m.predict(score, covariates) for n, m in self.models.items() if n != "score"]
        return np.array([score, *others])

    def survival(self, score: Floats, covariates: list[Covariate]) -> Floats:
        """Patients × models × horizons."""
        with np.errstate(over="ignore", invalid="ignore"):
            cumulative = [
                np.outer(np.exp(model.predict(score, covariates)), self.hazards[name])
                for name, model in self.models.items()
            ]
        return np.exp(-np.stack(cumulative, axis=1))


@dataclass(frozen=True)
class Sample:
    """The training rows of these models."""

    score: Floats
    covariates: list[Covariate]
    outcomes: Outcomes

    def fit(self, codings: list[Coding], *, with_score: bool) -> CoxModel:
        terms = design(codings, self.covariates, len(self.score))
        terms = np.vstack([self.score, terms]) if with_score else terms
        means = np.nanmean(terms, axis=1)
        fit = fit_all(centred(terms, means), self.outcomes.sets)
        return CoxModel(with_score, codings, means, fit)

    def fit_those_estimable(self, codings: list[Coding], *, with_score: bool) -> CoxModel:
        """Leave out a covariate that is collinear with earlier ones, or that separates."""
        model = self.fit(codings, with_score=with_score)
        if model.fit.ok[0]:
            return model
        model = self.fit([], with_score=with_score)
        for coding in codings:
            larger = self.fit([*model.codings, coding], with_score=with_score)
            model = larger if larger.fit.ok[0] else model
        return model

    def forward(self, model: CoxModel, codings: list[Coding], enter_p: float) -> CoxModel:
        """Add the covariate with the best likelihood-ratio test until none is significant."""
        while left := [coding for coding in codings if coding not in model.codings]:
            trials = [self.fit([*model.codings, coding], with_score=True) for coding in left]
            gains = [2 * (trial.fit.loglik[0] - model.fit.loglik[0]) for trial in trials]
            p = np.nan_to_num(chi_square_p(gains, [len(c.labels) for c in left]), nan=np.inf)
            if p.min() > enter_p:
                break
            model = trials[int(np.argmin(p))]
        return model


def fit_comparators(sample: Sample, horizons: Floats, fdr: float, enter_p: float) -> Comparators:
    models = {"score": sample.fit([], with_score=True)}
    univariate = _screen(sample)
    if sample.covariates:
        passed = sorted((u for u in univariate if u.fdr <= fdr), key=lambda u: u.fdr)
        codings = [u.coding for u in passed]
        models["clinical"] = sample.fit_those_estimable(codings, with_score=False)
        has_score = models["score"].fit.ok[0]
        models["combined"] = (
            sample.forward(models["score"], codings, enter_p) if has_score else models["clinical"]
        )
    hazards = {
        name: baseline_hazard(
            model.predict(sample.score, sample.covariates), sample.outcomes.sets, horizons
        )
        for name, model in models.items()
    }
    return Comparators(univariate, models, hazards)


def _screen(sample: Sample) -> list[Univariate]:
    """Each covariate alone, on the patients in whom it is known."""
    codings = learn_codings(sample.covariates, sample.outcomes.event)
    fits, counts = [], []
    for coding in codings:
        terms = coding.terms(sample.covariates)
        known = ~np.isnan(terms[0])
        fits.append(fit_all(terms, sample.outcomes.sets.among(known)))
        counts.append(int(known.sum()))
    fdr = benjamini_hochberg(np.array([fit.model_p[0] for fit in fits]))
    return [Univariate(*row) for row in zip(codings, fits, counts, fdr.tolist(), strict=True)]
