"""The sequencing arm's section, and its part of each patient's page."""

from functools import partial

import pandas as pd

from oncostrat.report.blocks import Block, Listing, Plot, Section
from oncostrat.report.files import RESULTS, Results, where
from oncostrat.report.patient_page import PatientPages
from oncostrat.report.plots import distributions, estimates, matrices
from oncostrat.report.sections.score_files import ScoreFiles
from oncostrat.tables import read_features

_ALTERATIONS = 20
_VARIANTS = 2000
_SUPPORT = ["sample", "gene", "hgvs_p", "hgvs_c", "exon", "effect", "alt_reads", "depth", "vaf"]


def sequencing_section(
    results: Results, scores: list[ScoreFiles], links: dict[str, str]
) -> Section:
    section = Section("sequencing", "Sequencing")
    variants = results.table("sequencing/variants.tsv")
    passed = where(variants, filter="PASS")
    reasons = variants["filter"].astype(str).str.split(";").explode().value_counts()
    counts = pd.DataFrame({"filter": reasons.index, "calls": reasons.to_numpy()})
    section.add(
        _oncoprint(scores),
        Plot(
            "sequencing.filters",
            "Calls that passed, and that each filter removed",
            f"{len(passed):,} of {len(variants):,} passed. A call can fail several filters. One "
            "that removes far more than the rest points to a fault in the libraries or references.",
            counts.assign(selected=counts["filter"] == "PASS"),
            partial(estimates.bars, label="filter", value="calls", axis="Calls"),
        ),
        Plot(
            "sequencing.copy_number",
            "Copy number before and after denoising",
            "A point for each gene in each tumour. Denoising should draw neutral genes towards 0, "
            "and leave real gains and losses near the diagonal.",
            results.table("sequencing/copy_number.tsv").dropna(subset="log2"),
            distributions.denoising,
        ),
        Listing(
            "Variants that passed",
            passed[["patient", *_SUPPORT]].head(_VARIANTS),
            f"The first {_VARIANTS:,}; variants.tsv has them all." * (len(passed) > _VARIANTS),
            folded=True,
            links=links,
        ),
    )
    return section


def _oncoprint(scores: list[ScoreFiles]) -> Block:
    """The first score that uses alterations orders the patients, and its own come first."""
    features = read_features(RESULTS / "features/sequencing.tsv")
    users = [
        s for s in scores if "sequencing" in s.summary["sources"] and s.summary["status"] == "ok"
    ]
    used = [name.removeprefix("sequencing:") for s in users[:1] for name in s.summary["features"]]
    carriers = features.sum().sort_values(ascending=False, kind="stable")
    ranked = [name for name in used if name in features] + list(carriers.index[carriers > 0])
    shown = list(dict.fromkeys(ranked))[:_ALTERATIONS]
    rows, order = features[shown].sort_values(shown, ascending=False).reset_index(), "alteration"
    if users:
        scored = users[0].table("patients")[["patient", "score"]]
        rows, order = (
            rows.merge(scored).sort_values("score", kind="stable"),
            f"score {users[0].name}",
        )
    return Plot(
        "sequencing.oncoprint",
        f"Alterations, with patients ordered by {order}",
        "Counts are of those measured. Look for alterations that gather at one end, and for "
        "white gaps, which are missing and never wild type.",
        rows if shown else pd.DataFrame(),
        matrices.oncoprint,
    )


def add_to_pages(results: Results, pages: PatientPages) -> None:
    tumours = where(results.table("sequencing/qc.tsv"), role="tumour", status="ok")
    passed = where(results.table("sequencing/variants.tsv"), filter="PASS")
    called = tumours[tumours["input"] != "coverage"]["patient"]
    support = ["patient", *_SUPPORT, "alt_forward", "alt_reverse"]
    pages.add_table("Variants that passed the filters", passed[support], also=called)

    genes = results.table("sequencing/copy_number.tsv").merge(tumours[["sample", "patient"]])
    changed = genes[genes["call"].isin(["gain", "loss"])]
    columns = ["patient", "sample", "gene", "call", "log2", "se"]
    pages.add_table("Gains and losses", changed[columns], also=genes["patient"].unique())
