"""Whole runs of the imaging arm."""

import json
import os
import re
import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from scipy.ndimage import gaussian_filter

from oncostrat.imaging.grid import Grid, Volume
from oncostrat.imaging.parameters import pyradiomics_parameters
from oncostrat.study.imaging import CtExtraction
from tests.imaging.support import (
    IDENTITY,
    SPACE,
    assert_same_features,
    ball,
    pet_slices,
    plain_pyradiomics,
    rectangle,
    result,
    save,
    slices_of,
    textured,
    unpack,
    write_series,
    write_sheet,
    write_structures,
)
from tests.support import oncostrat, write_study

CT = textured((20, 40, 40), (1.5, 1.5, 3.0))
LESION = ball(CT.grid, (10, 20, 20), 12)
PET_GRID = Grid((20, 20, 20), (3.0, 3.0, 3.0), (0.75, 0.75, 0.0))
PET = Volume(gaussian_filter(1 + 7.0 * ball(PET_GRID, (10, 10, 10), 12).voxels, 0.7), PET_GRID)
PET_PARAMETERS = {
    "setting": {"binWidth": 0.5},
    "imageType": {"Original": {}, "LoG": {"sigma": [3.0]}},
}
ODD_FOLDER = "-dicom {a} 'é' $(x)"
FAILURES = {
    "tiny": "too small: 1 voxels",
    "label": "no structure or label '4'. Present: 1",
    "undefined": "NaN",
    "becquerel": "may be in Bq/mL",
    "unweighed": "Weight is missing",
}


def test_lung1_001_gives_pyradiomics_1037_values_from_dicom_and_from_nifti(data, tmp_path):
    source = data / "imaging/lung1_001"
    series = unpack(source / "ct.tar.xz", tmp_path) / "ct"
    image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(series)))
    sitk.WriteImage(image, tmp_path / "ct.nii")
    rows = [
        {"patient": "dicom", "image": "ct", "mask": source / "rtstruct.dcm", "roi": "GTV-1"},
        {"patient": "nifti", "image": "ct.nii", "mask": source / "GTV-1.nii.gz"},
    ]
    sheet = write_sheet(tmp_path / "scans.tsv", [row | {"modality": "CT"} for row in rows])
    settings = {"bin_width": 25, "spacing": None, "log_sigmas": [2, 3]}
    config = {"imaging": {"scans": sheet, "CT": settings, "randomise": {"share": 0}}}
    oncostrat("run", write_study(tmp_path, config), "--cores", 1)
    expected = json.loads((source / "expected_features.json").read_text())
    features = result(tmp_path, "features/imaging.tsv", "patient")
    assert features.shape == (2, 1037)
    for _, found in features.iterrows():
        assert_same_features(found.to_dict(), {f"CT_{name}": v for name, v in expected.items()})
    assert result(tmp_path, "imaging/lesions.tsv", "patient")["voxels"].tolist() == [54_639] * 2


def write_inputs(folder):
    write_series(slices_of(CT), folder / ODD_FOLDER / "deep")
    write_series(pet_slices(PET, Units="GML"), folder / "pet")
    write_series(pet_slices(PET, PatientWeight=None), folder / "unweighed")
    outlines = [rectangle(CT.grid, z, (12, 26), (14, 28)) for z in range(7, 13)]
    write_structures({"GTV": outlines}, folder / "rs.dcm")
    volumes = {
        "ct": CT,
        "mask": LESION,
        "small": ball(CT.grid, (10, 20, 20), 8),
        "tiny": ball(CT.grid, (10, 20, 20), 1),
        "nan": Volume(np.where(LESION.voxels, np.nan, 1.0), CT.grid),
        "becquerel": Volume(PET.voxels * 4000, PET_GRID),
    }
    for name, volume in volumes.items():
        save(volume, folder / f"{name}.nii.gz")
    for name in ("ct", "mask"):
        flipped = Volume.of(sitk.DICOMOrient(volumes[name].image(), "RAS"))
        save(flipped, folder / f"flipped_{name}.nrrd")
    (folder / "pet.yaml").write_text(json.dumps(PET_PARAMETERS))


def rows():
    ct = {"modality": "CT", "image": "ct.nii.gz", "mask": "mask.nii.gz"}
    pet = {"modality": "PET", "image": "pet"}
    return [
        ct | {"patient": "007", "image": ODD_FOLDER, "mask": "rs.dcm", "roi": "GTV"},
        pet | {"patient": "007", "mask": "rs.dcm", "roi": "GTV"},
        pet | {"patient": "seeded", "seed": "30 30 30", "threshold": "50%"},
        ct | {"patient": "seeded", "mask": "PET"},
        ct | {"patient": "two", "lesion": "node", "mask": "small.nii.gz"},
        ct | {"patient": "two", "lesion": "primary", "second_mask": "small.nii.gz"},
        ct | {"patient": "flipped", "image": "flipped_ct.nrrd", "mask": "flipped_mask.nrrd"},
        ct | {"patient": "tiny", "mask": "tiny.nii.gz"},
        ct | {"patient": "label", "roi": "4"},
        ct | {"patient": "undefined", "image": "nan.nii.gz"},
        ct | pet | {"patient": "becquerel", "image": "becquerel.nii.gz"},
        ct | pet | {"patient": "unweighed", "image": "unweighed"},
    ]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imaging")
    write_inputs(folder)
    write_sheet(folder / "scans.tsv", rows())
    imaging = {
        "scans": "scans.tsv",
        "CT": {"spacing": [2, 2, 2]},
        "PET": {"parameters": "pet.yaml"},
        "randomise": {"share": 1, "contours": 1},
    }
    oncostrat("run", write_study(folder, {"imaging": imaging}), "--cores", 1)
    return folder


