"""A dataset's values as genes by samples, and the file that carries them between steps."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ARRAY_UNITS = "log2 array intensity"


@dataclass
class Matrix:
    values: pd.DataFrame
    """Genes by samples, in `units`. NaN is not measured."""
    units: str
    counts: pd.DataFrame | None = None
    """Read counts of the same genes and samples, where the source has them."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the methods text, on how the values were made."""

    @property
    def is_array(self) -> bool:
        return self.units == ARRAY_UNITS

    def save(self, path: Path) -> None:
        labels = {"genes": list(self.values.index), "samples": list(self.values.columns)}
        arrays: dict[str, Any] = {
            "about": json.dumps(labels | {"units": self.units, "notes": self.notes}).encode(),
            "values": self.values.to_numpy(),
        }
        if self.counts is not None:
            arrays["counts"] = self.counts.to_numpy()
        np.savez(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Matrix":
        with np.load(path) as arrays:
            about = json.loads(arrays["about"].item())
            frames = {
                name: pd.DataFrame(arrays[name], about["genes"], about["samples"], copy=False)
                for name in ("values", "counts")
                if name in arrays
            }
        return cls(frames["values"], about["units"], frames.get("counts"), about["notes"])


def linear(values: pd.DataFrame, units: str) -> pd.DataFrame:
    """Undo the logarithm. Rounding restores the source's own digits, and so its ties."""
    return (values.rpow(2.0) - (0 if units == ARRAY_UNITS else 1)).round(8)


def write_notes(
    path: Path, text: list[str], citations: Sequence[str] = (), packages: Sequence[str] = ()
) -> None:
    """What a step did, for results/expression/methods.json."""
    programs = {name: version(name) for name in packages}
    content = {"text": " ".join(text), "citations": citations, "programs": programs}
    path.write_text(json.dumps(content), encoding="utf-8")
