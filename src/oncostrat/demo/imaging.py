"""Small PET scans whose lesions are as patchy as the patient's planted `heterogeneity`."""

from pathlib import Path

import numpy as np
import pandas as pd
import SimpleITK as sitk
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import (
    ExplicitVRLittleEndian,
    PositronEmissionTomographyImageStorage,
    RTStructureSetStorage,
    generate_uid,
)
from scipy.ndimage import gaussian_filter

from oncostrat.imaging.grid import Floats, Grid, Volume
from oncostrat.tables import write_table

SCANNED = {"training": 36, "validation": 12}
# The southern scanner reads high, as a miscalibrated one does.
GAIN = {"north": 1.0, "south": 1.3}
GRID = Grid((26, 26, 26), (4.0, 4.0, 4.0), (-50.0, -50.0, -50.0))

_KILOGRAMS, _DOSE_BQ, _HALF_LIFE_S, _DELAY_S = 70, 3.5e8, 6586.2, 3600


def write(folder: Path, cohort: pd.DataFrame, seed: int) -> None:
    """The first patient comes as DICOM, the second with a box and no mask, the rest as NIfTI."""
    # So few patients show the signal only if they differ clearly in it.
    distinct = cohort[cohort["heterogeneity"].abs() > 1]
    scanned = pd.concat(
        [distinct[distinct["cohort"] == name].head(n) for name, n in SCANNED.items()]
    )
    rows, truth = [], []
    for number, patient in enumerate(scanned.to_dict("records")):
        name = patient["patient"]
        rng = np.random.default_rng([seed, number, 5])
        radii = rng.uniform(19, 25) * rng.uniform(0.92, 1.08, 3)
        points = GRID.to_points(np.moveaxis(np.indices(GRID.shape), 0, -1))
        inside = ((points / radii) ** 2).sum(axis=-1) < 1
        suv = GAIN[patient["centre"]] * _uptake(rng, inside, patient["heterogeneity"])
        row = {"patient": name, "modality": "PET", "image": folder / f"{name}.nii.gz"}
        if number == 0:
            row |= {"image": folder / name, "mask": folder / f"{name}.dcm", "roi": "GTV"}
            _write_series(suv, row["image"])
            _write_structure(radii, row["mask"])
        else:
            sitk.WriteImage(Volume(suv.astype(np.float32), GRID).image(), row["image"])
            if number == 1:
                row["box"] = " ".join(f"{side:.0f}" for side in [*(radii + 10), *(-radii - 10)])
            else:
                row["mask"] = folder / f"{name}_mask.nii.gz"
                sitk.WriteImage(Volume(inside, GRID).image(), row["mask"])
        rows.append(row)
        truth.append({"patient": name, "voxels": inside.sum(), "max": suv[inside].max()})
    write_table(pd.DataFrame(rows), folder / "scans.tsv")
    write_table(pd.DataFrame(truth), folder / "truth.tsv")


def _uptake(
    rng: np.random.Generator, inside: np.typing.NDArray[np.bool_], heterogeneity: float
) -> Floats:
    patches = gaussian_filter(rng.normal(size=GRID.shape), 0.7)
    patches = (patches - patches[inside].mean()) / patches[inside].std()
    spread = np.clip(0.3 + 0.09 * heterogeneity, 0.04, None)
    lesion = rng.normal(8, 0.2) * (1 + spread * patches).clip(0.15)
    noise = rng.normal(0, 0.08, GRID.shape)
    return np.asarray((np.where(inside, lesion, 1) + noise).clip(0))


def _dataset(kind: str, instance: str, **fields: object) -> Dataset:
    [dataset] = _item(
        SOPClassUID=kind,
        SOPInstanceUID=_uid(instance),
        PatientID="SYNTHETIC",
        StudyInstanceUID=_uid("study"),
        SeriesInstanceUID=_uid(kind),
        FrameOfReferenceUID=_uid("space"),
        **fields,
    )
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    return dataset


def _item(**fields: object) -> list[Dataset]:
    item = Dataset()
    for keyword, value in fields.items():
        setattr(item, keyword, value)
    return [item]


def _uid(name: str) -> str:
    return generate_uid(entropy_srcs=["oncostrat demo", name])


def _write_series(suv: Floats, folder: Path) -> None:
    folder.mkdir()
    activity = suv * _DOSE_BQ * 0.5 ** (_DELAY_S / _HALF_LIFE_S) / (1000 * _KILOGRAMS)
    for index, plane in enumerate(activity):
        slope = round(plane.max() / 30_000, 6)
        image = _dataset(
            PositronEmissionTomographyImageStorage,
            f"slice {index}",
            Modality="PT",
            ImagePositionPatient=GRID.to_points([index, 0, 0]).tolist(),
            ImageOrientationPatient=list(GRID.direction[:6]),
            PixelSpacing=list(GRID.spacing[:2]),
            RescaleSlope=slope,
            RescaleIntercept=0,
            Units="BQML",
            DecayCorrection="START",
            CorrectedImage=["ATTN", "DECY"],
            PatientWeight=_KILOGRAMS,
            SeriesTime="110000",
            AcquisitionTime="110000",
            RadiopharmaceuticalInformationSequence=_item(
                RadiopharmaceuticalStartTime="100000",
                RadionuclideTotalDose=_DOSE_BQ,
                RadionuclideHalfLife=_HALF_LIFE_S,
            ),
        )
        stored = np.round(plane / slope).astype(np.uint16)
        image.set_pixel_data(stored, "MONOCHROME2", 16, generate_instance_uid=False)
        image.save_as(folder / f"{index:03d}.dcm", enforce_file_format=True)


def _write_structure(radii: Floats, path: Path) -> None:
    turn = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    outlines = []
    for z in GRID.origin[2] + GRID.spacing[2] * np.arange(GRID.shape[0]):
        if abs(z) < radii[2]:
            x, y = radii[:2] * np.sqrt(1 - (z / radii[2]) ** 2)
            points = np.column_stack([x * np.cos(turn), y * np.sin(turn), np.full_like(turn, z)])
            data = points.round(4).ravel().tolist()
            outlines += _item(ContourGeometricType="CLOSED_PLANAR", ContourData=data)
    _dataset(
        RTStructureSetStorage,
        "structures",
        Modality="RTSTRUCT",
        StructureSetROISequence=_item(ROINumber=1, ROIName="GTV"),
        ROIContourSequence=_item(ReferencedROINumber=1, ContourSequence=outlines),
    ).save_as(path, enforce_file_format=True)
