"""A modality's extraction settings: as PyRadiomics takes them, and as a model records them."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from oncostrat.errors import InputError
from oncostrat.study.imaging import Extraction
from oncostrat.tables import open_text

_FAMILIES = ("shape", "firstorder", "glcm", "gldm", "glrlm", "glszm", "ngtdm")
_INTERPOLATOR = "sitkBSpline"
_WAVELET = "coif1"


def pyradiomics_parameters(extraction: Extraction) -> dict[str, Any]:
    if extraction.parameters:
        return _read(extraction.parameters)
    return {
        "setting": {
            "binWidth": extraction.bin_width,
            "interpolator": _INTERPOLATOR,
            "padDistance": extraction.pad_distance,
            **({"resampledPixelSpacing": list(extraction.spacing)} if extraction.spacing else {}),
        },
        "imageType": {
            "Original": {},
            "LoG": {"sigma": extraction.log_sigmas},
            "Wavelet": {"wavelet": _WAVELET},
        },
        "featureClass": {family: [] for family in _FAMILIES},
    }


def recorded_settings(extraction: Extraction) -> dict[str, Any]:
    """Whatever changes a feature's value, and nothing that does not."""
    if extraction.parameters:
        return {"parameters": _read(extraction.parameters), "reorient": extraction.reorient}
    resampling = {"interpolator": _INTERPOLATOR, "pad_distance": extraction.pad_distance}
    return {
        "bin_width": extraction.bin_width,
        "spacing": extraction.spacing and list(extraction.spacing),
        **(resampling if extraction.spacing else {}),
        "log_sigmas": sorted(extraction.log_sigmas),
        "wavelet": _WAVELET,
        "reorient": extraction.reorient,
    }


def _read(path: Path) -> dict[str, Any]:
    with open_text(path) as lines:
        try:
            content = YAML(typ="safe", pure=True).load("".join(lines))
        except YAMLError as error:
            problem = getattr(error, "problem", error)
            raise InputError(f"{path}: not valid YAML ({problem}). Correct it.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected PyRadiomics' `setting`, `imageType` or `featureClass`.")
    return content
