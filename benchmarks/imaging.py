"""1,037 features of small and large lesions in a whole CT and a whole PET, from NIfTI files.

Default PyRadiomics needs about 8 GB for the CT.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import SimpleITK as sitk

from benchmarks.measure import DATA, Row
from oncostrat.imaging.grid import Contour, Volume, limits
from oncostrat.imaging.parameters import pyradiomics_parameters
from oncostrat.imaging.reading import read_contour, read_scan
from oncostrat.imaging.sources import ImageSource, MaskSource
from oncostrat.study.imaging import CtExtraction, PetExtraction

WORKER = Path(__file__).with_name("_imaging_worker.py")
PEERS = {
    "default": "PyRadiomics",
    "precrop": "PyRadiomics, preCrop and no diagnostics",
    "pictologics": "pictologics, warmed up",
}
GOALS = {"own grid": {"default": 10, "precrop": 2}, "resampled": {"default": 2}}
ONE_THREAD = dict.fromkeys(
    [
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"),
        *("ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS", "PICTOLOGICS_NUM_THREADS"),
    ],
    "1",
)


def run(scratch):
    if not DATA.is_dir():
        print("imaging: skipped, as it needs the real data (ONCOSTRAT_TEST_DATA)", file=sys.stderr)
        return
    cases = list(_write_cases(scratch))
    pythons = dict.fromkeys(["oncostrat", "default", "precrop"], sys.executable)
    if python := _pictologics_python():
        pythons["pictologics"] = python
    for mode, goals in GOALS.items():
        names = ["oncostrat", *goals, *(pythons.keys() & {"pictologics"})]
        results = []
        for label, kind, image, mask in cases:
            parameters = pyradiomics_parameters(
                kind(spacing=None) if mode == "own grid" else kind()
            )
            job = [image, mask, json.dumps(parameters), scratch / "result.json"]
            results.append({name: _time(pythons[name], name, *job) for name in names})
            for peer in goals:
                yield _case_row(f"Radiomics, {mode}: {label}", results[-1], peer)
        yield from _summary(mode, results, names[1:])


def _time(python, contender, *job):
    subprocess.run([python, "-P", WORKER, contender, *job], check=True, env=os.environ | ONE_THREAD)
    return json.loads(job[-1].read_text())


def _case_row(job, result, peer):
    ours, theirs = result["oncostrat"], result[peer]
    mine, expected = (
        np.array([one["values"][name] for name in theirs["values"]]) for one in (ours, theirs)
    )
    differ = int((~np.isclose(mine, expected, rtol=1e-6, atol=0)).sum())
    if len(mine) != 1037 or (differ and peer == "default"):
        raise AssertionError(f"{job}: {differ} of {len(mine)} values differ from PyRadiomics'")
    agreement = f"preCrop changes {differ} values" if differ else "values equal to 1e-6"
    note = f"{agreement}; {ours['mb']:,.0f} MB against {theirs['mb']:,.0f}"
    return Row(job, ours["seconds"], PEERS[peer], theirs["seconds"], 1, note)


def _summary(mode, results, peers):
    def mean(contender, clock):
        return geometric_mean(result[contender][clock] for result in results)

    for peer in peers:
        note = (
            f"with start-up, {mean('oncostrat', 'whole'):.3g} s against {mean(peer, 'whole'):.3g}; "
            f"at most {max(result['oncostrat']['mb'] for result in results):,.0f} MB"
        )
        if peer == "pictologics":
            note = "it computes IBSI's features on 32 bins, so other values"
        job = f"Radiomics, {mode}: geometric mean"
        ours, theirs = mean("oncostrat", "seconds"), mean(peer, "seconds")
        yield Row(job, ours, PEERS[peer], theirs, GOALS[mode].get(peer), note)


def _write_cases(scratch):
    folder = DATA / "imaging"
    for archive in ("lung1_001/ct.tar.xz", "sts001_raw_pet.tar.xz"):
        with tarfile.open(folder / archive) as packed:
            packed.extractall(scratch, filter="data")
    pet = scratch / "sts001_raw_pet" / "FDG_PET"
    scans = [
        ("CT", CtExtraction, scratch / "ct", MaskSource(folder / "lung1_001/GTV-1.nii.gz")),
        ("PET", PetExtraction, pet / "image", MaskSource(pet / "mask", "GTV_Mass")),
    ]
    for modality, kind, series, drawn in scans:
        scan = read_scan(ImageSource(series, modality))
        large = read_contour(drawn, scan)
        stored = scan.voxels.astype(np.int16) if modality == "CT" else scan.voxels
        image = scratch / f"{modality}.nii.gz"
        sitk.WriteImage(Volume(stored, scan.grid).image(), image)
        for size, contour in (("small", _core(large, scan.grid)), ("large", large)):
            mask = scratch / f"{modality}_{size}.nii.gz"
            sitk.WriteImage(contour.volume(scan.grid).image(), mask)
            yield f"{modality}, {contour.size * scan.grid.voxel_ml:.0f} mL", kind, image, mask


def _core(contour, grid):
    """A ball of 25 mm across, in the middle of a lesion."""
    low, high = limits(contour.box)
    offsets = np.moveaxis(np.indices(contour.inside.shape), 0, -1) - (high - low) // 2
    return Contour.of(np.linalg.norm(offsets * grid.steps, axis=-1) <= 12.5, contour.box)


def _pictologics_python():
    """It needs Python 3.12 or later. Its environment is kept, since it compiles on first use."""
    home = Path(sys.prefix) / "peers" / "pictologics"
    python = home / "bin" / "python"
    base = next(filter(None, (shutil.which(f"python3.{minor}") for minor in (12, 13, 14))), None)
    if base and not python.exists():
        subprocess.run([base, "-m", "venv", home], check=False)
        subprocess.run([python, "-m", "pip", "install", "-q", "pictologics==0.9.0"], check=False)
    if any(home.glob("lib/*/site-packages/pictologics")):
        return python
    print("imaging: pictologics is left out, as it needs python3.12 or later", file=sys.stderr)
    return None
