"""All 1,037 values against plain PyRadiomics on the whole scan, for every sarcoma scan.

python -m validation.imaging_parity
"""

import logging
import sys

import numpy as np

from oncostrat.imaging.features import Extractor
from oncostrat.imaging.grid import Contour, Volume, box_between, limits
from oncostrat.imaging.parameters import pyradiomics_parameters
from oncostrat.imaging.reading import read_contour, read_scan
from oncostrat.imaging.sources import ImageSource, MaskSource
from oncostrat.study.imaging import CtExtraction, PetExtraction
from tests.imaging.support import plain_pyradiomics
from tests.support import DATA

TOLERANCE = 1e-6


def cases():
    """Each scan as it is. For the PET/CTs, also cut so that the lesion touches three edges."""
    for path in sorted(DATA.glob("imaging/sts_pet*/STS_*/*_image.nii.gz")):
        modality = path.name.split("_")[0]
        mask = path.with_name(f"{modality}_mask.nii.gz")
        scan = read_scan(ImageSource(path, modality))
        contour = read_contour(MaskSource(mask), scan)
        name = f"{path.parent.name} {modality}"
        yield name, modality, scan, contour, (str(path), str(mask))
        if path.parent.parent.name == "sts_petct":
            low, high = limits(contour.box)
            box = box_between(
                [low[0] + 1, 0, low[2]], [scan.grid.shape[0], high[1], scan.grid.shape[2]]
            )
            cut, flags = scan.part(box), contour.volume(scan.grid).part(box)
            if modality == "CT":
                cut = Volume(cut.voxels.astype(np.int16), cut.grid)
            images = cut.image(), flags.image()
            yield f"{name} at the edge", modality, cut, Contour.of(flags.voxels), images


def main():
    logging.getLogger("radiomics").setLevel(logging.ERROR)
    worst, count = 0.0, 0
    for name, modality, scan, contour, files in cases():
        for settings in ({}, {"spacing": None}):
            kind = CtExtraction if modality == "CT" else PetExtraction
            parameters = pyradiomics_parameters(kind(**settings))
            [found] = Extractor(parameters).extract(scan, [contour])
            expected = plain_pyradiomics(*files, parameters)
            assert len(found) == len(expected) == 1037
            errors = [abs(found[k] - value) / (abs(value) or 1) for k, value in expected.items()]
            grid = "own grid" if settings else "resampled"
            print(
                f"{name}, {grid}: {np.max(errors):.1e} ({list(expected)[np.argmax(errors)]})",
                flush=True,
            )
            worst, count = np.max([worst, *errors]), count + 1
    print(f"{count} extractions; the largest relative difference is {worst:.1e}")
    return 0 if worst <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
