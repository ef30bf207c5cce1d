"""Run PyRadiomics' filters on the least part of an image that gives the whole image's values."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pywt
import SimpleITK as sitk
from numpy.typing import NDArray
from radiomics import imageoperations

from oncostrat.imaging.grid import Box, Contour, Volume, grown
from oncostrat.imaging.resampling import require_finite

Settings = dict[str, Any]
Indices = NDArray[np.intp]

# ITK's recursive Gaussian forgets a voxel by exp(-1.37 distance / sigma): here by 1e-12.
# At 16 sigmas, one voxel in 10,000 still differs in its last bit, and a median can rest on it.
_SIGMAS_OF_REACH = 20


def filtered(
    scan: Volume, region: Contour, kind: str, settings: Settings, is_wanted: Callable[[str], bool]
) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each wanted image of one image type, by name, over the region's box."""
    if kind == "LoG":
        variants = [
            settings | {"sigma": [sigma]}
            for sigma in settings.get("sigma", [])
            if is_wanted(f"log-sigma-{str(sigma).replace('.', '-')}-mm-3D")
        ]
    else:
        # An image's name starts like its type's: wavelet-LHL, lbp-2D.
        variants = [settings] if is_wanted(kind[:3].lower()) else []
    for variant in variants:
        kept = _needed(scan, region.box, kind, variant)
        voxels = _take(scan.voxels, kept)
        require_finite(voxels)
        inner = tuple(
            slice(
                start := int(np.searchsorted(indices, side.start)), start + side.stop - side.start
            )
            for indices, side in zip(kept, region.box, strict=True)
        )
        mask = np.zeros(voxels.shape, bool)
        mask[inner] = region.inside
        apply = getattr(imageoperations, f"get{kind}Image")
        pair = Volume(voxels, scan.grid).image(), Volume(mask, scan.grid).image()
        for image, name, _ in apply(*pair, **variant):
            if is_wanted(name):
                yield name, sitk.GetArrayViewFromImage(image)[inner].copy()


def _needed(scan: Volume, box: Box, kind: str, settings: Settings) -> list[Indices]:
    shape = scan.grid.shape
    if kind == "Wavelet":
        levels = settings.get("start_level", 0) + settings.get("level", 1)
        reach = levels * pywt.Wavelet(settings.get("wavelet", "coif1")).dec_len // 2
        return [_periodic(side, reach, size) for side, size in zip(box, shape, strict=True)]
    margin: Any = {"Original": 0, "Gradient": 1}.get(
        kind, max(shape)
    )  # Others scale by the maximum.
    if kind == "LoG":
        margin = _SIGMAS_OF_REACH * settings["sigma"][0] / scan.grid.steps + 3
    return [np.arange(side.start, side.stop) for side in grown(box, margin, shape)]


def _periodic(side: slice, reach: int, size: int) -> Indices:
    """The wavelet transform wraps around, after lengthening an odd axis by its first voxel.

    So near an edge it needs the far edge too, and a length as odd or even as the scan's.
    """
    wanted = np.arange(side.start - reach, side.stop + reach)
    wraps = wanted[0] < 0 or wanted[-1] >= size
    kept = np.unique(wanted % size)
    if wraps and len(kept) % 2 != size % 2:
        kept = np.union1d(kept, np.setdiff1d(np.arange(size), kept)[:1])
    return kept


def _take(voxels: NDArray[Any], kept: list[Indices]) -> NDArray[Any]:
    voxels = voxels[tuple(slice(indices[0], indices[-1] + 1) for indices in kept)]
    for axis, indices in enumerate(kept):
        if len(indices) < voxels.shape[axis]:
            voxels = voxels.take(indices - indices[0], axis)
    return voxels