def ct_features(row):
    return {name.removeprefix("CT_"): value for name, value in row.items() if name[:3] == "CT_"}


def plain_ct(mask):
    parameters = pyradiomics_parameters(CtExtraction(spacing=(2, 2, 2)))
    return plain_pyradiomics(CT.image(), mask.image(), parameters)


def test_each_bad_scan_is_left_out_with_its_cause(study):
    qc = result(study, "imaging/qc.tsv", "sample")
    failed = qc[qc["status"] == "failed"].set_index("patient")
    assert len(qc) == len(rows())
    assert list(failed.index) == list(FAILURES)
    for patient, cause in FAILURES.items():
        assert cause in failed["cause"][patient]
        assert patient in (study / failed["log"][patient]).read_text()
    assert list(result(study, "features/imaging.tsv", "patient").index) == [
        "007",
        "seeded",
        "two",
        "flipped",
    ]


def test_one_structure_serves_both_ct_and_pet(study):
    lesions = result(study, "imaging/lesions.tsv", "sample")
    values = CT.voxels[7:13, 12:26, 14:28]
    expected = [values.size, values.size * 0.00675, values.min(), np.median(values), values.max()]
    assert lesions.loc["007_CT", "voxels":"max"].tolist() == pytest.approx(expected)
    assert lesions["volume_ml"]["007_PET"] == pytest.approx(lesions["volume_ml"]["007_CT"])
    assert lesions["max"]["007_PET"] == pytest.approx(PET.voxels.max(), abs=1e-3)
    assert all(
        0 < (study / "results" / path).stat().st_size < 20_000 for path in lesions["picture"]
    )


def test_a_segmented_mask_is_saved_on_each_scans_own_grid(study):
    masks = result(study, "imaging/lesions.tsv", "sample")["mask"].dropna()
    assert list(masks.index) == ["seeded_PET", "seeded_CT"]
    on_pet, on_ct = (Volume.of(sitk.ReadImage(study / "results" / path)) for path in masks)
    np.testing.assert_array_equal(on_pet.voxels, PET.voxels >= PET.voxels.max() / 2)
    assert (on_pet.grid, on_ct.grid) == (PET_GRID, CT.grid)
    assert on_ct.voxels.sum() == 4 * on_pet.voxels.sum()


def test_the_largest_lesion_gives_the_features_and_a_second_reader_the_replicate(study):
    features = result(study, "features/imaging.tsv", "patient")
    replicates = result(study, "features/imaging.replicates.tsv", ["patient", "replicate"])
    assert list(replicates.index) == [
        ("007", "1"),
        ("seeded", "1"),
        ("two", "reader2"),
        ("flipped", "1"),
    ]
    assert list(replicates.columns) == list(features.columns)
    assert_same_features(ct_features(features.loc["two"]), plain_ct(LESION))
    second = plain_ct(ball(CT.grid, (10, 20, 20), 8))
    assert_same_features(ct_features(replicates.loc["two", "reader2"]), second)


def test_the_stored_axis_order_is_immaterial(study):
    features = result(study, "features/imaging.tsv", "patient")
    assert_same_features(ct_features(features.loc["flipped"]), ct_features(features.loc["two"]))


def test_a_parameter_file_sets_the_features_and_an_absent_scan_leaves_them_empty(study):
    pet = result(study, "features/imaging.tsv", "patient").filter(regex="^PET_")
    assert pet.notna().sum(axis=1).tolist() == [14 + 2 * 93] * 2 + [0, 0]
    settings = json.loads((study / "results/features/imaging.json").read_text())["settings"]
    assert settings["PET"]["parameters"] == PET_PARAMETERS
    assert (settings["CT"]["spacing"], settings["CT"]["pad_distance"]) == ([2, 2, 2], 5)


def test_no_dicom_identifier_reaches_results_or_logs(study):
    private = [*IDENTITY.values(), "Canary", SPACE[:20]]
    for folder in ("results", "logs", "work", ".snakemake/log"):
        for path in filter(os.path.isfile, (study / folder).rglob("*")):
            assert not [word for word in private if word.encode() in path.read_bytes()], path


def test_a_replaced_slice_or_a_new_patient_reruns_that_scan_alone(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    deep = copy / ODD_FOLDER / "deep"
    folder_time = deep.stat().st_mtime_ns

    for path in deep.iterdir():
        dataset = pydicom.dcmread(path)
        if dataset.ImagePositionPatient[2] == 30:
            dataset.RescaleIntercept += 2000
            dataset.save_as(path)
            os.utime(path, (1, 1))
    assert deep.stat().st_mtime_ns == folder_time
    write_sheet(copy / "scans.tsv", [rows()[6] | {"patient": "new"}, *rows()])
    said = oncostrat("run", copy, "--cores", 1).stdout
    assert set(re.findall(r"wildcards: scan=(\S+)", said)) == {"007_CT", "new_CT"}
    assert result(copy, "imaging/lesions.tsv", "sample")["max"]["007_CT"] > 2000
