"""Compare a dataset's cases with its controls, gene by gene."""

from pathlib import Path

import pandas as pd

from oncostrat.expression import comparison, edger, moderated_t
from oncostrat.expression.design import require_replicates
from oncostrat.expression.fields import Fields, open_fields
from oncostrat.expression.store import Matrix, linear, write_notes
from oncostrat.stats.tails import benjamini_hochberg
from oncostrat.study.expression_dataset import Description, Differential, Group
from oncostrat.tables import read_result, read_table, write_table

_HEATMAP_GENES = 20
_TESTS = {
    "exact": "edgeR's exact test",
    "lrt": "edgeR's likelihood-ratio test",
    "ql": "edgeR's quasi-likelihood F-test",
    "moderated_t": "limma's moderated t-test",
}
_EDGER = "Robinson, McCarthy and Smyth (2010) Bioinformatics 26:139"
_LIMMA = "Smyth (2004) Stat Appl Genet Mol Biol 3:3"


def run(
    *,
    described: Description,
    group: Group,
    settings: Differential,
    split: tuple[float, int, bool] | None,
    matrix: Path,
    fields: Path,
    samples: Path,
    de: Path,
    heatmap: Path,
    compared: Path,
    notes: Path,
) -> None:
    """`split` is the classifier's share of test samples, its seed, and whether they stay in."""
    data = Matrix.load(matrix)
    known = open_fields(read_table(fields, ["sample"]), described)
    plan = read_result(samples, ["platform"]).set_index("sample").dropna(subset="group")
    plan["label"] = known.text(group.field)
    aliquots = comparison.further_aliquots(known, plan)
    plan = plan.drop(aliquots)
    plan["held_out"], plan["tested"] = False, True
    if split:
        share, seed, pooled = split
        plan["unit"] = comparison.split_units(known, plan["patient"], settings.replicates)
        plan["held_out"] = comparison.held_out(plan["group"], plan["unit"], share, seed)
        plan["tested"] = ~plan["held_out"] | pooled
    tested = plan[plan["tested"]]
    require_replicates(tested["group"], group, "Lower the classifier's `internal_test`.")

    table, text, citation = _test(data, known, tested, settings)
    table.insert(2, "fdr", benjamini_hochberg(table["p"].to_numpy()))
    table = table.rename_axis("gene").sort_values(["p", "gene"])
    write_table(table.reset_index(), de)
    write_table(_top_genes(table, data.values, tested["group"]), heatmap)
    columns = ["group", "label", "platform", "unit", "held_out", "tested"]
    write_table(plan.reindex(columns=columns).reset_index(), compared)

    sizes = tested["group"].value_counts()
    sides = f"{sizes['case']} cases ({', '.join(group.case)}) and {sizes['control']} controls"
    sentences = [f"{sides} ({', '.join(group.control)}) were compared {text}."]
    if aliquots:
        sentences.append(f"{len(aliquots)} further samples of the same patients were left out.")
    if unseen := len(plan) - len(tested):
        sentences.append(f"The classifier's {unseen} internal test samples took no part in it.")
    write_notes(notes, sentences, [citation], ["edgepython"])


def _test(
    data: Matrix, fields: Fields, tested: pd.DataFrame, settings: Differential
) -> tuple[pd.DataFrame, str, str]:
    covariates = comparison.covariate_table(fields, tested, settings.covariates)
    if tested["platform"].nunique() > 1:
        covariates["platform"] = tested["platform"]
    design = comparison.design_matrix(tested["group"], covariates)
    method = comparison.choose_method(
        settings, counts=data.counts is not None, array=data.is_array, adjusted=design.shape[1] > 2
    )
    values = data.values[tested.index]
    if method == "moderated_t":
        trend = not data.is_array if settings.trend is None else settings.trend
        table = moderated_t.compare_values(values, design, trend=trend)
        basis = data.units + (", with a mean-variance trend" if trend else "")
    else:
        counts = linear(values, data.units) if data.counts is None else data.counts[tested.index]
        table = edger.compare_counts(counts.dropna(), design, method)
        basis = f"{'linear intensities' if data.is_array else 'counts'}, after filterByExpr and TMM"
    adjusted = f", adjusted for {', '.join(covariates.columns)}" if design.shape[1] > 2 else ""
    text = f"at {len(table):,} genes by {_TESTS[method]} on {basis}{adjusted}"
    return table, text, _LIMMA if method == "moderated_t" else _EDGER


def _top_genes(table: pd.DataFrame, values: pd.DataFrame, groups: "pd.Series[str]") -> pd.DataFrame:
    """The most significant genes in each direction, with controls first."""
    sides = (table["log2fc"] > 0, table["log2fc"] < 0)
    genes = [gene for side in sides for gene in table.index[side][:_HEATMAP_GENES]]
    top = values.loc[genes, groups.sort_values(ascending=False, kind="stable").index]
    z = top.sub(top.mean(axis=1), axis=0).div(top.std(axis=1), axis=0)
    cells = pd.MultiIndex.from_product([top.index, top.columns], names=["gene", "sample"])
    tidy = cells.to_frame(index=False)
    return tidy.assign(
        group=tidy["sample"].map(groups), value=top.to_numpy().ravel(), z=z.to_numpy().ravel()
    )
