"""The `imaging` section of the config."""

import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, PositiveFloat, field_validator, model_validator

from oncostrat.study.section import InputFile, Section, Several

Modality = Literal["CT", "PET"]
Spacing = tuple[PositiveFloat, PositiveFloat, PositiveFloat]
Sigmas = Several[Annotated[float, Field(gt=0, le=50)]]


class Threshold(NamedTuple):
    method: Literal["adaptive", "percent", "suv"]
    level: float = 0


def parse_threshold(text: str) -> Threshold:
    """Read `adaptive`, `41%` or `SUV 2.5`."""
    spelled = text.lower().replace(" ", "").replace(",", ".")
    if spelled == "adaptive":
        return Threshold("adaptive")
    if found := re.fullmatch(r"(suv)?(\d*\.?\d+)(%?)", spelled):
        level = float(found[2])
        if found[3] and 0 < level < 100:
            return Threshold("percent", level)
        # A bare 41 or 0.41 is more likely a percentage, which a spreadsheet turns into the latter.
        if not found[3] and (level > 0 if found[1] else 1 <= level < 20):
            return Threshold("suv", level)
    raise ValueError(
        f"{text!r} is not a threshold. Write `adaptive`, a share of SUVmax such as `41%`, "
        "or a level such as `SUV 2.5`."
    )


class Extraction(Section):
    bin_width: PositiveFloat
    spacing: Spacing | None
    log_sigmas: Sigmas
    pad_distance: int = Field(5, ge=0, le=200)
    """PyRadiomics' `padDistance`: voxels kept around a resampled lesion. LoG values follow it."""
    reorient: bool = True
    """Turn every scan to LPS axis order first. With `false`, as in plain PyRadiomics, wavelet
    features depend on the order in which a file stores its axes."""
    parameters: InputFile | None = None
    """Your own PyRadiomics parameter file, in place of every key here but `reorient`."""

    @model_validator(mode="before")
    @classmethod
    def _has_one_source(cls, data: object) -> object:
        if isinstance(data, dict) and data.get("parameters"):
            own = {"bin_width", "spacing", "log_sigmas", "pad_distance"}
            if both := sorted(own & data.keys()):
                raise ValueError(f"`parameters` replaces {', '.join(both)}. Give one or the other.")
        return data

    @model_validator(mode="after")
    def _sigmas_differ(self) -> Self:
        if len(set(self.log_sigmas)) < len(self.log_sigmas):
            raise ValueError("`log_sigmas` repeats a value. Give each once.")
        return self


class CtExtraction(Extraction):
    bin_width: PositiveFloat = 25.0
    """The width of a grey level, in HU."""
    spacing: Spacing | None = (1.0, 1.0, 1.0)
    """Resample to this voxel size, in mm. `null` keeps the scan's grid."""
    log_sigmas: Sigmas = [2.0, 3.0]
    """The Laplacian of Gaussian filters' sigmas, in mm."""


class PetExtraction(Extraction):
    bin_width: PositiveFloat = 0.25
    """The width of a grey level, in SUV."""
    spacing: Spacing | None = (2.0, 2.0, 2.0)
    """Resample to this voxel size, in mm. `null` keeps the scan's grid."""
    log_sigmas: Sigmas = [2.0, 4.0]
    """The Laplacian of Gaussian filters' sigmas, in mm."""


class Randomise(Section):
    share: float | None = Field(None, ge=0, le=1)
    """The share of patients. Absent: 60/140, or 0 if the sheet has a `second_mask` column."""
    contours: int = Field(2, ge=1, le=50)
    """Randomised contours per lesion."""


class Imaging(Section):
    scans: InputFile
    """One row per scan: `patient`, `modality`, `image`, `mask`, `roi`."""
    CT: CtExtraction = Field(default_factory=CtExtraction)
    """How CT features are extracted."""
    PET: PetExtraction = Field(default_factory=PetExtraction)
    """How PET features are extracted."""
    threshold: str = "adaptive"
    """How a PET with a `seed` or `box` is segmented: `adaptive`, `41%` (of SUVmax), `SUV 2.5`."""
    randomise: Randomise = Field(default_factory=Randomise)
    """Supervoxel randomisation of contours, for the ICC filter."""
    min_voxels: int = Field(10, ge=2)
    """A lesion with fewer voxels on the scan's own grid is left out."""

    @field_validator("threshold")
    @classmethod
    def _is_threshold(cls, text: str) -> str:
        parse_threshold(text)
        return text

    def extraction(self, modality: Modality) -> Extraction:
        return self.CT if modality == "CT" else self.PET
