"""What a recipe is given. Features and outcomes are apart, so that a step can be denied one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from oncostrat.scores.harmonise import Harmonisation
from oncostrat.stats.arrays import Flags, Floats, Indices, Labels
from oncostrat.stats.risk_sets import RiskSets, risk_sets


@dataclass(frozen=True)
class Catalogue:
    """One entry per feature."""

    sources: Labels
    names: Labels
    direction: Floats
    """The sign that a feature's log hazard ratio must have, or 0 for either."""

    @cached_property
    def ids(self) -> list[str]:
        return [f"{s}:{n}" for s, n in zip(self.sources.tolist(), self.names.tolist(), strict=True)]

    @cached_property
    def position(self) -> dict[str, int]:
        return {feature: column for column, feature in enumerate(self.ids)}


@dataclass(frozen=True)
class Replicates:
    """The features of other contours, for some of the patients."""

    rows: Indices
    values: Floats
    """Those patients × contours × all features, with NaN for the features of other sources."""


@dataclass(frozen=True)
class Features:
    values: Floats
    """Patients × features, NaN where not measured."""
    catalogue: Catalogue
    centres: Labels | None = None
    replicates: Mapping[str, Replicates] = field(default_factory=dict)
    """By source."""
    pooled: Harmonisation | None = None
    """Set only for the papers' pooled ComBat, which has seen every patient's features."""

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Indices) -> "Features":
        """Some patients, each once. Nothing of the others is left, not even their replicates."""
        new_row = np.full(len(self), -1)
        new_row[rows] = np.arange(len(rows))
        replicates = {}
        for source, own in self.replicates.items():
            kept = new_row[own.rows] >= 0
            replicates[source] = Replicates(new_row[own.rows][kept], own.values[kept])
        centres = None if self.centres is None else self.centres[rows]
        return replace(self, values=self.values[rows], centres=centres, replicates=replicates)

    def only(self, columns: Indices, direction: Floats) -> "Features":
        """Some features, each with the direction of effect that is required of it."""
        catalogue = Catalogue(
            self.catalogue.sources[columns], self.catalogue.names[columns], direction
        )
        replicates = {
            source: Replicates(own.rows, own.values[:, :, columns])
            for source, own in self.replicates.items()
        }
        return Features(self.values[:, columns], catalogue, self.centres, replicates)


@dataclass(frozen=True)
class Outcomes:
    time: Floats
    event: Flags
    treatment: Floats
    """1 experimental, 0 control. Known for every patient only when the score is predictive."""

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def sets(self) -> RiskSets:
        return risk_sets(self.time, self.event)

    @property
    def events(self) -> int:
        return int(np.count_nonzero(self.event))

    def take(self, rows: Indices) -> "Outcomes":
        return Outcomes(self.time[rows], self.event[rows], self.treatment[rows])

    def usable_folds(self, wanted: int) -> int:
        """No more folds than leave two events in each."""
        return max(2, min(wanted, self.events // 2))
