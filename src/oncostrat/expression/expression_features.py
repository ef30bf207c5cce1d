"""Decide what each sample is for, and write the patients' features."""

from pathlib import Path

import pandas as pd

from oncostrat.errors import listing
from oncostrat.expression import quality
from oncostrat.expression.design import plan_samples
from oncostrat.expression.fields import Fields, open_fields
from oncostrat.expression.store import Matrix, write_notes
from oncostrat.study.expression_dataset import Description, Group, Selection
from oncostrat.study.sources import SourceDescription, write_source
from oncostrat.tables import read_table, write_table

_FIRST = ["patient", "status", "cause", "fix", "log", "used", "tumour", "group", "note"]


def run(
    *,
    described: Description,
    selection: Selection,
    of_patients: bool,
    matrix: Path,
    fields: Path,
    features: Path,
    description: Path,
    samples: Path,
    notes: Path,
    log: Path,
) -> None:
    data = Matrix.load(matrix)
    source = read_table(fields, ["sample"])
    known = open_fields(source, described)
    metrics = quality.measure(data)
    failed = metrics.index[metrics["cause"] != ""]
    plan = plan_samples(known, selection, of_patients=of_patients, failed=failed)
    plan["platform"] = known.text("platform") if "platform" in source else None
    usable = plan[plan["used"] & ~plan.index.isin(failed)]
    quality.refuse_copies(data, list(usable.index))

    patients = plan["patient"][plan["tumour"]]
    table = data.values[patients.index].T.set_axis(patients.to_list())
    about = SourceDescription(kind="expression", units=data.units)
    write_source(table, about, features, description)
    write_table(_sample_table(plan, metrics, log), samples)

    used = plan["used"].sum()
    count = f"{used:,} samples were used, and {used - len(usable)} of them failed."
    write_notes(notes, [*data.notes, count, *_account(usable, known, selection.group, data.units)])


def _sample_table(plan: pd.DataFrame, metrics: pd.DataFrame, log: Path) -> pd.DataFrame:
    """Every column of the matrix. A fault in one that is not used is no failure."""
    table = plan.reindex(metrics.index).join(metrics)
    table["note"] = table["note"].fillna("not in `samples`")
    table[["used", "tumour"]] = table[["used", "tumour"]].eq(True)
    failed = table["used"] & (table["cause"] != "")
    table["status"], table["log"] = failed.map({True: "failed", False: "ok"}), str(log)
    table.loc[~failed, ["cause", "fix", "log"]] = ""
    return table[[*_FIRST, *table.columns.drop(_FIRST)]].rename_axis("sample").reset_index()


def _account(usable: pd.DataFrame, fields: Fields, group: Group | None, units: str) -> list[str]:
    """Where the samples went, so that no cohort shrinks unseen."""
    sentences = []
    if group and len(neither := usable.index[usable["group"].isna()]):
        labels = listing(fields.text(group.field)[neither].fillna("").unique(), 5)
        sentences.append(f"{len(neither):,} were in neither group (their values: {labels}).")
    if patients := usable["tumour"].sum():
        sentences.append(f"{patients:,} patients each gave one tumour, as {units}.")
        reasons = usable["note"][~usable["tumour"]].str.split("[:;]").str[0].value_counts()
        if len(reasons):
            counts = "; ".join(f"{reason}, {count:,}" for reason, count in reasons.items())
            sentences.append(f"The other samples stand for no patient ({counts}).")
    return sentences
