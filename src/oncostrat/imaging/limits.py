"""The largest inputs that are accepted. Each is tested before the memory is taken."""

import math
from collections.abc import Iterable

from oncostrat.errors import BadSample

MAX_VOXELS = 2**30
MAX_BYTES = 4 * 2**30
MAX_FILES = 50_000
MAX_LESION_VOXELS = 2**26
MAX_GREY_LEVELS = 1_500
MAX_SUV = 500


def check_image_size(shape: Iterable[int], bytes_per_voxel: int) -> None:
    voxels = math.prod(map(int, shape))
    if voxels > MAX_VOXELS or voxels * bytes_per_voxel > MAX_BYTES:
        raise BadSample(
            f"An image of {voxels:,} voxels and {voxels * bytes_per_voxel:,} bytes is over the "
            f"limit of {MAX_VOXELS:,} voxels and {MAX_BYTES >> 30} GiB unpacked.",
            "Crop it to the region around the lesion.",
        )


def check_lesion_size(shape: Iterable[int]) -> None:
    voxels = math.prod(map(int, shape))
    if voxels > MAX_LESION_VOXELS:
        raise BadSample(
            f"The lesion's box has {voxels:,} voxels, over the limit of {MAX_LESION_VOXELS:,}.",
            "Check that the mask marks the lesion alone, and that `spacing` is in millimetres.",
        )
