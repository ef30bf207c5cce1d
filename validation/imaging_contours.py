"""Segmentation and contour randomisation against the 33 sarcoma PETs' own masks.

python -m validation.imaging_contours
"""

from itertools import islice

import numpy as np
from skimage.filters import threshold_otsu

from oncostrat.errors import BadSample
from oncostrat.imaging.grid import Contour, grown, limits
from oncostrat.imaging.measure_scan import dice
from oncostrat.imaging.randomise import randomised
from oncostrat.imaging.reading import read_contour, read_scan
from oncostrat.imaging.segmentation import segment
from oncostrat.imaging.sources import ImageSource, MaskSource
from oncostrat.study.imaging import parse_threshold
from tests.support import DATA

DRAWS = 10


def sarcomas():
    """By patient number. The adaptive method's constants were chosen on every other one."""
    for folder in sorted(DATA.glob("imaging/sts_pet*/STS_*"), key=lambda path: path.name):
        pet = read_scan(ImageSource(folder / "PET_image.nii.gz", "PET"))
        yield pet, read_contour(MaskSource(folder / "PET_mask.nii.gz"), pet)


def random_box(pet, truth, rng):
    """Two corners, with each side 5 to 25 mm outside the lesion."""
    low, high = limits(truth.box)
    before, after = rng.uniform(5, 25, (2, 3)) / pet.grid.steps
    return pet.grid.to_points([low - 0.5 - before, high - 0.5 + after])


def agreement(pet, truth, points, threshold="adaptive"):
    """Dice, with a refusal counted as 0."""
    try:
        return dice(segment(pet, points, parse_threshold(threshold)), truth)
    except BadSample:
        return 0.0


def plain_otsu(pet, truth, corners):
    box = grown(pet.grid.around(corners), 0, pet.grid.shape)
    return dice(Contour.of(pet.voxels[box] > threshold_otsu(pet.voxels[box]), box), truth)


def hottest_point(pet, truth):
    values = np.where(truth.inside, pet.voxels[truth.box], 0)
    return pet.grid.to_points(
        [limits(truth.box)[0] + np.unravel_index(values.argmax(), values.shape)]
    )


def report(name, scores):
    """`scores` has a row per draw and a column per patient."""
    scores = np.atleast_2d(scores)
    medians = np.median(scores, axis=1)
    print(
        f"{name}: median {np.median(scores):.3f} "
        f"(by draw {medians.min():.3f} to {medians.max():.3f}; "
        f"patients not tuned on {np.median(scores[:, 1::2]):.3f}); "
        f"{(np.median(scores, axis=0) < 0.5).sum()} patients under 0.5"
    )


def main():
    cases = list(sarcomas())
    rng = np.random.default_rng(2024)
    draws = [[(*case, random_box(*case, rng)) for case in cases] for _ in range(DRAWS)]
    for threshold in ("adaptive", "SUV 2.5", "41%"):
        report(f"box, {threshold}", [[agreement(*c, threshold) for c in draw] for draw in draws])
    report("box, Otsu alone", [[plain_otsu(*case) for case in draw] for draw in draws])
    for threshold in ("adaptive", "SUV 2.5", "41%"):
        report(f"seed, {threshold}", [agreement(*c, hottest_point(*c), threshold) for c in cases])
    others = [[dice(c, t) for c in islice(randomised(pet, t, 1), DRAWS)] for pet, t in cases]
    report("randomised contours", np.transpose(others))


if __name__ == "__main__":
    main()
