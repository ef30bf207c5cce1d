"""The compiled coordinate descent of the LASSO Cox path. `lasso.py` is its interface."""

import math

import numpy as np

from oncostrat.stats.arrays import Floats, Indices
from oncostrat.stats.compiled import kernel
from oncostrat.stats.cox_kernel import EVENTS, EXPECTED, WORK_ROWS, log_likelihood

_MAX_SWEEPS = 5000


@kernel("f8(f8[:, ::1], f8[::1], f8[::1], f8[::1], f8[:, ::1], f8, b1)")
def _sweep(
    x: Floats,
    beta: Floats,
    eta: Floats,
    residual: Floats,
    work: Floats,
    threshold: float,
    everything: bool,
) -> float:
    """Update each coefficient on a quadratic model of the likelihood. Returns the largest gain."""
    n, largest, events = x.shape[1], 0.0, 0.0
    for i in range(n):
        events += work[EXPECTED, i]
    for j in range(len(beta)):
        if beta[j] == 0 and not everything:
            continue
        slope, level, curvature = 0.0, 0.0, 0.0
        for i in range(n):
            slope += x[j, i] * residual[i]
            level += work[EXPECTED, i] * x[j, i]
            curvature += work[EXPECTED, i] * x[j, i] * x[j, i]
        # The likelihood ignores a shift of all predictors, and centring here converges faster.
        level /= events
        curvature -= events * level * level
        if curvature < 1e-12:
            continue
        pull = slope + curvature * beta[j]
        shrunk = math.copysign(abs(pull) - threshold, pull) if abs(pull) > threshold else 0.0
        change = shrunk / curvature - beta[j]
        if change != 0:
            beta[j] = shrunk / curvature
            for i in range(n):
                eta[i] += change * x[j, i]
                residual[i] -= change * (x[j, i] - level) * work[EXPECTED, i]
            gain = curvature * change * change
            largest = gain if gain > largest else largest
    return largest


@kernel(f"i8(f8[:, ::1], {EVENTS}, f8[::1], i8, f8, f8[:, ::1])")
def fit_path(
    x: Floats,
    position: Indices,
    survivors: Indices,
    at_risk: Indices,
    share: Floats,
    penalties: Floats,
    first: int,
    tolerance: float,
    path: Floats,
) -> int:
    """Fill a row of `path` for each falling penalty from `first` on. Returns where it got to."""
    size, n = x.shape
    work = np.empty((WORK_ROWS, n + 1))
    beta, eta, residual = np.empty(size), np.empty(n), np.empty(n)
    for step in range(first, len(penalties)):
        for i in range(n):
            eta[i] = 0.0
        for j in range(size):
            last = path[step - 1, j] if step else 0.0
            ahead = 2 * last - path[step - 2, j] if step > 1 else last
            beta[j] = start = ahead if ahead * last > 0 else 0.0
            for i in range(n if start != 0 else 0):
                eta[i] += start * x[j, i]
        everything, converged = True, False
        for _ in range(_MAX_SWEEPS):
            if log_likelihood(eta, position, survivors, at_risk, share, work) == -math.inf:
                break
            for i in range(n):
                residual[i] = -work[EXPECTED, i]
            for e in range(len(position)):
                residual[position[e]] += 1
            gain = _sweep(x, beta, eta, residual, work, n * penalties[step], everything)
            converged = everything and gain < tolerance * n
            if converged:
                break
            everything = gain < tolerance * n
        if not converged:
            return step
        for j in range(size):
            path[step, j] = beta[j]
    return len(penalties)


@kernel(f"void(f8[:, ::1], {EVENTS}, f8[::1])")
def log_likelihoods(
    etas: Floats,
    position: Indices,
    survivors: Indices,
    at_risk: Indices,
    share: Floats,
    results: Floats,
) -> None:
    work = np.empty((WORK_ROWS, etas.shape[1] + 1))
    for m in range(len(etas)):
        results[m] = log_likelihood(etas[m], position, survivors, at_risk, share, work)
