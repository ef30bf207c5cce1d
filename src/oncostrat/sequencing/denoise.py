"""Gene-level copy ratios from target depths, with the normals' patterns of noise removed.

A sample's log2 ratios are modelled as a level for each gene, plus a mix of noise patterns: a curve
in GC content and the normals' principal components. The patterns are fitted to the differences
between targets of one gene, and to gene levels only where these are near zero, so a real gain
cannot pull the fit.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

MIN_GENES = 5
# Targets that normals cover this far under the rest, in log2, are too shallow to use.
_SHALLOW = -4.0
_FLOOR = -5.0
_MAD_TO_SD = 1.4826
_ROUNDS = 8
_FOLDS = 10


def spread(values: Floats, axis: int | None = None) -> Floats:
    """A standard deviation that outliers do not move."""
    centred = values - np.median(values, axis=axis, keepdims=True)
    return np.asarray(_MAD_TO_SD * np.median(np.abs(centred), axis=axis))


@dataclass(frozen=True)
class Layout:
    """Facts about each target."""

    gene: NDArray[np.int64]
    """Numbered from 0, with no gaps."""
    on_x: Flags
    gc: Floats | None

    def total(self, values: Floats) -> Floats:
        """By gene."""
        return np.asarray(np.bincount(self.gene, values), dtype=np.float64)

    def mean(self, values: Floats, weights: Floats) -> Floats:
        """By gene."""
        return self.total(values * weights) / self.total(weights)

    def median(self, values: Floats) -> Floats:
        """By gene."""
        ordered = values[np.lexsort((values, self.gene))]
        sizes = np.bincount(self.gene)
        starts = np.cumsum(sizes) - sizes
        return np.asarray(ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2

    @property
    def gene_on_x(self) -> Flags:
        return np.bincount(self.gene, self.on_x) > 0


def usable_targets(normals: Floats) -> Flags:
    """`normals` has a row for each target and a column for each sample, in log2."""
    relative = np.nan_to_num(normals, nan=-np.inf) - np.nanmedian(normals, axis=0)
    return np.asarray(np.median(np.maximum(relative, 2 * _SHALLOW), axis=1) > _SHALLOW)


@dataclass(frozen=True)
class Profile:
    """One sample. Its X is as it stands against two copies, or the normals' greatest number."""

    raw: Floats
    log2: Floats
    """By gene, before and after denoising."""
    precision: Floats
    """The sum of each gene's target weights."""
    noise: float
    """The scatter of targets within genes, in log2."""
    excess: float
    """The same, in units of the normals' scatter."""


class Denoiser:
    def __init__(self, normals: Floats, layout: Layout, components: int | None = None) -> None:
        self.layout = layout
        centred = normals - np.nanmedian(normals[~layout.on_x], axis=0)
        centred = np.maximum(np.nan_to_num(centred, nan=2 * _FLOOR), 2 * _FLOOR)
        if layout.on_x.any():  # Men's X is raised to women's.
            on_x = centred[layout.on_x]
            level = np.median(on_x - np.median(on_x, axis=1, keepdims=True), axis=0)
            centred[layout.on_x] += _fewer_x(level)
        self.expected = np.median(centred, axis=1)
        ratios = np.clip(centred - self.expected[:, None], -2, 2)
        fixed = self._fixed_patterns()
        ratios -= fixed @ np.linalg.lstsq(fixed, ratios)[0]
        self.expected += ratios.mean(axis=1)
        ratios -= ratios.mean(axis=1, keepdims=True)
        scale = _moderated(ratios.std(axis=1), ratios.shape[1])
        vectors, values, _ = np.linalg.svd(ratios / scale[:, None], full_matrices=False)
        count = ratios.shape[1]
        chosen = _signal_rank(values, len(ratios)) if components is None else components
        self.components = min(chosen, count - 2)
        kept = vectors[:, : self.components] * scale[:, None]
        self.patterns = np.hstack([fixed[:, 1:], kept / np.maximum(kept.std(axis=0), 1e-9)])
        left = ratios - kept @ np.linalg.lstsq(kept / scale[:, None], ratios / scale[:, None])[0]
        freedom = count - 1 - self.components
        self.sd = _moderated(np.sqrt((left**2).sum(axis=1) / freedom), freedom)

    def _fixed_patterns(self) -> Floats:
        gc = self.layout.gc
        if gc is None or len(gc) < 20 or np.ptp(gc) < 0.05:
            return np.ones((len(self.expected), 1))
        powers = np.vander((gc - gc.mean()) / gc.std(), 4, increasing=True)
        powers[:, 1:] = (powers[:, 1:] - powers[:, 1:].mean(axis=0)) / powers[:, 1:].std(axis=0)
        return powers

    def profile(self, depths: Floats) -> Profile:
        """Targets with no value take no part, and a gene with none is NaN."""
        layout, autosomal = self.layout, ~self.layout.gene_on_x
        present = ~np.isnan(depths)
        ratios = depths - self.expected
        ratios = np.maximum(np.nan_to_num(ratios - np.nanmedian(ratios[~layout.on_x])), _FLOOR)
        base = np.where(present, self.sd**-2, 1e-9)
        raw = layout.mean(ratios, base)
        level, weights = layout.median(ratios), base
        doubt = np.full(len(level), np.inf)
        excess, centre = 1.0, 0.0
        several = present & (np.bincount(layout.gene, present) > 1)[layout.gene]
        several = several if several.any() else present
        for _ in range(_ROUNDS):
            cleaned = ratios - self._noise(ratios - centre, weights / excess**2, doubt)
            level = layout.mean(cleaned, weights)
            residuals = cleaned - level[layout.gene]
            excess = max(float(spread((residuals / self.sd)[several])), 0.3)
            weights = base / (1 + (residuals / (3 * excess * self.sd)) ** 2)
            precision = layout.total(weights)
            centre = _bulk(level[autosomal], precision[autosomal])
            # A gene far from the bulk is free to be so, and then says nothing about the noise.
            doubt = np.where(autosomal, 0.05**2 + 4 * (level - centre) ** 2, np.inf)
        absent = np.where(np.bincount(layout.gene, present) > 0, 0, np.nan)
        raw -= _bulk(raw[autosomal], precision[autosomal])
        noise = float(spread(residuals[several]))
        return Profile(raw + absent, level - centre + absent, precision, noise, excess)

    def _noise(self, ratios: Floats, weights: Floats, doubt: Floats) -> Floats:
        """Generalised least squares, where each gene's level has the variance `doubt`."""
        if not self.patterns.shape[1]:
            return np.zeros(len(ratios))
        layout = self.layout
        pooled = 1 - (1 + doubt * layout.total(weights)) ** -0.5
        columns = np.column_stack([self.patterns, ratios])
        means = np.column_stack([layout.mean(column, weights) for column in columns.T])
        columns = (columns - (means * pooled[:, None])[layout.gene]) * np.sqrt(weights)[:, None]
        design, response = columns[:, :-1], columns[:, -1]
        # A weak prior keeps a pattern that the targets cannot tell from gene levels at zero.
        normal = design.T @ design + np.eye(design.shape[1]) / 0.3**2
        return np.asarray(self.patterns @ np.linalg.solve(normal, design.T @ response))


