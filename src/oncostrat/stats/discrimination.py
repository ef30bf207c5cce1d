"""How well a score ranks patients. A higher score always means a higher risk."""

import numpy as np

from oncostrat.stats.arrays import Flags, Floats, kernel_ready
from oncostrat.stats.risk_sets import RiskSets
from oncostrat.stats.tails import normal_p


def concordance(scores: Floats, sets: RiskSets, weight: Floats | None = None) -> Floats:
    """Harrell's C for each row of scores × patients. NaN if no pair is comparable."""
    from oncostrat.stats import cox_kernel

    ordered = kernel_ready(np.atleast_2d(scores)[:, sets.order])
    weight = np.ones(len(sets.position)) if weight is None else weight
    counts, pairs = np.empty(len(ordered)), float(weight @ sets.survivors)
    cox_kernel.count_concordant(ordered, sets.position, sets.survivors, weight, counts)
    counts[np.isnan(ordered).any(axis=1)] = np.nan
    return counts / (pairs or np.nan)


def event_weights(sets: RiskSets) -> Floats:
    """The inverse chance that each event was observed: one over Kaplan-Meier for censoring."""
    longer = np.arange(len(sets.order))
    staying = np.where(sets.event, 1, longer / (longer + 1))
    followed = np.append(np.cumprod(staying[::-1])[::-1], 1)
    return np.asarray(1 / followed[sets.at_risk])


def uno_concordance(scores: Floats, sets: RiskSets, until: float) -> Floats:
    """Uno's C (2011), which does not depend on the censoring, for events up to a time."""
    return concordance(scores, sets, event_weights(sets) ** 2 * (sets.time[sets.position] <= until))


def auc_at(scores: Floats, sets: RiskSets, times: Floats) -> Floats:
    """Cumulative/dynamic AUCs with inverse censoring weights (Uno 2007), as scores × times.

    Cases have had the event by the time, and controls are followed beyond it.
    """
    from oncostrat.stats import cox_kernel

    ordered = kernel_ready(np.atleast_2d(scores)[:, sets.order])
    weights, areas = event_weights(sets), np.empty((len(times), len(ordered)))
    for area, time in zip(areas, times, strict=True):
        cases = sets.time[sets.position] <= time
        controls = np.full(np.count_nonzero(cases), np.count_nonzero(sets.time > time))
        cox_kernel.count_concordant(ordered, sets.position[cases], controls, weights[cases], area)
        area /= float(weights[cases] @ controls) or np.nan
    areas[:, np.isnan(ordered).any(axis=1)] = np.nan
    return areas.T


def roc_at(score: Floats, sets: RiskSets, time: float) -> tuple[Floats, Floats]:
    """The false and true positive rates behind `auc_at`. Empty without cases or controls."""
    cases, controls = np.zeros(len(sets.order)), (sets.time > time).astype(float)
    cases[sets.position] = event_weights(sets) * (sets.time[sets.position] <= time)
    if not (cases.any() and controls.any()):
        return np.empty(0), np.empty(0)
    _, rank = np.unique(-score[sets.order], return_inverse=True)
    false, true = (np.cumsum([0, *np.bincount(rank, w)]) / w.sum() for w in (controls, cases))
    return false, true


def delong_p(first: Floats, second: Floats, case: Flags) -> float:
    """DeLong's test (1988) that two scores on the same patients have equal AUCs."""
    if min(np.count_nonzero(case), np.count_nonzero(~case)) < 2:
        return np.nan
    among_controls = _placement(first[case], first[~case]) - _placement(second[case], second[~case])
    among_cases = _placement(first[~case], first[case]) - _placement(second[~case], second[case])
    variance = sum(part.var(ddof=1) / len(part) for part in (among_controls, among_cases))
    if variance == 0:
        return 1.0 if among_controls.mean() == 0 else np.nan
    return float(normal_p(among_controls.mean() / np.sqrt(variance)))


def _placement(values: Floats, others: Floats) -> Floats:
    others = np.sort(others)
    below, not_above = others.searchsorted(values, "left"), others.searchsorted(values, "right")
    return np.asarray((below + not_above) / (2 * len(others)))
