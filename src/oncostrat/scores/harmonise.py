"""ComBat as part of a recipe: per source, on continuous features, and never with outcomes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from oncostrat.stats.arrays import Flags, Floats, Labels
from oncostrat.stats.combat import Adjustment, fit_combat, map_batch

_MOST_LEVELS = 10


@dataclass(frozen=True)
class Harmonisation:
    """Arrays have one entry per feature. `mean` and `sd` are NaN for one that is left alone."""

    mean: Floats
    sd: Floats
    centres: Mapping[str, Adjustment]
    small_centres: list[str]
    """Centres that had too few training patients for an estimate. They are left as they are."""

    def apply(self, values: Floats, centres: Labels) -> Floats:
        """Harmonise patients × features. Patients of any other centre are left as they are."""
        result = values.copy()
        for name, adjustment in self.centres.items():
            rows = centres == name
            result[rows] = adjustment(values[rows])
        return result

    def with_new_centres(
        self, values: Floats, centres: Labels, sources: Labels, least: int
    ) -> "Harmonisation":
        """Also map each unknown centre that has `least` patients here onto the reference."""
        known = dict(self.centres)
        for name in set(_large_centres(centres, least)) - set(known):
            own = _filled(values[centres == name])
            known[name] = whole = _identity(len(self.mean))
            for block in _blocks(sources, ~np.isnan(self.mean)):
                part = map_batch(own[:, block], self.mean[block], self.sd[block], robust=True)
                whole.scale[block], whole.shift[block] = part.scale, part.shift
        return replace(self, centres=known)


def fit_harmonisation(
    values: Floats, centres: Labels, sources: Labels, least: int, *, robust: bool
) -> Harmonisation | None:
    """None if no feature is continuous."""
    continuous = is_continuous(values)
    if not continuous.any():
        return None
    large = _large_centres(centres, least)
    # Without a large centre there is nothing to adjust, but new centres still need a reference.
    batches = centres if large else np.full(len(centres), "")
    names = large or [""]
    filled = np.concatenate([_filled(values[batches == name]) for name in names])
    labels = np.concatenate([batches[batches == name] for name in names])
    mean, sd = np.full((2, values.shape[1]), np.nan)
    fitted = {name: _identity(values.shape[1]) for name in large}
    for block in _blocks(sources, continuous):
        combat = fit_combat(filled if block.all() else filled[:, block], labels, robust=robust)
        mean[block], sd[block] = combat.mean, combat.sd
        for name, whole in fitted.items():
            part = combat.batches[name]
            whole.scale[block], whole.shift[block] = part.scale, part.shift
    return Harmonisation(mean, sd, fitted, sorted(set(centres.tolist()) - set(large)))


def is_continuous(values: Floats) -> Flags:
    """All but the features of a few whole numbers, such as alterations and copy-number calls."""
    span = np.fmax.reduce(values, axis=0) - np.fmin.reduce(values, axis=0)
    fractional = (np.abs(values - np.rint(values)) > 0).any(axis=0)
    return np.asarray((span > _MOST_LEVELS) | (fractional & (span > 0)))


def _large_centres(centres: Labels, least: int) -> list[str]:
    names, counts = np.unique(centres, return_counts=True)
    return [str(name) for name in names[counts >= least]]


def _blocks(sources: Labels, wanted: Flags) -> Iterator[Flags]:
    for source in set(sources[wanted].tolist()):
        yield wanted & (sources == source)


def _identity(size: int) -> Adjustment:
    return Adjustment(np.ones(size), np.zeros(size))


def _filled(values: Floats) -> Floats:
    """Stand a centre's own median in for its gaps, for the estimate only."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    # A feature that the centre never measured becomes a constant, which ComBat leaves alone.
    return np.where(missing, np.nanmedian(np.where(missing.all(axis=0), 0, values), axis=0), values)
