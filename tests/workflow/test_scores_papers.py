"""The studies in config/papers/, on the real data, against the figures known for them."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from neuroCombat import neuroCombat
from numpy.testing import assert_allclose

from oncostrat.tables import read_result
from tests import browser
from tests.support import ROOT, oncostrat


def paper(name, tmp_path_factory, files, scores):
    folder = shutil.copytree(ROOT / "config/papers" / name, tmp_path_factory.mktemp("s") / name)
    (folder / "data").mkdir()
    for path in files:
        (folder / "data" / path.name).symlink_to(path)
    if (folder / "prepare.py").exists():
        subprocess.run([sys.executable, folder / "prepare.py"], check=True)
    oncostrat("run", folder, *(f"results/scores/{s}/summary.json" for s in scores), "--cores", 1)
    return folder / "results/scores"


def estimates(score):
    table = read_result(score / "performance.tsv")
    return table.set_index(["cohort", "estimate", "metric"])["value"].sort_index()


@pytest.fixture(scope="module")
def trial(data, tmp_path_factory):
    return paper(
        "interaction-score",
        tmp_path_factory,
        [data / "trial/multigene-171_combined.csv"],
        [],  # Everything, with the report.
    )


@pytest.fixture(scope="module")
def radiomics(data, tmp_path_factory):
    files = [data / "imaging/KeyData.xlsx"]
    return paper("radiomics-score", tmp_path_factory, files, scores=["published", "mapped"])


def test_the_screen_equals_coxph_and_selects_table_1(trial, data):
    screen = read_result(trial / "benefit/screen.tsv")
    screen.index = screen["feature"].str.removeprefix("panel:")
    table_1 = {"RB1": 2.88, "NKX2_1_Gain": -2.72, "CDK4_Gain": -2.26, "TP53_E4E5mis": -2.11}
    assert screen.query("selected == 1")["z"].round(2).to_dict() == table_1 | {"MYC_Gain": -1.98}
    expected = pd.read_csv(data / "trial/expected_interactions_efron.csv", index_col="f")
    tested = screen.dropna(subset="z")
    assert set(tested.index) >= set(expected.query("n > 8 and abs(z) > 0.01").index) & set(
        screen.index
    )
    ours = tested[["hr", "lower", "upper", "z", "p", "carriers", "carrier_events"]]
    assert_allclose(
        ours, expected.loc[tested.index, ["iHR", "lo", "hi", "z", "p", "n", "ev"]], 1e-6
    )


def test_groups_and_their_benefit_are_the_paper_s(trial):
    benefit = read_result(trial / "benefit/benefit.tsv").query("group != 'all'")
    dfs, os = (
        benefit.query(f"estimate == 'apparent' and endpoint == '{e}'") for e in ("dfs", "os")
    )
    assert (dfs["experimental"] + dfs["control"]).tolist() == [60, 87, 24]
    assert dfs["hr"].round(3).tolist() == [0.211, 0.612, 3.064]
    assert os["hr"].round(2).tolist() == [0.47, 1.14, 2.22]
    assert dfs["survival_ratio"].iloc[0] == pytest.approx(6.4, abs=0.05)
    assert dfs["median_difference"].iloc[[0, 2]].tolist() == pytest.approx([25.4, -14.9], abs=0.11)
    p = estimates(trial / "benefit")["training", "apparent", "interaction_p"]
    assert p == pytest.approx(4.285e-6, rel=1e-3)


def test_validation_gives_the_paper_s_figures_and_an_honest_p(trial):
    groups = read_result(trial / "benefit/patients.tsv")["loo_group"].value_counts()
    assert groups[["favours_experimental", "intermediate", "favours_control"]].tolist() == [
        47,
        103,
        21,
    ]
    found = estimates(trial / "benefit")["training"]
    assert found["leave_one_out", "interaction_p"] == pytest.approx(0.0135, abs=1e-4)
    # Two standard errors of a share of 100 repeats.
    assert found["cross_validated", "share_p_below@0.05"] == pytest.approx(0.75, abs=0.09)
    assert found["cross_validated", "share_p_below@0.1"] == pytest.approx(0.86, abs=0.07)
    assert found["permutation", "interaction_p"] == pytest.approx(0.02, abs=0.01)


def test_minerva_makes_the_same_groups_and_claims_no_validation(trial):
    derived, published = (read_result(trial / s / "patients.tsv") for s in ("benefit", "published"))
    assert_allclose(published["score"], derived["score"], atol=0.02)
    assert sorted(published["group"].value_counts()) == [24, 60, 87]
    assert json.loads((trial / "published/summary.json").read_text())["headline"] is None


def harmonised(score):
    table = read_result(score / "contributions.tsv")
    wide = table.pivot_table("harmonised", "patient", "feature")
    return wide.rename(columns=lambda name: name.removeprefix("imaging:"))


def test_pooled_combat_gives_the_authors_columns_and_c_indices(radiomics):
    ours, theirs = (
        harmonised(radiomics / "published"),
        read_result(radiomics / "../../data/patients.tsv"),
    )
    centres = theirs[["centre"]]
    neuro = neuroCombat(theirs[ours.columns].to_numpy().T, centres, "centre")["data"].T
    assert_allclose(ours, neuro, rtol=1e-9)
    # The authors' kurtoses are themselves 3e-5 SD away from neuroCombat's.
    gaps = ours.to_numpy() - theirs["ComBat_" + ours.columns].to_numpy()
    assert np.abs(gaps / ours.std().to_numpy()).max() < 1e-4
    c = estimates(radiomics / "published").xs("c_index", level="metric").droplevel("estimate")
    assert c[["training", "internal", "external"]].round(4).tolist() == [0.6306, 0.6383, 0.5928]
    summary = json.loads((radiomics / "published/summary.json").read_text())
    assert summary["cutoffs"] == pytest.approx([-0.0689], abs=5e-5)
    assert "pooled" in summary["cautions"][0]
    # The known AUCs count the one censored patient as a case, where these weight for censoring.
    auc = estimates(radiomics / "published")["external", "held_out"][["auc@10", "auc@12", "auc@14"]]
    assert auc.tolist() == pytest.approx([0.579, 0.690, 0.758], abs=0.004)


def test_the_outlier_turns_kurtoses_negative_only_in_pooled_combat(radiomics):
    negative = {
        name: int((harmonised(radiomics / name)["CT_wavelet-HHH_firstorder_Kurtosis"] < 0).sum())
        for name in ("published", "mapped")
    }
    assert negative == {"published": 108, "mapped": 0}


def test_resistance8_on_tcga_luad(data, tmp_path_factory):
    folder = data / "expression/tcga_luad"
    files = [folder / "fpkm_protein_coding.tsv.gz", folder / "clinical_cdr.tsv"]
    score = (
        paper("expression-signature", tmp_path_factory, files, scores=["published"]) / "published"
    )
    patients = read_result(score / "patients.tsv").set_index("patient")
    assert (len(patients), patients["event"].sum()) == (500, 182)
    expected = pd.read_csv(folder / "signature8_expected.tsv", sep="\t")
    assert_allclose(patients["score"][expected["barcode"].str[:12]], expected["score"], atol=0.007)
    found = estimates(score)["training", "apparent"]
    assert found["c_index"] == pytest.approx(0.646, abs=5e-4)
    assert np.log(found["logrank_p"]) == pytest.approx(np.log(7.6e-6), abs=0.02)
    auc = found[["auc@36", "auc@60", "auc@120"]].tolist()
    assert auc == pytest.approx([0.659, 0.655, 0.708], abs=0.001)


def test_the_trials_report_works_offline_in_a_browser(trial):
    browser.read_as_a_user(trial.parent / "report.html")
