"""Kaplan-Meier curves and the log-rank test."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oncostrat.stats.arrays import Flags, Floats, Indices
from oncostrat.stats.tails import Z_95, chi_square_p


@dataclass(frozen=True)
class KaplanMeier:
    """One entry per distinct follow-up time."""

    time: Floats
    at_risk: Indices
    events: Indices
    censored: Indices
    survival: Floats

    @property
    def log_variance(self) -> Floats:
        """Greenwood's variance of log survival. NaN once the curve is at zero."""
        left = np.where(self.at_risk > self.events, self.at_risk - self.events, np.nan)
        return np.cumsum(self.events / (self.at_risk * left))

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """95% limits on the log scale, as R's survfit gives them."""
        margin = np.exp(Z_95 * np.sqrt(self.log_variance))
        return self.survival / margin, np.minimum(self.survival * margin, 1)

    def at(self, time: float) -> tuple[float, float]:
        """Survival and its log variance. NaN if follow-up ends earlier with patients still well."""
        if not len(self.time) or (time > self.time[-1] and self.survival[-1] > 0):
            return np.nan, np.nan
        step = int(np.searchsorted(self.time, time, "right")) - 1
        return (float(self.survival[step]), float(self.log_variance[step])) if step >= 0 else (1, 0)

    @property
    def median(self) -> float:
        """NaN if not reached. Where the curve rests on one half, the middle of that stretch."""
        reached = self.time[self.survival <= 0.5 + 1e-9]
        below = self.time[self.survival < 0.5 - 1e-9]
        if not len(reached):
            return np.nan
        return float(reached[0] + below[0]) / 2 if len(below) else float(reached[0])


def kaplan_meier(time: Floats, event: Flags | Floats) -> KaplanMeier:
    times, step, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(step[np.asarray(event, dtype=bool)], minlength=len(times))
    at_risk = np.cumsum(leaving[::-1])[::-1]
    survival = np.cumprod(1 - events / at_risk, dtype=np.float64)
    return KaplanMeier(times, at_risk, events, leaving - events, survival)


@dataclass(frozen=True)
class LogRank:
    """NaN where there is nothing to compare: one group, or no events."""

    statistic: float
    df: int
    p: float
    excess: float
    """Observed minus expected events in the last group, in sorted order."""


def logrank(time: Floats, event: Flags | Floats, groups: ArrayLike) -> LogRank:
    """The log-rank test of two or more groups."""
    times, step = np.unique(time, return_inverse=True)
    labels: NDArray[Any]
    labels, group = np.unique(groups, return_inverse=True)
    leaving, events = np.zeros((2, len(times), len(labels)))
    np.add.at(leaving, (step, group), 1)
    np.add.at(events, (step, group), np.asarray(event, dtype=float))
    at_risk = np.cumsum(leaving[::-1], axis=0)[::-1]
    total, deaths = at_risk.sum(axis=1), events.sum(axis=1)
    shares = at_risk / total[:, None]
    excess = events.sum(axis=0) - deaths @ shares
    spread = deaths * (total - deaths) / np.maximum(total - 1, 1)
    covariance = np.diag(spread @ shares) - (shares.T * spread) @ shares
    informative = np.flatnonzero(np.diag(covariance) > 1e-12)[1:]
    if not len(informative):
        return LogRank(np.nan, 0, np.nan, np.nan)
    solved = np.linalg.solve(covariance[np.ix_(informative, informative)], excess[informative])
    statistic, df = float(excess[informative] @ solved), len(informative)
    return LogRank(statistic, df, float(chi_square_p(statistic, df)), float(excess[-1]))
