"""Decide what each sample is for, and write the patients' features."""

from pathlib import Path

from oncostrat.errors import listing
from oncostrat.expression import quality
from oncostrat.expression.design import plan_samples
from oncostrat.expression.fields import open_fields
from oncostrat.expression.store import Matrix, write_notes
from oncostrat.study.expression_dataset import Description, Selection
from oncostrat.study.sources import SourceDescription, write_source
from oncostrat.tables import read_table, write_table


def run(
    *,
    described: Description,
    selection: Selection,
    has_outcomes: bool,
    matrix: Path,
    fields: Path,
    features: Path,
    description: Path,
    samples: Path,
    notes: Path,
    log: Path,
) -> None:
    data = Matrix.load(matrix)
    known = open_fields(read_table(fields, ["sample"]), described)
    metrics = quality.measure(data)
    failed = metrics.index[metrics["cause"] != ""]
    plan = plan_samples(known, selection, has_outcomes=has_outcomes, failed=failed)
    quality.refuse_copies(data, list(plan.index[plan["used"]].difference(failed, sort=False)))

    patients = plan["patient"][plan["tumour"]]
    table = data.values[patients.index].T.set_axis(patients.to_list())
    write_source(
        table, SourceDescription(kind="expression", units=data.units), features, description
    )

    plan = plan.reindex(metrics.index)
    plan["note"] = plan["note"].fillna("not in `samples`")
    plan[["used", "tumour"]] = plan[["used", "tumour"]].eq(True)
    is_failure = plan["used"] & plan.index.isin(failed)
    metrics.loc[~is_failure, ["cause", "fix"]] = ""
    plan["status"] = is_failure.map({True: "failed", False: "ok"})
    plan["log"] = is_failure.map({True: str(log), False: ""})
    plan["platform"] = known.text("platform") if "platform" in known.layers[-1].table else None
    first = ["patient", "status", "cause", "fix", "log", "used", "tumour", "group", "note"]
    every = plan.join(metrics)
    every = every[first + [name for name in every if name not in first]]
    write_table(every.rename_axis("sample").reset_index(), samples)

    summary = f"{plan['used'].sum():,} samples were used, and {is_failure.sum()} of them failed."
    if selection.group:
        neither = plan.index[plan["used"] & ~is_failure & plan["group"].isna()]
        if len(neither):
            labels = listing(known.text(selection.group.field)[neither].fillna("").unique(), 5)
            summary += f" {len(neither):,} were in neither group (their values: {labels})."
    if len(patients):
        summary += f" {len(patients):,} patients each gave one tumour, as {data.units}."
    write_notes(notes, [*data.notes, summary])
