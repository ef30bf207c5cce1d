"""Synthetic scans, DICOM writers and plain PyRadiomics, for the imaging tests."""

import tarfile

import numpy as np
import SimpleITK as sitk
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, RTStructureSetStorage, generate_uid
from radiomics.featureextractor import RadiomicsFeatureExtractor
from scipy.ndimage import gaussian_filter

from oncostrat.imaging.grid import Grid, Volume
from oncostrat.tables import read_result

SPACE = "1.2.826.0.1.3680043.8.498.77001"
IDENTITY = {"PatientName": "Canary^Zed", "PatientID": "MRN4471", "PatientBirthDate": "19470203"}


def unpack(archive, folder):
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return folder


def textured(shape=(20, 24, 28), spacing=(1.1, 1.3, 2.5), dtype=np.int16, seed=0, **placing):
    rng = np.random.default_rng(seed)
    voxels = 1500 * gaussian_filter(rng.normal(size=shape), 1.5) + rng.normal(40, 15, shape)
    return Volume(voxels.astype(dtype), Grid(shape, spacing, **placing))


def ball(grid, centre, radius):
    """A mask around a (z, y, x) index, with a radius in mm."""
    offsets = (np.moveaxis(np.indices(grid.shape), 0, -1) - centre) * grid.steps
    return Volume(np.linalg.norm(offsets, axis=-1) <= radius, grid)


def save(volume, path):
    sitk.WriteImage(volume.image(), path, useCompression=True)
    return path


def plain_pyradiomics(image, mask, parameters):
    found = RadiomicsFeatureExtractor(parameters, additionalInfo=False).execute(image, mask)
    return {name: float(np.real(value)) for name, value in found.items()}


def assert_same_features(found, expected):
    assert set(found) == set(expected)
    ours, theirs = np.array([[found[name], value] for name, value in expected.items()]).T
    wrong = ~np.isclose(ours, theirs, rtol=1e-6, atol=1e-12, equal_nan=True)
    assert not wrong.any(), list(
        zip(np.array(list(expected))[wrong], ours[wrong], theirs[wrong], strict=True)
    )[:5]


def item(**fields):
    dataset = Dataset()
    dataset.update(fields)
    return dataset


def dicom_object(kind, **fields):
    dataset = item(SOPClassUID=kind, SOPInstanceUID=generate_uid(), **IDENTITY)
    dataset.update({"FrameOfReferenceUID": SPACE, "StudyInstanceUID": f"{SPACE}.1", **fields})
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    return dataset


def slices_of(volume, **fields):
    """A CT series unless `fields` say otherwise. Each slice has its own intercept."""
    grid, series, slices = volume.grid, generate_uid(), []
    for index, plane in enumerate(volume.voxels):
        own = {
            "Modality": "CT",
            "SeriesInstanceUID": series,
            "SeriesNumber": 2,
            "ImagePositionPatient": grid.to_points([index, 0, 0]).round(6).tolist(),
            "ImageOrientationPatient": grid.axes[:0:-1].ravel().round(9).tolist(),
            "PixelSpacing": [grid.spacing[1], grid.spacing[0]],
            "SliceThickness": grid.spacing[2],
            "RescaleSlope": 1,
            "RescaleIntercept": -1024 - index,
        }
        dataset = dicom_object(CTImageStorage, **own | fields)
        stored = np.round((plane - dataset.RescaleIntercept) / dataset.RescaleSlope)
        dataset.set_pixel_data(stored.astype(np.uint16), "MONOCHROME2", 16)
        slices.append(dataset)
    return slices


def pet_slices(volume, tracer=None, **fields):
    """A volume in whatever `Units` say. By default 70 kg and 350 MBq of F-18, an hour before."""
    given = {
        "RadiopharmaceuticalStartTime": "100000",
        "RadionuclideTotalDose": 3.5e8,
        "RadionuclideHalfLife": 6586.2,
    }
    own = {
        "Modality": "PT",
        "Units": "BQML",
        "RescaleSlope": float(f"{volume.voxels.max() / 60000:.6g}"),
        "RescaleIntercept": 0,
        "DecayCorrection": "START",
        "CorrectedImage": ["ATTN", "DECY"],
        "PatientWeight": 70,
        "PatientSize": 1.75,
        "SeriesDate": "20240305",
        "SeriesTime": "110000",
        "AcquisitionDate": "20240305",
        "AcquisitionTime": "110000",
        "ActualFrameDuration": 300_000,
        "RadiopharmaceuticalInformationSequence": [item(**given | (tracer or {}))],
    }
    return slices_of(volume, **own | fields)


def write_series(slices, folder):
    """Named by UID, as exports are, so the order of names is not that of the slices."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{dataset.SOPInstanceUID}.dcm" for dataset in slices]
    for dataset, path in zip(slices, paths, strict=True):
        dataset.save_as(path, enforce_file_format=True)
    return paths


def rectangle(grid, z, rows, columns):
    """An outline around the voxels of the half-open ranges, in slice z."""
    (top, bottom), (left, right) = np.subtract(rows, 0.5), np.subtract(columns, 0.5)
    return grid.to_points([[z, top, left], [z, top, right], [z, bottom, right], [z, bottom, left]])


def write_structures(structures, path, series=None, **fields):
    def outline(points):
        return item(
            ContourGeometricType="CLOSED_PLANAR", ContourData=points.round(5).ravel().tolist()
        )

    numbered = list(enumerate(structures.items(), 1))
    dataset = dicom_object(
        RTStructureSetStorage,
        Modality="RTSTRUCT",
        SeriesInstanceUID=generate_uid(),
        StructureSetROISequence=[item(ROINumber=n, ROIName=name) for n, (name, _) in numbered],
        ROIContourSequence=[
            item(ReferencedROINumber=n, ContourSequence=list(map(outline, outlines)))
            for n, (_, outlines) in numbered
        ],
        **fields,
    )
    if series:
        study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=series)])
        dataset.ReferencedFrameOfReferenceSequence = [item(RTReferencedStudySequence=[study])]
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_sheet(path, rows):
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [columns, *([str(row.get(name, "")) for name in columns] for row in rows)]
    path.write_text("".join("\t".join(line) + "\n" for line in lines), encoding="utf-8")
    return path


def result(study, name, index):
    return read_result(study / "results" / name).set_index(index)
