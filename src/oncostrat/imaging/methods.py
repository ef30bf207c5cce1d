"""The report's account of what the imaging arm did."""

from collections import Counter
from importlib.metadata import version
from typing import Any

import pandas as pd

from oncostrat.imaging.sources import Entry
from oncostrat.study.imaging import Threshold

_UNITS = {"CT": "HU", "PET": "SUV"}
_PYRADIOMICS = (
    "van Griethuysen JJM et al. Computational radiomics system to decode the radiographic "
    "phenotype. Cancer Res 2017;77:e104-e107."
)
_RANDOMISATION = (
    "Zwanenburg A et al. Assessing robustness of radiomic features by image perturbation. "
    "Sci Rep 2019;9:614."
)


def describe(
    measured: list[Entry], quality: pd.DataFrame, features: list[str], settings: dict[str, Any]
) -> dict[str, Any]:
    text = [_scans(measured, quality)]
    for modality, own in settings.items():
        count = sum(name.startswith(f"{modality}_") for name in features)
        stored = Counter(quality.loc[quality["modality"] == modality, "orientation"].dropna())
        text.append(_extraction(modality, count, own) + _orientations(stored, own["reorient"]))
    programs = {"PyRadiomics (pyradiomics-bhklab)": version("pyradiomics-bhklab")}
    programs |= {name: version(name) for name in ("SimpleITK", "PyWavelets", "pydicom")}
    citations = [_PYRADIOMICS]
    for kind, others in quality[quality["replicates"] > 0].groupby("replicate_kind"):
        text.append(_replicates(str(kind), others))
        if kind == "randomised":
            programs["scikit-image"] = version("scikit-image")
            citations.append(_RANDOMISATION)
    return {"text": text, "programs": programs, "citations": citations}


def _scans(measured: list[Entry], quality: pd.DataFrame) -> str:
    patients = len({entry.patient for entry in measured})
    sentences = [
        f"Of {len(quality):,} scans, {len(measured):,} from {patients:,} patients were measured."
    ]
    if any(entry.modality == "PET" for entry in measured):
        sentences.append("DICOM PET was converted to body-weight SUV; other PET was taken as SUV.")
    thresholds = Counter(entry.segmented_by for entry in measured if entry.segmented_by)
    sentences += [
        f"In {count:,}, the lesion was segmented on PET at {_threshold(threshold)}, holes filled."
        for threshold, count in thresholds.items()
    ]
    if len({(entry.patient, entry.lesion) for entry in measured}) > patients:
        sentences.append("A patient with several lesions was represented by the largest.")
    return " ".join(sentences)


def _threshold(threshold: Threshold) -> str:
    return {
        "adaptive": "a threshold adapted to the lesion and its background",
        "percent": f"{threshold.level:g}% of SUVmax",
        "suv": f"SUV {threshold.level:g}",
    }[threshold.method]


def _extraction(modality: str, count: int, settings: dict[str, Any]) -> str:
    start = f"PyRadiomics computed {count:,} {modality} features"
    if "parameters" in settings:
        return f"{start} with the study's own parameter file, recorded in features/imaging.json."
    grid = "on each scan's own grid"
    if settings["spacing"]:
        size = " × ".join(f"{step:g}" for step in settings["spacing"])
        grid = f"after B-spline resampling to {size} mm (padDistance {settings['pad_distance']})"
    sigmas = " and ".join(f"{sigma:g}" for sigma in settings["log_sigmas"])
    laplacian = f", Laplacian of Gaussian at sigma {sigmas} mm" if sigmas else ""
    return (
        f"{start} {grid}, with a bin width of {settings['bin_width']:g} {_UNITS[modality]}. "
        f"The images were the original{laplacian} and eight {settings['wavelet']} wavelet bands."
    )


def _orientations(stored: Counter[str], reoriented: bool) -> str:
    if reoriented:
        return " Every scan was first turned to LPS axis order."
    if len(stored) < 2:
        return ""
    counts = ", ".join(f"{count:,} {name}" for name, count in stored.most_common())
    return (
        f" The scans differ in stored axis order ({counts}), on which wavelet features depend; "
        "`reorient: true` removes that difference."
    )


def _replicates(kind: str, scans: pd.DataFrame) -> str:
    how = (
        f"{scans['replicates'].sum():,.0f} contours made by supervoxel randomisation"
        if kind == "randomised"
        else "a second reader's contours"
    )
    return (
        f"In {scans['patient'].nunique():,} patients, features were computed again on {how} "
        f"(median Dice with the original, {scans['replicate_dice'].median():.2f})."
    )
