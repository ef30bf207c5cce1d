"""A small picture of a contour on its image, in the three planes that radiologists view."""

import io

import numpy as np
import SimpleITK as sitk
from PIL import Image

from oncostrat.imaging.grid import Contour, Flags, Floats, Grid, Volume, grown
from oncostrat.study.imaging import Modality

MAX_BYTES = 20_000
_SIDE = 112
_OUTLINE = (230, 97, 0)
_CT_WINDOWS = {"lung": (-1000, 400), "soft tissue": (-160, 240)}
# Rightwards and downwards on the page, in LPS.
_VIEWS = np.array([[[1, 0, 0], [0, 1, 0]], [[1, 0, 0], [0, 0, -1]], [[0, 1, 0], [0, 0, -1]]])


def draw(scan: Volume, contour: Contour, modality: Modality) -> bytes:
    """A PNG of three planes through the lesion voxel that is nearest the lesion's centre."""
    mask = Volume(contour.inside, scan.grid.part(contour.box))
    places = np.argwhere(contour.inside)
    nearest = places[(((places - places.mean(axis=0)) * scan.grid.steps) ** 2).sum(axis=1).argmin()]
    through, corners = mask.grid.to_points(nearest), mask.grid.corners()
    width = 1.2 * np.ptp(corners, axis=0).max() + 30
    near = scan.part(grown(contour.box, width / 2 / scan.grid.steps, scan.grid.shape))
    black, white = _window(scan.voxels[contour.box], contour.inside, modality)
    shade = np.nan_to_num((near.voxels.astype(np.float32) - black) / (white - black)).clip(0, 1)
    views = [_view(through, corners.mean(axis=0), width, *view) for view in _VIEWS]
    greys = np.hstack([Volume(shade, near.grid).sampled(v, sitk.sitkLinear)[0] for v in views])
    outline = np.hstack([_outline(mask.sampled(view)[0]) for view in views])
    # With 15 greys a pixel takes 4 bits, which fits however noisy the image is.
    pictures = (_encode(greys, outline, levels) for levels in (64, 32, 15))
    return next(picture for picture in pictures if len(picture) < MAX_BYTES)


def _window(voxels: Floats, inside: Flags, modality: Modality) -> tuple[float, float]:
    """The values that are drawn black and white."""
    if modality == "PET":
        return max(float(voxels[inside].max()), 1e-6), 0
    return _CT_WINDOWS["lung" if np.nanquantile(voxels, 0.2) < -400 else "soft tissue"]


def _view(through: Floats, middle: Floats, width: float, right: Floats, down: Floats) -> Grid:
    normal, step = np.cross(right, down), width / _SIDE
    centre = np.where(normal, through, middle)
    corner = centre - (right + down) * (width - step) / 2
    direction = np.array([right, down, normal], float).T
    return Grid((1, _SIDE, _SIDE), (step,) * 3, tuple(corner), tuple(direction.ravel()))


def _outline(inside: Flags) -> Flags:
    around = np.pad(inside, 1)
    return ~inside & (around[:-2, 1:-1] | around[2:, 1:-1] | around[1:-1, :-2] | around[1:-1, 2:])


def _encode(greys: Floats, outline: Flags, levels: int) -> bytes:
    picture = Image.fromarray(
        np.where(outline, levels, np.round(greys * (levels - 1))).astype(np.uint8)
    )
    picture.putpalette(
        [*np.linspace(0, 255, levels).round().astype(int).repeat(3).tolist(), *_OUTLINE]
    )
    stream = io.BytesIO()
    picture.save(stream, "PNG")
    return stream.getvalue()
