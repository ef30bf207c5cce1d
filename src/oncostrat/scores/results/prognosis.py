"""A prognostic score beside the clinical models: forest data, ROC curves and calibration."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oncostrat.scores.analysis import Analysis
from oncostrat.scores.clinical import MODELS, Comparators, CoxModel, Sample, fit_comparators
from oncostrat.scores.covariates import Covariate, centred, read_covariates
from oncostrat.scores.data import Outcomes
from oncostrat.scores.resampled import Resampled
from oncostrat.scores.results.views import View
from oncostrat.stats.arrays import Floats
from oncostrat.stats.discrimination import roc_at
from oncostrat.stats.proportional import proportional_hazards_p
from oncostrat.stats.survival import kaplan_meier
from oncostrat.stats.tails import Z_95
from oncostrat.study.patients import TRAINING

_PATIENTS_A_BIN = 25
_MOST_BINS = 5


def training_sample(analysis: Analysis) -> Sample:
    rows = analysis.cohort.training_rows
    covariates = [covariate.take(rows) for covariate in read_covariates(analysis.cohort.patients)]
    return Sample(analysis.scores[rows], covariates, analysis.outcomes.take(rows))


def final_comparators(analysis: Analysis) -> Comparators | None:
    if analysis.training is None or analysis.model.aim == "predictive":
        return None
    settings = analysis.inputs.settings
    return fit_comparators(
        training_sample(analysis), analysis.horizons, settings.covariate_fdr, settings.stepwise_p
    )


def risks_of(analysis: Analysis, view: View, comparators: Comparators | None) -> Floats:
    """Models × patients. A model is NaN in a cohort that wholly lacks one of its covariates."""
    if comparators is None:
        return view.score[None, :]
    covariates = _covariates(analysis, view)
    risks = comparators.risks(view.score, covariates)
    for risk, model in zip(risks, comparators.models.values(), strict=True):
        if np.isnan(model.terms(view.score, covariates)).all(axis=1).any():
            risk[:] = np.nan
    return risks


def _covariates(analysis: Analysis, view: View) -> list[Covariate]:
    return [covariate.take(view.rows) for covariate in read_covariates(analysis.cohort.patients)]


def _estimate(view: View, *, fitted: bool) -> dict[str, object]:
    """Whatever was fitted on the training cohort is apparent there, even for a frozen score."""
    return view.key | ({"estimate": "apparent"} if fitted and view.cohort == TRAINING else {})


def roc(analysis: Analysis, views: list[View], comparators: Comparators | None) -> pd.DataFrame:
    curves = [pd.DataFrame()]
    for view in views:
        sets = analysis.outcomes.take(view.rows).sets
        for model, risk in zip(MODELS, risks_of(analysis, view, comparators), strict=False):
            for months in [] if np.isnan(risk).any() else analysis.horizons:
                false, true = roc_at(risk, sets, months)
                key = _estimate(view, fitted=model != "score") | {"model": model, "months": months}
                if len(false):
                    rates = {"false_positive_rate": false, "true_positive_rate": true}
                    curves.append(pd.DataFrame(key | rates))
    return pd.concat(curves)


def calibration(
    analysis: Analysis, views: list[View], comparators: Comparators, resampled: Resampled
) -> pd.DataFrame:
    rows = []
    for view in views:
        predicted = comparators.survival(view.score, _covariates(analysis, view))
        predicted[:, np.isnan(risks_of(analysis, view, comparators)).any(axis=1)] = np.nan
        bins = _bins(predicted, analysis.outcomes.take(view.rows), analysis.horizons)
        rows += [_estimate(view, fitted=True) | row for row in bins]
    for folds in resampled.folds_by_repeat[:1]:
        predicted = np.concatenate([t.survival for t in folds if t.survival is not None])
        outcomes = resampled.training.outcomes.take(np.concatenate([t.rows for t in folds]))
        key: dict[str, object] = {"cohort": TRAINING, "estimate": "cross_validated"}
        rows += [key | row for row in _bins(predicted, outcomes, analysis.horizons)]
    return pd.DataFrame(rows)


def _bins(predicted: Floats, outcomes: Outcomes, horizons: Floats) -> Iterator[dict[str, object]]:
    """Predicted against Kaplan-Meier survival, in bins of patients with like predictions."""
    for model, by_horizon in zip(MODELS, predicted.transpose(1, 2, 0), strict=False):
        for months, survival in zip(horizons, by_horizon, strict=True):
            if not len(known := np.flatnonzero(~np.isnan(survival))):
                continue
            count = int(np.clip(len(known) // _PATIENTS_A_BIN, 2, _MOST_BINS))
            edges = np.quantile(survival[known], np.arange(1, count) / count)
            bins = np.searchsorted(edges, survival[known])
            for number, label in enumerate(np.unique(bins), 1):
                own = known[bins == label]
                observed, variance = kaplan_meier(outcomes.time[own], outcomes.event[own]).at(
                    months
                )
                margin = np.exp(Z_95 * np.sqrt(variance))
                yield {
                    "model": model,
                    "months": months,
                    "bin": number,
                    "patients": len(own),
                    "predicted": survival[own].mean(),
                    "observed": observed,
                    "lower": observed / margin,
                    "upper": np.minimum(observed * margin, 1),
                }


def clinical(analysis: Analysis, comparators: Comparators) -> pd.DataFrame:
    """The terms of every Cox model of the training cohort."""
    sample, tables = training_sample(analysis), []
    models = {"univariate": comparators.models["score"]}
    if sample.covariates:
        codings = [univariate.coding for univariate in comparators.univariate]
        models |= {name: comparators.models[name] for name in MODELS[1:]}
        models["adjusted"] = sample.fit_those_estimable(codings, with_score=True)
    for name, model in models.items():
        tables.append(_terms(model, sample).assign(model=name))
        for one in comparators.univariate if name == "univariate" else []:
            names = {"variable": one.coding.name, "level": one.coding.labels}
            tests = {"variable_p": one.fit.model_p[0], "fdr": one.fdr, "note": one.fit.reasons[0]}
            about = {"model": name, "reference": one.coding.reference, "patients": one.patients}
            tables.append(pd.DataFrame(names | about | one.fit.table() | tests))
    return pd.concat([table for table in tables if len(table)])


def _terms(model: CoxModel, sample: Sample) -> pd.DataFrame:
    names = [("score", "", "")] * model.with_score
    names += [(c.name, label, c.reference) for c in model.codings for label in c.labels]
    table = pd.DataFrame(names, columns=["variable", "level", "reference"])
    table = table.assign(**model.fit.table(), patients=len(sample.score), note=model.fit.reasons[0])
    if names and model.fit.ok[0]:
        terms = centred(model.terms(sample.score, sample.covariates))
        table["ph_p"] = proportional_hazards_p(terms, model.fit.beta[0], sample.outcomes.sets)[:-1]
    return table
