"""From reads, scans and expression data to an honestly validated survival score.

The names here are the Python interface, described in docs/python.md. Each is imported on first
use, so that the command line and every job start without them.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oncostrat.errors import InputError
    from oncostrat.scores.api import fit_score, load_model, score_patients, validate_score
    from oncostrat.study.patients import load_patients
    from oncostrat.tables import read_features, read_result, read_table

__all__ = [
    "InputError",
    "fit_score",
    "load_model",
    "load_patients",
    "read_features",
    "read_result",
    "read_table",
    "score_patients",
    "validate_score",
]


def __getattr__(name: str) -> object:
    if name in __all__:
        for home in ("errors", "tables", "study.patients", "scores.api"):
            if found := getattr(importlib.import_module(f"{__name__}.{home}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
