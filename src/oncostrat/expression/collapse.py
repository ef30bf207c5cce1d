"""From rows of probes, ids or symbols on any scale to one row per gene in log2."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from oncostrat.errors import InputError, listing
from oncostrat.expression import scales
from oncostrat.expression.genes import GeneNames
from oncostrat.expression.store import Matrix, linear
from oncostrat.study.expression_dataset import Scale


def name_probes(
    values: pd.DataFrame, probes: pd.DataFrame, names: GeneNames, annotation: Path
) -> pd.DataFrame:
    """The rows of probes that measure one gene, indexed by that gene."""
    known = values[values.index.isin(probes.index)]
    if known.empty:
        raise InputError(
            f"{annotation}: it names a gene for none of the matrix's rows, such as "
            f"{listing(values.index[:3])}. Give the annotation of the right platform."
        )
    found = probes.loc[known.index]
    return known.set_axis(names.current(found["name"].to_list(), found["id"].to_list()))


def to_genes(values: pd.DataFrame, scale: Scale, collapse: str) -> Matrix:
    """Rows of one gene are probes of it on an array, and parts of it in RNA-seq."""
    units = scales.units_of(scale)
    if scale in scales.ARRAYS:
        logged = scales.log2_intensities(values) if scale == "intensity" else values
        return Matrix(_highest(logged, collapse), units)
    if scale.startswith("log2"):
        if values.index.has_duplicates:
            values = scales.log2_plus_one(summed(linear(values, units)))
        return Matrix(values, units)
    values = summed(values)
    if scale in scales.COUNTS:
        return Matrix(scales.log2_plus_one(scales.per_million(values)), units, counts=values)
    return Matrix(scales.log2_plus_one(values), units)


def summed(values: pd.DataFrame) -> pd.DataFrame:
    if values.index.has_duplicates:
        return values.groupby(level=0, sort=False).sum(min_count=1)
    return values


def _highest(values: pd.DataFrame, collapse: str) -> pd.DataFrame:
    if collapse == "highest":
        return values.groupby(level=0, sort=False).max()
    order = (-values.mean(axis=1).to_numpy()).argsort(kind="stable")
    ranked = values.iloc[order]
    return ranked[~ranked.index.duplicated()].loc[values.index.unique()]


def side_by_side(parts: Sequence[Matrix]) -> Matrix:
    """Platforms of one series, on the genes that all of them measure."""
    if len(parts) == 1:
        return parts[0]
    values = pd.concat([part.values for part in parts], axis=1, join="inner")
    if values.empty:
        raise InputError("The chosen platforms share no gene. Name one of them in `platform`.")
    notes = [note for part in parts for note in part.notes]
    joined = f"The {len(parts)} platforms were joined on their {len(values):,} shared genes."
    return Matrix(values, parts[0].units, notes=[*notes, joined])
