"""The numbers by which a score is judged on one set of patients."""

import numpy as np

from oncostrat.scores.data import Outcomes
from oncostrat.stats.arrays import Floats
from oncostrat.stats.cox import CoxFits, fit_interactions
from oncostrat.stats.discrimination import auc_at, concordance, uno_concordance

Metrics = dict[str, float]


def discrimination(risks: Floats, outcomes: Outcomes, horizons: Floats) -> Metrics:
    """Metrics of the score and, given three rows of risks, of the clinical and combined models."""
    sets = outcomes.sets
    by_model = {
        "c_index": concordance(risks, sets),
        "uno_c": uno_concordance(risks, sets, float(horizons.max())),
    }
    for horizon, areas in zip(horizons, auc_at(risks, sets, horizons).T, strict=True):
        by_model[f"auc@{horizon:g}"] = areas
    metrics = {}
    for name, values in by_model.items():
        score, *others = values.tolist()
        metrics[name] = score
        if others:
            clinical, combined = others
            metrics[f"clinical_{name}"] = clinical
            metrics[f"combined_{name}"] = combined
            metrics[f"gain_{name}"] = combined - clinical
            metrics[f"score_gain_{name}"] = score - clinical
    return metrics


def interaction_test(
    score: Floats, outcomes: Outcomes, adjust_for: Floats | None = None
) -> CoxFits:
    """The first term is score × treatment. Its hazard ratio is above one if the score works."""
    return fit_interactions(score[None, :], outcomes.treatment, outcomes.sets, adjust_for)


def mean_of_known(values: Floats) -> Floats:
    """`nanmean` along the first axis, without its warning where nothing is known."""
    known = np.count_nonzero(~np.isnan(values), axis=0)
    return np.asarray(np.nansum(values, axis=0) / np.where(known > 0, known, np.nan))
