import json

import numpy as np
import pandas as pd
import pytest

from oncostrat.errors import InputError
from oncostrat.scores import classifier
from oncostrat.scores.classifier_forest import auc, harmonise, principal_components
from oncostrat.scores.model import Model, Term
from oncostrat.tables import read_result, write_table
from tests.support import rscript

TABLES = ("performance", "roc", "predictions", "pca", "tuning", "genes")


def laboratories(effect, seed=0):
    """Two datasets to split and one to test, each with its own shift of every gene."""
    rng = np.random.default_rng(seed)
    plan = pd.DataFrame(
        {"dataset": np.repeat(["a", "b", "c"], 40), "sample": np.arange(120).astype(str)}
    )
    plan["id"] = plan["unit"] = plan["sample"]
    plan["batch"], plan["group"] = plan["dataset"], np.resize(["case", "control"], 120)
    inside = np.resize(["training", "training", "internal_test", "internal_test"], 120)
    plan["set"] = np.where(plan["dataset"] == "c", "external_test", inside)
    values = rng.normal(size=(120, 50)) + np.repeat(rng.normal(8, 3, (3, 50)), 40, axis=0)
    values[::2, :3] += effect
    return plan, pd.DataFrame(values).add_prefix("G")


def classify(folder, plan, values, genes=("G0", "G1", "G2"), pooled=False):
    terms = [Term(name=gene, source="luad", weight=1) for gene in genes]
    Model(aim="prognostic", terms=terms, cutoffs=[0], groups=["low", "high"]).save(folder / "model")
    write_table(plan, folder / "samples")
    write_table(values.assign(id=plan["id"]), folder / "values")
    files = {name: folder / name for name in (*TABLES, "methods", "samples", "values", "model")}
    classifier.run(pooled=pooled, trees=25, folds=3, seed=1, **files)
    return {name: read_result(folder / name) for name in TABLES}


def test_planted_genes_classify_a_new_laboratory(tmp_path):
    found = classify(tmp_path, *laboratories(2), genes=("G0", "G1", "G2", "ABSENT"))
    table = found["performance"].set_index(["set", "dataset"])
    assert list(table.loc["external_test", "all"][["cases", "controls"]]) == [20, 20]
    assert (table["auc"] > 0.9).all()
    for name, curve in found["roc"].groupby("set"):
        assert np.trapezoid(curve["tpr"], curve["fpr"]) == pytest.approx(table["auc"][name, "all"])
    assert list(found["genes"]["used"]) == [1, 1, 1, 0]
    spread = found["pca"].groupby(["stage", "dataset"])["pc1"].mean().groupby("stage").std()
    assert spread["after"] < spread["before"] / 10


def test_test_labels_change_no_prediction(tmp_path):
    plan, values = laboratories(1)
    before = classify(tmp_path, plan, values)
    flipped = plan["group"].map({"case": "control", "control": "case"})
    after = classify(
        tmp_path, plan.assign(group=plan["group"].where(plan["set"] == "training", flipped)), values
    )
    assert list(after["predictions"]["probability"]) == list(before["predictions"]["probability"])
    np.testing.assert_allclose(after["performance"]["auc"], 1 - before["performance"]["auc"])


@pytest.mark.parametrize("pooled", [False, True])
def test_test_values_shape_the_forest_only_if_pooled(tmp_path, pooled):
    plan, values = laboratories(1)
    before = classify(tmp_path, plan, values, pooled=pooled)["genes"]
    values[(plan["set"] != "training") & (plan["dataset"] != "b")] *= 3
    assert classify(tmp_path, plan, values, pooled=pooled)["genes"].equals(before) != pooled
    assert json.loads((tmp_path / "methods").read_text())["pooled"] == pooled


def test_a_score_without_genes_gives_empty_tables_and_says_so(tmp_path):
    found = classify(tmp_path, *laboratories(1), genes=())
    assert [name for name in TABLES if len(found[name])] == ["pca"]
    assert "No forest was grown" in (tmp_path / "methods").read_text()


def test_replicates_of_two_cell_lines_are_too_few_to_tune_on(tmp_path):
    plan, values = laboratories(1)
    with pytest.raises(InputError, match="Too few replicates"):
        classify(tmp_path, plan.assign(unit=plan["dataset"] + plan["group"]), values)


def test_auc_combat_and_pca_equal_r(tmp_path):
    plan, values = laboratories(1)
    write_table(values.assign(batch=plan["batch"], group=plan["group"]), tmp_path / "x.tsv")
    code = """x <- read.delim(commandArgs(TRUE))
    r <- pROC::roc(x$group, round(x$G0), levels=c("control", "case"), direction="<")
    invisible(capture.output(y <- t(sva::ComBat(t(x[1:50]), x$batch))))
    cat(format(c(pROC::auc(r), pROC::var(r), abs(prcomp(y)$x[1, 1:2])), digits=15))"""
    area, variance, *first = map(float, rscript(code, tmp_path / "x.tsv").split())
    found, lower, upper = auc(values["G0"].round().to_numpy(), (plan["group"] == "case").to_numpy())
    width = np.log(upper / (1 - upper) * (1 - lower) / lower) * area * (1 - area)
    assert (found, width) == pytest.approx((area, 2 * 1.959964 * variance**0.5))
    adjusted = harmonise(values.to_numpy(), plan["batch"].to_numpy(str), np.ones(120, bool))
    assert np.abs(principal_components(adjusted)[0][0]) == pytest.approx(first)
