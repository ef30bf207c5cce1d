"""The mesh measures of a large lesion, as `radiomics.cShape` gives them.

That function compares every pair of mesh vertices to find the diameters, which takes minutes for
a large tumour. Here it is called on single cubes only, and diameters come from outer vertices.
"""

import numpy as np
from radiomics import cShape

from oncostrat.imaging.grid import Flags, Floats

_PAIRS_AT_ONCE = 2**21


def calculate_coefficients(mask: Flags, steps: Floats) -> tuple[float, float, tuple[float, ...]]:
    """Surface area, volume, the largest diameter within planes of each axis, and in 3D."""
    return *_area_and_volume(mask, steps), _diameters(mask, steps)


def _area_and_volume(mask: Flags, steps: Floats) -> tuple[float, float]:
    """Sum over the kinds of 2×2×2 cube. A cube's share of the volume is linear in its position."""
    kinds = np.zeros(tuple(size - 1 for size in mask.shape), np.uint8)
    for bit, corner in enumerate(np.ndindex(2, 2, 2)):
        window = tuple(slice(at, at + size) for at, size in zip(corner, kinds.shape, strict=True))
        kinds |= mask[window].view(np.uint8) << bit
    positions = np.nonzero((kinds != 0) & (kinds != 255))
    found = kinds[positions]
    counts = np.bincount(found)
    moved = [np.bincount(found, along) for along in positions]
    area = volume = 0.0
    for kind in np.flatnonzero(counts):
        cube = np.unpackbits(np.array([kind], np.uint8), bitorder="little").reshape(2, 2, 2) > 0
        own_area, own_volume, _ = cShape.calculate_coefficients(cube, steps)
        area += counts[kind] * own_area
        volume += counts[kind] * own_volume
        for axis in range(3):
            # The same cube one step on, behind a cube that repeats its near face.
            both, near = (
                cShape.calculate_coefficients(cube.take(layers, axis), steps)[1]
                for layers in ([0, 0, 1], [0, 0])
            )
            volume += moved[axis][kind] * (both - near - own_volume)
    return area, volume


def _diameters(mask: Flags, steps: Floats) -> tuple[float, ...]:
    # In half voxels. A vertex lies midway between a voxel inside and one outside.
    vertices = np.concatenate(
        [2 * np.argwhere(np.diff(mask, axis=a)) + np.eye(3, dtype=int)[a] for a in range(3)]
    )
    ends = np.array([_is_end_of_line(vertices, axis) for axis in range(3)])
    in_planes = []
    for axis in range(3):
        outer = vertices[np.delete(ends, axis, 0).all(axis=0)]
        outer = outer[np.argsort(outer[:, axis])]
        planes = np.split(outer * steps / 2, np.flatnonzero(np.diff(outer[:, axis])) + 1)
        widest = 0.0
        for plane in sorted(planes, key=len, reverse=True):
            widest = _widest(plane, widest)
        in_planes.append(widest)
    return *in_planes, _widest(vertices[ends.all(axis=0)] * steps / 2, max(in_planes))


def _is_end_of_line(vertices: Floats, axis: int) -> Flags:
    """A vertex between two others is never the farthest from anything."""
    across = np.delete(vertices, axis, 1)
    line = across[:, 0] * (across[:, 1].max() + 1) + across[:, 1]
    along = vertices[:, axis]
    first, last = np.full(line.max() + 1, along.max()), np.zeros(line.max() + 1, int)
    np.minimum.at(first, line, along)
    np.maximum.at(last, line, along)
    return np.asarray((along == first[line]) | (along == last[line]))


def _widest(points: Floats, so_far: float) -> float:
    """The greatest distance between two points, if it exceeds `so_far`."""
    points = points - (points.min(axis=0) + points.max(axis=0)) / 2
    radii = np.linalg.norm(points, axis=1)
    points = points[radii + radii.max() > so_far]
    squares = (points**2).sum(axis=1)
    rows = max(1, _PAIRS_AT_ONCE // max(1, len(points)))
    for start in range(0, len(points), rows):
        some = slice(start, start + rows)
        apart = squares[some, None] + squares[start:] - 2 * points[some] @ points[start:].T
        so_far = max(so_far, float(np.sqrt(max(apart.max(), 0))))
    return so_far
