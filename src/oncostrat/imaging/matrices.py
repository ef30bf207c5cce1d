"""Count a large lesion's texture matrices faster than PyRadiomics' C extension does.

The extension walks the neighbours of every voxel again for each matrix and each filtered image.
Here the walk is laid out once per contour. Only counting happens here: the features' formulas stay
PyRadiomics' own, and `Counts` answers to the extension's function names.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from radiomics import cMatrices

from oncostrat.imaging.grid import Flags, Floats

Integers = NDArray[np.intp]


class Neighbours:
    """Which voxels of a contour touch, in each of the 13 directions."""

    def __init__(self, inside: Flags) -> None:
        padded = np.pad(inside, 1)
        self.shape = padded.shape
        self.places = np.flatnonzero(padded)
        self.angles = cMatrices.generate_angles(
            np.array(inside.shape), np.array([1]), False, False, 0
        )
        self.offsets = self.angles @ np.array(padded.strides)
        # Per direction: the voxels line by line, and whether each is the last of its stretch.
        self.lines: list[tuple[NDArray[np.int32], Flags]] = []
        for offset in self.offsets:
            order = np.argsort(self.places % offset, kind="stable").astype(np.int32)
            self.lines.append((order, np.diff(self.places[order], append=0) != offset))
        self.count = self.summed(padded.ravel().view(np.uint8))

    @property
    def is_solid(self) -> bool:
        """PyRadiomics has special rules for a direction in which no two voxels touch."""
        return len(self.lines) == 13 and not any(last.all() for _, last in self.lines)

    def summed(self, flat: NDArray[Any]) -> NDArray[Any]:
        """Each lesion voxel's sum over its 26 neighbours."""
        block = flat
        for stride in (1, self.shape[2], self.shape[1] * self.shape[2]):
            wider = block.copy()
            wider[stride:] += block[:-stride]
            wider[:-stride] += block[stride:]
            block = wider
        return np.asarray((block - flat)[self.places])


class Counts:
    """The matrices of one image, from the grey level (1 and up) of each lesion voxel."""

    def __init__(self, neighbours: Neighbours, levels: Integers) -> None:
        self._neighbours = neighbours
        self._levels = levels
        self._top = int(levels.max())
        self._flat = np.zeros(np.prod(neighbours.shape), np.uint16)
        self._flat[neighbours.places] = levels

    @cached_property
    def _along_lines(self) -> list[tuple[NDArray[np.int32], Flags]]:
        levels = self._levels.astype(np.int32)
        return [(levels.take(order), last) for order, last in self._neighbours.lines]

    def _table(self, levels: NDArray[Any], columns: NDArray[Any], width: int) -> Integers:
        cells = np.bincount(levels * width + columns, minlength=(self._top + 1) * width)
        return cells.reshape(-1, width)[1:]

    def calculate_glcm(self, *_: object) -> tuple[Floats, Integers]:
        tables = [
            self._table(levels[:-1], levels[1:] * ~last[:-1], self._top + 1)[:, 1:]
            for levels, last in self._along_lines
        ]
        return np.stack(tables, axis=-1, dtype=float)[None], self._neighbours.angles

    def calculate_glrlm(self, *_: object) -> tuple[Floats, Integers]:
        tables = []
        for levels, last in self._along_lines:
            stops = last.copy()
            stops[:-1] |= levels[1:] != levels[:-1]
            ends = np.flatnonzero(stops)
            lengths = np.diff(ends, prepend=-1)
            tables.append(
                self._table(levels.take(ends), lengths, max(self._neighbours.shape))[:, 1:]
            )
        return np.stack(tables, axis=-1, dtype=float)[None], self._neighbours.angles

    def calculate_gldm(self, *_: object) -> Floats:
        flat = self._flat
        alike = np.zeros(len(flat), np.uint8)
        for offset in self._neighbours.offsets:
            same = (flat[offset:] == flat[:-offset]).view(np.uint8)
            alike[offset:] += same
            alike[:-offset] += same
        return self._table(self._levels, alike[self._neighbours.places], 27).astype(float)[None]

    def calculate_ngtdm(self, *_: object) -> Floats:
        count = self._neighbours.count
        mean = self._neighbours.summed(self._flat) / np.maximum(count, 1)
        difference = np.abs(self._levels - mean) * (count > 0)
        columns = [np.bincount(self._levels), np.bincount(self._levels, difference)]
        return np.column_stack([*columns, np.arange(self._top + 1)])[None, 1:]

    def zones(self) -> tuple[Floats, Floats]:
        """The size zone matrix with no empty row or column, and the size in each column."""
        from skimage.measure import label

        zone = label(self._flat.reshape(self._neighbours.shape), connectivity=3).ravel()
        zone = zone[self._neighbours.places] - 1
        sizes, column = np.unique(np.bincount(zone), return_inverse=True)
        level = np.empty(len(column), np.intp)
        level[zone] = self._levels
        table = self._table(level, column, len(sizes))
        return table[table.any(axis=1)].astype(float)[None], sizes.astype(float)
