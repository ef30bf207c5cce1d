"""The genes that pass the thresholds of differential expression."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrat.study.expression import Thresholds
from oncostrat.tables import read_result


def directions(names: Sequence[str], tables: Sequence[Path], limits: Thresholds) -> pd.DataFrame:
    """Genes by datasets: 1 up in cases, -1 down, 0 neither, and NaN if not tested."""
    found = {}
    for name, path in zip(names, tables, strict=True):
        de = read_result(path).set_index("gene")
        differs = (de["p"] < limits.p) & (de["log2fc"].abs() > limits.log2fc)
        if limits.fdr is not None:
            differs &= de["fdr"] < limits.fdr
        found[name] = np.sign(de["log2fc"]).where(differs, 0)
    return pd.DataFrame(found).sort_index()


def shared(found: pd.DataFrame) -> "pd.Series[float]":
    """For the genes tested in every dataset: their direction if all agree, and else 0."""
    tested = found.dropna()
    return tested.iloc[:, 0].where(tested.nunique(axis=1) == 1, 0)


def describe(limits: Thresholds) -> str:
    rate = "" if limits.fdr is None else f", FDR < {limits.fdr:g}"
    return f"p < {limits.p:g}{rate} and |log2FC| > {limits.log2fc:g}"
