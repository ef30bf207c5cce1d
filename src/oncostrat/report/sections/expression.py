"""The expression arm's section: genes that differ, and what they have in common."""

from functools import partial
from pathlib import Path

import numpy as np

from oncostrat.report.blocks import Block, Listing, Plot, Section
from oncostrat.report.files import Results
from oncostrat.report.plots import distributions, estimates, matrices

_TERMS = 8


def expression_section(results: Results) -> Section:
    section = Section("expression", "Expression")
    datasets = [Path(folder).name for folder in results.folders("expression/*/de.tsv")]
    genes = {name: results.table(f"expression/{name}/de.tsv") for name in datasets}
    for name in datasets:
        significant = int((genes[name]["fdr"] < 0.05).sum())
        section.add(
            Plot(
                f"expression.{name}.volcano",
                f"Differential expression: {name}",
                f"{significant:,} of {len(genes[name]):,} genes have FDR < 0.05. Most genes should "
                "sit near 0; a cloud that leans to one side suggests a batch or scaling problem.",
                genes[name].dropna(subset="p"),
                distributions.volcano,
            )
        )
    for name in datasets:
        section.add(
            Plot(
                f"expression.{name}.heatmap",
                f"The most significant genes: {name}",
                "These genes were picked to separate the groups. Look for a sample that resembles "
                "the other group: it may be mislabelled.",
                results.table(f"expression/{name}/heatmap.tsv"),
                matrices.heatmap,
            )
        )
    if results.has("expression/candidates.tsv"):
        section.add(*_overlap(results))
    if results.has("expression/enrichment.tsv"):
        section.add(*_enrichment(results))
    return section


def _overlap(results: Results) -> list[Block]:
    rows = results.table("expression/overlap.tsv")
    names = sorted({name for joined in rows["datasets"] for name in joined.split("&")})
    caption = "Genes that differ in the same direction in every dataset are the candidates."
    if len(names) not in (2, 3):
        return [Listing("Genes shared between datasets", rows, caption)]
    draw = partial(matrices.venn, names=names)
    return [Plot("expression.overlap", "Genes shared between datasets", caption, rows, draw)]


def _enrichment(results: Results) -> list[Block]:
    rows = results.table("expression/enrichment.tsv").sort_values("p", kind="stable")
    shared = rows[rows["source"] == "shared genes"]
    blocks: list[Block] = []
    for (source, direction), own in (shared if len(shared) else rows).groupby(
        ["source", "direction"]
    ):
        top = own.head(_TERMS)
        # Some collections name a set by its GO number alone, and others describe it by a link.
        numbered = top["term"].str.fullmatch(r"GO:\d+") & top["description"].notna()
        top = top.assign(term=top["term"].mask(numbered, top["description"]))
        blocks.append(
            Plot(
                f"expression.enrichment.{source}.{direction}",
                f"Gene sets: {source}, {direction} in cases",
                "Only blue sets have FDR < 0.05, against the background of the genes measured.",
                top.assign(
                    strength=-np.log10(top["p"].clip(lower=1e-300)), selected=top["fdr"] < 0.05
                ),
                partial(estimates.bars, label="term", value="strength", axis="−log10 p"),
            )
        )
    table = rows.drop(columns=["description", "genes"]).head(200)
    return [*blocks, Listing("The most enriched gene sets", table, folded=True)]
