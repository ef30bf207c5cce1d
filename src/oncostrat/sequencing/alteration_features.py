"""Step: the arm's feature table."""

from pathlib import Path

import pandas as pd

from oncostrat.errors import InputError, suggestion
from oncostrat.sequencing.alterations import Alterations, all_rules
from oncostrat.sequencing.panel import Panel
from oncostrat.sequencing.records import Cohort, load
from oncostrat.sequencing.samples import Sample
from oncostrat.study.sequencing import Alteration
from oncostrat.study.sources import SourceDescription, write_source
from oncostrat.tables import read_result


def run(
    *,
    filtered: Path | None,
    panel: Path | None,
    variants: Path,
    copy_number: Path,
    samples: list[Sample],
    alterations: dict[str, Alteration],
    gene_covered: float,
    features: Path,
    description: Path,
) -> None:
    results = load(Cohort, filtered).results if filtered else {}
    design = load(Panel, panel) if panel else Panel([], {}, {})
    calls, copies = read_result(variants, ["filter", "effect"]), read_result(copy_number)
    usable = {name: result for name, result in results.items() if result.status.ok}
    measured = usable.keys() | set(copies["sample"])
    patients = {s.name: s.patient for s in samples if s.role == "tumour" and s.name in measured}
    genes = design.transcripts.keys() | set(copies["gene"])
    _require_known(alterations, genes, design)
    rules = all_rules(design.transcripts, genes, alterations)
    table: pd.DataFrame = Alterations(patients, usable, calls, copies, design, gene_covered).table(
        rules
    )
    own = {name: rule.model_dump(mode="json") for name, rule in alterations.items()}
    about = SourceDescription(kind="sequencing", units="1 if altered", settings={**own})
    write_source(table, about, features, description)


def _require_known(alterations: dict[str, Alteration], genes: set[str], panel: Panel) -> None:
    problems = []
    for name, rule in alterations.items():
        where, model = f"sequencing.alterations.{name}", panel.transcripts.get(rule.gene)
        if rule.gene not in genes:
            problems.append(
                f"{where}: {rule.gene!r} is not in the panel. {suggestion(rule.gene, genes)}"
            )
        elif model and (absent := [n for n in rule.exons if not model.coding_part(n)]):
            problems.append(
                f"{where}: exon {absent[0]} of {model.name} does not code, or does not exist. "
                "Choose another exon, or another transcript under sequencing.transcripts."
            )
    if problems:
        raise InputError(*problems)
