"""Turn stacks of planar outlines into voxels."""

import numpy as np

from oncostrat.errors import BadSample
from oncostrat.imaging.grid import Flags, Floats, Grid, Volume, box_between, limits
from oncostrat.imaging.limits import check_lesion_size

_SAME_PLANE_MM = 0.05
_THICKEST_PLANE_MM = 10.5


def rasterise(structures: list[list[Floats]], scan: Grid) -> Volume:
    """The union of structures. A voxel is in one if an odd number of outlines surround its centre.

    Each plane of outlines is as thick as the usual gap between planes, so a contour that was drawn
    on one scan also fills the slices of another.
    """
    outlines = [outline for structure in structures for outline in structure]
    lattice = _parallel_grid(outlines, scan)
    indexed = [[lattice.to_indices(outline) for outline in structure] for structure in structures]
    same = _SAME_PLANE_MM / lattice.steps[0]
    stacks = [_planes(structure, same) for structure in indexed]
    gaps = np.concatenate([np.diff(list(stack)) for stack in stacks]) * lattice.steps[0]
    gaps = gaps[gaps <= _THICKEST_PLANE_MM]
    gap = (np.quantile(gaps, 0.5, method="lower") if len(gaps) else scan.steps[0]) / lattice.steps[
        0
    ]
    points = np.concatenate([outline for structure in indexed for outline in structure])
    reach = np.array([gap / 2, 0, 0])
    box = box_between(np.floor(points.min(0) - reach), np.ceil(points.max(0) + reach) + 1)
    grid, low = lattice.part(box), limits(box)[0]
    check_lesion_size(grid.shape)
    flags = np.zeros(grid.shape, bool)
    for stack in stacks:
        heights = np.array(list(stack)) - low[0]
        for (start, stop), plane in zip(_slabs(heights, gap), stack.values(), strict=True):
            if start < stop:
                flags[start:stop] |= _fill([o[:, 1:] - low[1:] for o in plane], grid.shape[1:])
    return Volume(flags, grid)


def _parallel_grid(outlines: list[Floats], scan: Grid) -> Grid:
    """The scan's grid if the outlines lie along its slices; else a finer one along the outlines."""
    if all(np.ptp(scan.to_indices(outline)[:, 0]) < 0.2 for outline in outlines):
        return scan
    centred = np.concatenate([outline - outline.mean(axis=0) for outline in outlines])
    normal = np.linalg.eigh(centred.T @ centred)[1][:, 0]
    if np.abs(centred @ normal).max() > 0.5:
        raise BadSample(
            "The structure's outlines do not lie in parallel planes.",
            "Export it as DICOM SEG or as a NIfTI label image.",
        )
    across = np.cross(scan.axes[np.abs(scan.axes @ normal).argmin()], normal)
    across /= np.linalg.norm(across)
    direction = np.array([across, np.cross(normal, across), normal]).T
    return Grid((1, 1, 1), (min(scan.spacing) / 3,) * 3, scan.origin, tuple(direction.ravel()))


def _planes(outlines: list[Floats], same: float) -> dict[float, list[Floats]]:
    """Outlines by their plane's height, from the lowest up."""
    planes: dict[float, list[Floats]] = {}
    current = -np.inf
    for outline in sorted(outlines, key=lambda points: points[:, 0].mean()):
        if (height := outline[:, 0].mean()) - current > same:
            current = height
        planes.setdefault(current, []).append(outline)
    return planes


def _slabs(heights: Floats, gap: float) -> list[tuple[int, int]]:
    """The slices that each plane fills. Neighbours meet halfway; a wider gap stays empty."""
    lower, upper = heights - gap / 2, heights + gap / 2
    meet = np.diff(heights) < 1.5 * gap
    lower[1:][meet] = upper[:-1][meet] = ((heights[1:] + heights[:-1]) / 2)[meet]
    return [(int(a), int(b)) for a, b in np.ceil(np.array([lower, upper]).T - 1e-6)]


def _fill(outlines: list[Floats], shape: tuple[int, ...]) -> Flags:
    """Along each row, the inside begins and ends wherever an edge crosses it."""
    y0, x0 = np.concatenate(outlines).T
    y1, x1 = np.concatenate([np.roll(outline, -1, axis=0) for outline in outlines]).T
    rows = np.arange(shape[0])[:, None]
    row, edge = np.nonzero((y0 <= rows) != (y1 <= rows))
    crossing = x0[edge] + (row - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    toggles = np.zeros((shape[0], shape[1] + 1), int)
    np.add.at(toggles, (row, np.ceil(crossing).astype(int)), 1)
    return np.asarray(toggles.cumsum(axis=1)[:, :-1] % 2 == 1)
