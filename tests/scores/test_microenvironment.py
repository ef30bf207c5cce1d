import numpy as np
import pandas as pd
import pytest

from oncostrat.scores import microenvironment
from oncostrat.scores.model import Model, Term
from oncostrat.study.sources import SourceDescription
from oncostrat.tables import read_result, write_table
from tests.support import rscript

TABLES = ("values", "comparison", "gene_survival", "gene_curves")


@pytest.fixture
def patients():
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"patient": [f"P{n}" for n in range(90)], "cohort": "training"})
    table["group"], table["EGFR"] = np.resize(["low", "high"], 90), rng.normal(size=90)
    table["time"] = rng.exponential(20 * np.exp(-table["EGFR"])).round() + 1
    table["event"] = rng.integers(0, 2, 90)
    table["rich"] = (rng.normal(size=90) + (table["group"] == "high")).round(1)
    return table.assign(plain=rng.normal(size=90), absent=0.0, TP53=1.0)


def compare(folder, patients, genes):
    terms = [Term(name=name, source=source, weight=1) for source, name in genes]
    sources = {"panel": SourceDescription(kind="table")}
    model = Model(
        aim="prognostic", terms=terms, cutoffs=[0], groups=["low", "high"], sources=sources
    )
    model.save(folder / "model")
    measures = patients.melt("patient", ["rich", "plain", "absent"], var_name="measure")
    write_table(measures.assign(kind="fraction"), folder / "composition")
    write_table(patients[["patient", "EGFR", "TP53"]], folder / "features")
    write_table(patients, folder / "patients")
    microenvironment.run(
        datasets=["luad"],
        compositions=[folder / "composition"],
        features=[folder / "features"],
        **{name: folder / name for name in (*TABLES, "methods", "patients", "model")},
    )
    return {name: read_result(folder / name) for name in TABLES}


def test_comparisons_and_gene_survival_equal_r(tmp_path, patients):
    found = compare(tmp_path, patients, [("luad", "EGFR"), ("panel", "TP53")])
    code = """library(survival); x <- read.delim(commandArgs(TRUE)); x$up <- x$EGFR > median(x$EGFR)
    p <- sapply(x[c("rich", "plain")], function(v) wilcox.test(v ~ x$group, exact=FALSE)$p.value)
    y <- Surv(x$time, x$event)
    cat(format(c(p, p.adjust(p, "BH"), summary(coxph(y ~ x$up))$conf.int[c(1, 3, 4)],
                 pchisq(survdiff(y ~ x$up)$chisq, 1, lower.tail=FALSE),
                 min(survfit(y[x$up] ~ 1)$surv)), digits=15))"""
    expected = np.array(rscript(code, tmp_path / "patients").split(), float)
    comparison = found["comparison"].set_index("measure")[["p", "fdr"]]
    np.testing.assert_allclose(comparison[:2].T.to_numpy().ravel(), expected[:4])
    assert comparison.loc["absent"].isna().all()
    assert list(found["gene_survival"]["gene"]) == ["EGFR"]
    np.testing.assert_allclose(
        found["gene_survival"].loc[0, ["hr", "lower", "upper", "p"]].astype(float),
        expected[4:8],
        1e-6,
    )
    high = found["gene_curves"].query("group == 'high'")
    assert high["survival"].min() == pytest.approx(expected[8])


def test_a_constant_gene_has_no_test_and_a_score_without_patients_no_rows(tmp_path, patients):
    found = compare(tmp_path, patients, [("luad", "TP53")])
    assert found["gene_survival"][["hr", "p", "fdr"]].isna().all(axis=None)
    assert all(table.empty for table in compare(tmp_path, patients[:0], []).values())
