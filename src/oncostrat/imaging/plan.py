"""The imaging jobs of a study. The Snakefile imports this, so it stays light."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from oncostrat.errors import Problems
from oncostrat.imaging.parameters import pyradiomics_parameters, recorded_settings
from oncostrat.imaging.sheet import Sheet
from oncostrat.imaging.sources import Entry, Task, entries_in
from oncostrat.jobs.wiring import file_key
from oncostrat.study.imaging import Imaging

PAPERS_SHARE = 60 / 140


class Plan:
    """`wanted` names the only features to compute, when frozen models alone use them."""

    def __init__(self, settings: Imaging, seed: int, wanted: Iterable[str] | None = None) -> None:
        problems = Problems()
        sheet = Sheet(settings, problems)
        problems.raise_if_any()
        self.scans = {file_key(scan.name): scan for scan in sheet.scans.values()}
        self._settings, self._seed = settings, seed
        self._wanted = None if wanted is None else sorted(wanted)
        used = sorted({scan.image.modality for scan in self.scans.values()})
        self._parameters = {m: pyradiomics_parameters(settings.extraction(m)) for m in used}
        self.recorded: dict[str, Any] = {m: recorded_settings(settings.extraction(m)) for m in used}
        # A frozen model has no ICC filter to feed.
        usual = PAPERS_SHARE if wanted is None and "second_mask" not in sheet.table else 0
        self._share = usual if settings.randomise.share is None else settings.randomise.share

    @property
    def entries(self) -> list[Entry]:
        return [Entry.of(key, scan) for key, scan in self.scans.items()]

    @property
    def labelled_inputs(self) -> list[tuple[str, Path]]:
        """For provenance: named by scan, since an export's paths can identify a patient."""
        return [
            (f"imaging: {scan.name}, {'contour' if number else 'image'}", path)
            for scan in self.scans.values()
            for number, path in enumerate(scan.paths)
        ]

    def files(self, key: str) -> list[str]:
        """Folders are left out: their times say nothing of the files in them. See `task`."""
        return [str(path) for path in self.scans[key].paths if not path.is_dir()]

    def task(self, key: str) -> Task:
        scan = self.scans[key]
        modality = scan.image.modality
        is_picked = _draw(self._seed, scan.patient) < self._share * 2**64 and not scan.second_reader
        return Task(
            scan,
            self._parameters[modality],
            self._settings.extraction(modality).reorient,
            self._settings.min_voxels,
            wanted=self._wanted_of(modality),
            randomised=self._settings.randomise.contours if is_picked else 0,
            seed=_draw(self._seed, scan.name) if is_picked else 0,
            folder_stamps=tuple(_survey(path)[0] for path in scan.paths if path.is_dir()),
        )

    def mem_mb(self, key: str, attempt: int) -> int:
        """An image is held about three times over, and may be packed to a third."""
        paths = self.scans[key].paths
        size = sum(_survey(p)[1] if p.is_dir() else p.stat().st_size for p in paths)
        return (1500 + 10 * size // 2**20) << (attempt - 1)

    def _wanted_of(self, modality: str) -> tuple[str, ...] | None:
        if self._wanted is None:
            return None
        prefix = f"{modality}_"
        return tuple(name.removeprefix(prefix) for name in self._wanted if name.startswith(prefix))


def _draw(seed: int, name: str) -> int:
    """64 random bits that depend on no other patient."""
    return int.from_bytes(hashlib.sha256(f"{seed}:{name}".encode()).digest()[:8])


@cache
def _survey(folder: Path) -> tuple[str, int]:
    """A digest of the name, size and time of every file in a folder, and their total size."""
    digest, total = hashlib.sha256(), 0
    for entry in entries_in(folder):
        stat = entry.stat()
        digest.update(os.fsencode(f"{entry.path}\0{stat.st_size}\0{stat.st_mtime_ns}\0"))
        total += stat.st_size
    return digest.hexdigest()[:16], total
