"""How a score's risk groups differ in microenvironment, and survival by each of its genes."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from oncostrat.errors import InputError
from oncostrat.scores.classifier_files import read_model, signature_genes, write_methods
from oncostrat.scores.model import median_split
from oncostrat.stats.cox import fit_cox
from oncostrat.stats.survival import kaplan_meier, logrank
from oncostrat.stats.tails import benjamini_hochberg
from oncostrat.tables import read_result, read_table, write_table

_VALUES = ["dataset", "patient", "group", "kind", "measure", "value"]
_COMPARISON = ["dataset", "kind", "measure", "n_low", "n_high", "median_low", "median_high", "p"]
_KEYS = ["dataset", "cohort", "gene"]
_SURVIVAL = [*_KEYS, "n", "events", "cutoff", "hr", "lower", "upper", "p"]
_CURVES = [*_KEYS, "group", "time", "survival", "at_risk", "events", "censored"]
_CITATIONS = ["Benjamini and Hochberg (1995) J R Stat Soc B 57:289"]


def run(
    *,
    datasets: list[str],
    compositions: list[Path],
    features: list[Path],
    patients: Path,
    model: Path,
    values: Path,
    comparison: Path,
    gene_survival: Path,
    gene_curves: Path,
    methods: Path,
) -> None:
    scored, genes = read_result(patients), signature_genes(model)
    low, *_, high = read_model(model).groups
    tables, rows, curves = [], [], []
    for name, composition, table in zip(datasets, compositions, features, strict=True):
        measured = read_result(composition, ["measure"]).query("kind != 'fit'")
        tables.append(measured.merge(scored[["patient", "group"]]).assign(dataset=name)[_VALUES])
        if len(scored) and len(measured) and tables[-1].empty:
            raise InputError(
                f"Dataset {name!r} has none of the patients in {patients}. "
                "Take it out of `microenvironment.datasets`."
            )
        for row, curve in _by_gene(name, _read_genes(table, genes), scored):
            rows.append(row)
            curves.append(curve)
    every = pd.concat(tables)
    write_table(every, values)
    write_table(compare_groups(every, low, high), comparison)
    survival = pd.DataFrame(rows, columns=_SURVIVAL)
    write_table(_with_fdr(survival, ["dataset", "cohort"]), gene_survival)
    write_table(pd.concat(curves or [pd.DataFrame(columns=_CURVES)])[_CURVES], gene_curves)
    text = [
        f"Each measure of the microenvironment was compared between the {high} and {low} groups "
        "by the Mann–Whitney test, with Benjamini–Hochberg FDR within each kind of measure."
    ]
    if rows:
        text.append(
            "In each cohort, patients above the median of each of the score's genes were compared "
            "with the rest by the log-rank test and a Cox model. The genes were chosen for their "
            "link to survival, so only a validation cohort tests them fairly."
        )
    write_methods(methods, text, "scipy", _CITATIONS)


def compare_groups(values: pd.DataFrame, low: str, high: str) -> pd.DataFrame:
    rows = []
    for keys, part in values.groupby(["dataset", "kind", "measure"], sort=False):
        lows, highs = (part["value"][part["group"] == side].dropna() for side in (low, high))
        comparable = len(lows) and len(highs) and len({*lows, *highs}) > 1
        p = mannwhitneyu(lows, highs).pvalue if comparable else np.nan
        medians = (side.median() if len(side) else np.nan for side in (lows, highs))
        rows.append((*keys, len(lows), len(highs), *medians, p))
    return _with_fdr(pd.DataFrame(rows, columns=_COMPARISON), ["dataset", "kind"])


def _with_fdr(table: pd.DataFrame, family: list[str]) -> pd.DataFrame:
    rates = table.groupby(family)["p"].transform(lambda p: benjamini_hochberg(p.to_numpy(float)))
    return table.assign(fdr=rates)


def _read_genes(path: Path, genes: list[str]) -> pd.DataFrame:
    table = read_table(path, ["patient"])
    return table.matrix([gene for gene in genes if gene in table]).set_index(table.ids("patient"))


def _by_gene(
    dataset: str, values: pd.DataFrame, scored: pd.DataFrame
) -> Iterator[tuple[dict[str, object], pd.DataFrame]]:
    for cohort, outcomes in scored.set_index("patient").groupby("cohort", sort=False):
        for gene, column in values.reindex(outcomes.index).items():
            if len(part := outcomes[["time", "event"]].assign(value=column).dropna()):
                keys = {"dataset": dataset, "cohort": str(cohort), "gene": str(gene)}
                row, curve = split_at_median(part)
                yield keys | row, curve.assign(**keys)


def split_at_median(patients: pd.DataFrame) -> tuple[dict[str, object], pd.DataFrame]:
    """The test and the curves of patients with `time`, `event` and `value`."""
    time, event, value = patients[["time", "event", "value"]].to_numpy(float).T
    cutoff = median_split(value)
    above = value > cutoff
    row: dict[str, object] = {"n": len(time), "events": int(event.sum()), "cutoff": cutoff}
    if above.any() and event.any():
        fit = fit_cox(above.astype(float), time, event).table()
        row |= {name: fit[name][0] for name in ("hr", "lower", "upper")}
        row["p"] = logrank(time, event, above).p
    curves = [
        pd.DataFrame(asdict(kaplan_meier(time[side], event[side]))).assign(group=name)
        for name, side in (("low", ~above), ("high", above))
        if side.any()
    ]
    return row, pd.concat(curves)
