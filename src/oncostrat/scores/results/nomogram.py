"""The points table of a nomogram for the combined model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oncostrat.scores.clinical import Comparators, CoxModel, Sample
from oncostrat.stats.arrays import Floats

_SURVIVALS = (0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.01)

Axis = tuple[str, list[str], Floats]
"""A variable, the labels of its ticks, and what each adds to the linear predictor."""


def nomogram(comparators: Comparators, sample: Sample, horizons: Floats) -> pd.DataFrame:
    """The widest axis spans 100 points. On a `survival@<months>` axis, points are the total."""
    name = "combined" if "combined" in comparators.models else "score"
    model = comparators.models[name]
    axes = list(_axes(model, sample)) if model.fit.ok[0] else []
    widest = max((float(np.ptp(effects)) for _, _, effects in axes), default=0)
    if not widest:
        return pd.DataFrame()
    rows = [
        (variable, label, 100 * (effect - effects.min()) / widest)
        for variable, labels, effects in axes
        for label, effect in zip(labels, effects, strict=True)
    ]
    at_zero = sum(effects.min() for _, _, effects in axes) - model.fit.beta[0] @ model.means
    most = sum(100 * np.ptp(effects) / widest for _, _, effects in axes)
    for months, hazard in zip(horizons, comparators.hazards[name], strict=True):
        for survival in _SURVIVALS if hazard > 0 else ():
            total = 100 * (np.log(-np.log(survival) / hazard) - at_zero) / widest
            if 0 <= total <= most:
                rows.append((f"survival@{months:g}", f"{survival:g}", total))
    return pd.DataFrame(rows, columns=["axis", "label", "points"])


def _axes(model: CoxModel, sample: Sample) -> Iterator[Axis]:
    beta = iter(model.fit.beta[0])
    if model.with_score:
        yield _numeric_axis("score", sample.score, next(beta))
    for coding in model.codings:
        if coding.contrasts:
            effects = np.array([0, *(next(beta) for _ in coding.labels)])
            yield coding.name, [coding.reference, *coding.labels], effects
        else:
            yield _numeric_axis(coding.name, sample.covariates[coding.index].values, next(beta))


def _numeric_axis(name: str, values: Floats, beta: float) -> Axis:
    ticks = np.unique(values[~np.isnan(values)])
    if len(ticks) > 8:
        rough = (ticks[-1] - ticks[0]) / 8
        power = 10 ** np.floor(np.log10(rough))
        step = power * next(size for size in (1, 2, 5, 10) if size * power >= rough)
        ticks = step * np.arange(np.floor(ticks[0] / step), np.ceil(ticks[-1] / step) + 1)
    return name, [f"{tick + 0.0:g}" for tick in ticks], beta * ticks
