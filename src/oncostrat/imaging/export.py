"""Survey a DICOM export, and draft the scans sheet for it."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from pydicom.dataset import Dataset

from oncostrat.errors import BadSample
from oncostrat.imaging import dicom
from oncostrat.imaging.sources import files_in

COLUMNS = ("patient", "modality", "image", "mask", "roi", "series", "structures", "note")
_TUMOUR = re.compile(r"gtv|tumou?r|lesion|primary", re.IGNORECASE)


@dataclass
class _Series:
    uid: str
    owner: str
    modality: str
    number: object
    description: str
    space: str
    folders: set[Path] = field(default_factory=set)
    images: int = 0
    is_corrected: bool = True

    @property
    def folder(self) -> Path:
        return Path(os.path.commonpath(self.folders))


@dataclass
class _Contours:
    path: Path
    links: set[str]
    names: list[str]


@dataclass
class Draft:
    rows: list[dict[str, str]]
    patient_ids: dict[str, str]
    """The DICOM Patient ID behind each id in the rows."""
    notes: list[str]


def draft_sheet(export: Path, *, keep_ids: bool) -> Draft:
    """A row for each CT or PET series and contour file that belong together."""
    series, contours, notes = _survey(export)
    by_owner = defaultdict(list)
    for one in series:
        by_owner[one.owner].append(one)
    by_folder = defaultdict(list)
    for one in series:
        for above in {parent for folder in one.folders for parent in (folder, *folder.parents)}:
            by_folder[above, one.modality].append(one)
    ids = {o: o if keep_ids else f"P{n:03d}" for n, o in enumerate(by_owner, 1)}
    rows, unpaired = [], {drawn.path for own in contours.values() for drawn in own}
    for owner, own in by_owner.items():
        pairs = [(one, drawn) for drawn in contours[owner] for one in _series_for(drawn, own)]
        unpaired -= {drawn.path for _, drawn in pairs}
        paired = {one.modality for one, _ in pairs}
        bare = [(one, None) for one in own if one.modality not in paired and one.is_corrected]
        for one, drawn in [*pairs, *bare]:
            rows.append(
                {"patient": ids[owner]} | _row(one, drawn, by_folder[one.folder, one.modality])
            )
    notes += [f"{path}: the series that it was drawn on is not here." for path in sorted(unpaired)]
    return Draft(rows, {new: old for old, new in ids.items()}, notes)


def _survey(export: Path) -> tuple[list[_Series], dict[str, list[_Contours]], list[str]]:
    series: dict[str, _Series] = {}
    contours, notes = defaultdict(list), []
    for path in files_in(export):
        try:
            with dicom.refusing_damage(str(path)):
                for dataset in dicom.open_all(path):
                    owner = str(dataset.get("PatientID") or dataset.get("StudyInstanceUID"))
                    if dataset.Modality in dicom.CONTOUR_KINDS:
                        names = [
                            name or str(n) for n, name in dicom.structure_names(dataset).items()
                        ]
                        contours[owner].append(_Contours(path, dicom.links(dataset), names))
                    elif modality := dicom.scan_modality(dataset):
                        uid = str(dataset.SeriesInstanceUID)
                        one = series.setdefault(uid, _describe(dataset, owner, modality))
                        one.folders.add(path.parent)
                        one.images += int(dataset.get("NumberOfFrames") or 1)
        except BadSample as error:
            notes.append(error.cause)
    return [one for one in series.values() if one.images > 1], contours, notes


def _describe(dataset: Dataset, owner: str, modality: str) -> _Series:
    return _Series(
        str(dataset.SeriesInstanceUID),
        owner,
        modality,
        dataset.get("SeriesNumber"),
        str(dataset.get("SeriesDescription") or ""),
        str(dataset.get("FrameOfReferenceUID") or ""),
        is_corrected=modality == "CT" or "ATTN" in (dataset.get("CorrectedImage") or ["ATTN"]),
    )


def _series_for(drawn: _Contours, series: list[_Series]) -> list[_Series]:
    """The series that it was drawn on, and those of another modality in the same space."""
    named = [one for one in series if one.uid in drawn.links]
    others = [
        one
        for one in series
        if one.space in drawn.links
        and one.is_corrected
        and one.modality not in {own.modality for own in named}
    ]
    return named + others


def _row(one: _Series, drawn: _Contours | None, beside: list[_Series]) -> dict[str, str]:
    name = dicom.series_names({other.uid: other.number for other in beside})[one.uid]
    row = {
        "modality": one.modality,
        "image": str(one.folder),
        "series": name if len(beside) > 1 else "",
        "note": f"{one.description} ({one.images} images)".strip(),
    }
    if drawn is None:
        return row
    likely = drawn.names if len(drawn.names) == 1 else list(filter(_TUMOUR.search, drawn.names))
    if one.uid not in drawn.links:
        row["note"] += "; the contour was drawn on another series"
    roi = likely[0] if len(likely) == 1 else ""
    return row | {"mask": str(drawn.path), "roi": roi, "structures": "; ".join(drawn.names)}
