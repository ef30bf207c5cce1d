"""A local count matrix through `oncostrat run`: 16 TCGA-LUAD tumours and 16 normals."""

import json

import numpy as np
import pandas as pd
import pytest

from oncostrat.tables import read_features, read_result
from tests.support import oncostrat, write_study


@pytest.fixture(scope="module")
def counts(data):
    return data / "expression/tcga_luad/star_counts_16tumour_16normal.tsv.gz"


def configure(folder, counts, unit):
    dataset = {
        "matrix": counts,
        "scale": "counts",
        "samples": "samples.tsv",
        "group": {"field": "tissue", "case": "tumour", "control": "normal"},
        "endpoints": {"os": {"time": "time", "event": "dead", "unit": unit}},
    }
    write_study(folder, {"expression": {"datasets": {"mine": dataset}}})


@pytest.fixture(scope="module")
def study(counts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("counts")
    names = pd.read_csv(counts, sep="\t", index_col=0, nrows=1).columns
    tissue = np.where(names.str.endswith("01A"), "tumour", "normal")
    samples = pd.DataFrame({"sample": names, "tissue": tissue, "time": 2, "dead": "yes"})
    samples.to_csv(folder / "samples.tsv", sep="\t", index=False)
    configure(folder, counts, "years")
    oncostrat("run", folder, "--cores", 1)
    return folder


def test_fold_changes_and_p_values_equal_edger(study, data):
    # exactTest(estimateDisp(calcNormFactors(y[filterByExpr(y), , keep.lib.sizes=FALSE]), design))
    path = data / "expression/tcga_luad/star_counts_edger_expected.csv.gz"
    expected = pd.read_csv(path, index_col=0)
    found = read_result(study / "results/expression/mine/de.tsv").set_index("gene")
    assert set(found.index) == set(expected.index)
    found = found.loc[expected.index]
    np.testing.assert_allclose(found["log2fc"], expected["logFC"], atol=1e-7)
    np.testing.assert_allclose(found["p"], expected["PValue"], rtol=1e-6)
    np.testing.assert_allclose(found["mean"], expected["logCPM"], atol=1e-3)


def test_only_tumours_become_patients_with_log_cpm_of_their_own_reads(study, counts):
    reads = pd.read_csv(counts, sep="\t", index_col=0)["TCGA.50.6595.01A"]
    reads.index = reads.index.str[:15]  # The _PAR_Y copy of a gene is that gene.
    features = read_features(study / "results/features/mine.tsv")
    assert features.shape == (16, reads.index.nunique())
    expected = np.log2(reads.groupby(level=0, sort=False).sum() / reads.sum() * 1e6 + 1)
    np.testing.assert_allclose(features.loc["TCGA-50-6595"], expected)
    assert (
        json.loads((study / "results/features/mine.json").read_text())["units"] == "log2(CPM + 1)"
    )
    qc = read_result(study / "results/expression/qc.tsv")
    assert list(qc.columns[:6]) == ["sample", "patient", "status", "cause", "fix", "log"]
    assert list(qc["note"].dropna()) == ["normal tissue"] * 16


def test_editing_an_endpoint_reruns_the_outcomes_alone(study, counts):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in (study / "results").rglob("*.tsv")}

    before = stamps()
    configure(study, counts, "months")
    oncostrat("run", study, "--cores", 1)
    patients = study / "results/expression/mine/patients.tsv"
    ours = [path for path in before if {"features", "expression"} & set(path.parts[-3:])]
    assert [path for path in ours if stamps()[path] != before[path]] == [patients]
    assert set(read_result(patients)["os_time"]) == {2}
