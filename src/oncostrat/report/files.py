"""The result files of this run. Files that an earlier config left behind are never read."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from oncostrat.tables import read_result

RESULTS = Path("results")

_TEXT = (
    "label",
    "level",
    "reference",
    "dataset",
    "datasets",
    "endpoint",
    "measure",
    "term",
    "exon",
)


class Results:
    def __init__(self, current: Iterable[Path]) -> None:
        self._current = [path.relative_to(RESULTS) for path in current]
        self._read = cache(lambda name: read_result(RESULTS / name, _TEXT))

    def has(self, name: str) -> bool:
        return Path(name) in self._current

    def folders(self, pattern: str) -> list[str]:
        """The folders of the files that match, in the order of the config."""
        return list(dict.fromkeys(str(p.parent) for p in self._current if p.match(pattern)))

    @property
    def arms(self) -> list[str]:
        return self.folders("*/qc.tsv")

    @property
    def scores(self) -> list[str]:
        return [Path(folder).name for folder in self.folders("scores/*/summary.json")]

    def table(self, name: str) -> pd.DataFrame:
        return self._read(name)

    def patients_samples(self, arm: str) -> pd.DataFrame:
        """The rows of an arm's qc.tsv that speak of a patient, rather than of a cell line."""
        qc = self.table(f"{arm}/qc.tsv").dropna(subset="patient")
        if "tumour" not in qc:
            return qc
        patients = where(qc, tumour=1)
        failed = (qc["status"] == "failed") & qc["dataset"].isin(patients["dataset"])
        return qc[failed | qc["patient"].isin(patients["patient"])]

    def record(self, name: str) -> dict[str, Any]:
        return dict(json.loads((RESULTS / name).read_text(encoding="utf-8")))


def where(rows: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows that have these values in these columns."""
    for column, value in values.items():
        rows = rows[rows[column] == value]
    return rows