def gene_errors(normals: Floats, layout: Layout, components: int) -> Floats:
    """How far each gene strays in normals that the model has not seen, per unit of `excess`."""
    count = normals.shape[1]
    folds = np.arange(count) % _FOLDS
    strays, expected = [], []
    for fold in np.unique(folds):
        model = Denoiser(normals[:, folds != fold], layout, components)
        for column in np.flatnonzero(folds == fold):
            profile = model.profile(normals[:, column])
            log2 = np.nan_to_num(profile.log2)
            if layout.on_x.any():
                log2[layout.gene_on_x] -= np.round(np.median(log2[layout.gene_on_x]))
            strays.append(log2 / profile.excess)
            expected.append(profile.precision**-0.5)
    observed, counting = np.sqrt(np.mean(np.square(strays), axis=0)), np.median(expected, axis=0)
    # Few normals say little about one gene, so each borrows from the panel.
    typical = counting * max(1.0, float(np.median(observed / counting)))
    return np.asarray(np.sqrt((count * observed**2 + 5 * typical**2) / (count + 5)))


def _fewer_x(level: Floats) -> Floats:
    """1 for samples with one X, where others have two."""
    ordered = np.sort(level)
    gaps = np.diff(ordered)
    if not len(gaps) or gaps.max() < 0.4:
        return np.zeros(len(level))
    return np.asarray(level <= ordered[gaps.argmax()], dtype=np.float64)


def _moderated(sd: Floats, freedom: int) -> Floats:
    """Standard deviations from few samples, drawn towards the panel's."""
    typical = max(float(np.median(sd)), 0.01)
    return np.asarray(np.sqrt((freedom * sd**2 + 4 * typical**2) / (freedom + 4)))


def _signal_rank(values: Floats, rows: int) -> int:
    """Singular values above the noise (Gavish and Donoho 2014, with the noise level unknown)."""
    shape = min(rows, len(values)) / max(rows, len(values))
    factor = 0.56 * shape**3 - 0.95 * shape**2 + 1.82 * shape + 1.43
    return int((values > factor * np.median(values)).sum())


def _bulk(levels: Floats, precision: Floats) -> float:
    """The level that most genes share. A gene's vote is capped, so that large ones do not rule."""
    votes = np.minimum(precision, np.quantile(precision, 0.9))
    order = np.argsort(levels)
    total = np.cumsum(votes[order])
    centre = float(levels[order][np.searchsorted(total, total[-1] / 2)])
    for _ in range(5):
        near = votes * np.exp(-0.5 * ((levels - centre) / 0.15) ** 2)
        centre = float(near @ levels / near.sum())
    return centre
