"""Step: the arm's QC table and methods text."""

import json
from dataclasses import asdict, fields
from pathlib import Path

import pandas as pd

from oncostrat.errors import BadSample
from oncostrat.jobs.status import Status
from oncostrat.sequencing.methods import describe
from oncostrat.sequencing.panel import Panel
from oncostrat.sequencing.records import Cohort, CopySummary, SampleResult, load
from oncostrat.sequencing.samples import Sample
from oncostrat.study.sequencing import Sequencing
from oncostrat.tables import write_table

_METRICS = [
    *["reads", "mapped_fraction", "duplicate_fraction", "on_target_fraction", "mean_depth"],
    *["median_depth", "covered_fraction", "insert_size", "contamination", "discordance"],
    *["variants_passed", "copy_number_noise"],
]
_STATUS = [field.name for field in fields(Status)]


def run(
    *,
    filtered: Path | None,
    panel: Path | None,
    database: Path | None,
    copy_summary: Path,
    samples: list[Sample],
    settings: Sequencing,
    qc: Path,
    multiqc: Path,
    transcripts: Path,
    methods: Path,
    log: Path,
) -> None:
    results = load(Cohort, filtered).results if filtered else {}
    copies = load(CopySummary, copy_summary)
    programs = {"SnpEff": (database / "version").read_text()} if database else {}
    rows = []
    for sample in samples:
        result = results.setdefault(sample.name, SampleResult())
        _add_findings(sample, result, copies, log)
        programs |= result.programs
        rows.append(
            {"sample": sample.name, "patient": sample.patient, **asdict(result.status)}
            | {"role": sample.role, "input": sample.source, "warning": " ".join(result.warnings)}
            | result.metrics
        )
    columns = ["sample", "patient", *_STATUS, "role", "input", "warning", *_METRICS]
    table = pd.DataFrame(rows, columns=columns)
    write_table(table, qc)
    write_table(table[["sample", "status", *_METRICS]].dropna(axis=1, how="all"), multiqc)
    models = load(Panel, panel).transcripts.values() if panel else []
    chosen = [(model.gene, model.name, len(model.exons)) for model in models]
    write_table(pd.DataFrame(chosen, columns=["gene", "transcript", "exons"]), transcripts)
    passed = [sample for sample in samples if results[sample.name].status.ok]
    text = json.dumps(describe(settings, passed, programs, copies), indent=1)
    methods.write_text(text + "\n", encoding="utf-8")


def _add_findings(sample: Sample, result: SampleResult, copies: CopySummary, log: Path) -> None:
    if sample.role == "tumour" and sample.source != "coverage" and result.status.ok:
        result.metrics["variants_passed"] = sum(not call.filters for call in result.calls)
    if sample.name in copies.noise:
        result.metrics["copy_number_noise"] = copies.noise[sample.name]
    result.warnings += copies.warnings.get(sample.name, [])
    if reason := copies.unusable.get(sample.name):
        cause = f"No copy number: {reason}."
        if sample.source == "coverage":
            result.fail(
                BadSample(cause, "Give tumours and normals from one panel and protocol."), log
            )
        else:
            result.warnings.append(cause)
