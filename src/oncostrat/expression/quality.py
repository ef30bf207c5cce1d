"""Each sample's basic metrics, and the faults that make it unusable."""

import hashlib
from collections.abc import Sequence

import pandas as pd

from oncostrat.errors import InputError
from oncostrat.expression.store import Matrix

_MOST_MISSING = 0.5
_FIX = "Supply its values, or name it in `exclude`."


def measure(matrix: Matrix) -> pd.DataFrame:
    """By sample: metrics, and the `cause` and `fix` of a failure."""
    values = matrix.values
    metrics = pd.DataFrame(
        {
            "cause": "",
            "fix": "",
            "genes_measured": values.count(),
            "genes_detected": None if matrix.is_array else (values > 0).sum(),
            "reads": None if matrix.counts is None else matrix.counts.sum(min_count=1),
            "mean": values.mean(),
        }
    )
    faults = {
        "Every gene has the same value.": (values.max() == values.min()) & (len(values) > 1),
        "Over half of its genes have no value.": values.isna().mean() > _MOST_MISSING,
        "It has no values.": values.count() == 0,
        "It has no reads.": metrics["reads"] == 0,
    }
    for cause, samples in faults.items():
        metrics.loc[samples, ["cause", "fix"]] = cause, _FIX
    return metrics


def refuse_copies(matrix: Matrix, samples: Sequence[str]) -> None:
    """A copy would count as a replicate, or stand on both sides of a split."""
    seen: dict[bytes, str] = {}
    for sample in samples:
        digest = hashlib.sha256(matrix.values[sample].to_numpy().tobytes()).digest()
        if seen.setdefault(digest, sample) != sample:
            raise InputError(
                f"Samples {seen[digest]!r} and {sample!r} have the same value for every gene, so "
                "one is a repeat. Name the wrong one in `exclude`."
            )
