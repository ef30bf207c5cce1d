"""From a GDC project and a GEO series to a validated score, on 400 genes of the real TCGA-LUAD."""

import numpy as np
import pandas as pd
import pytest

from oncostrat.tables import read_result
from tests.expression import luad
from tests.loopback import serving
from tests.support import oncostrat

QUICK = {"repeats": 1, "bootstraps": 20, "permutations": 0, "random_sets": 0, "jobs": 1}


@pytest.fixture(scope="module")
def runs(data, tmp_path_factory):
    """One study fills the cache. Another, which is then run, must ask the server for nothing."""
    folder = tmp_path_factory.mktemp("accessions")
    fpkm = luad.read_fpkm(data)
    expressed = fpkm.index[fpkm.iloc[:, 2:].median(axis=1) > 2]
    fpkm = fpkm[fpkm["gene_name"].isin(luad.SIGNATURE) | fpkm.index.isin(expressed[::25])]
    surroundings = {
        "score": "published",
        "estimate": None,
        "signature": None,
        "checkpoints": "DKK1",
    }
    with serving(folder / "cache") as server:
        luad.serve(server, data, fpkm.reset_index(drop=True))
        for name in ("fetched", "run"):
            luad.write_config(folder / name, server, data, QUICK, microenvironment=surroundings)
        oncostrat("check", folder / "fetched")
        asked = {"check": list(server.requests)}
        oncostrat("fetch", folder / "fetched", "--cores", 1)
        asked["fetch"], server.requests = server.requests, []
        oncostrat("run", folder / "run", "--cores", 1)
        asked["run"] = server.requests
    return folder, asked


def result(runs, path):
    return read_result(runs[0] / "run/results" / path)


def test_only_fetch_uses_the_network_and_it_does_nothing_else(runs):
    folder, asked = runs
    assert asked["check"] == asked["run"] == []
    assert sum(path.startswith("/gdc/data/") for path in asked["fetch"]) > 380
    rules = {path.name for path in (folder / "fetched/logs").iterdir() if path.is_dir()}
    assert rules == {"download_gdc", "download_geo", "download_gene_reference"}


def test_each_patient_has_the_curated_outcome_once(runs, data):
    cdr = pd.read_csv(data / "expression/tcga_luad/clinical_cdr.tsv", sep="\t", index_col=0)
    both = pd.concat(result(runs, f"expression/{name}/patients.tsv") for name in ("luad", "arrays"))
    assert len(both) == both["patient"].nunique() == 513
    expected = cdr.loc[both["patient"]]
    np.testing.assert_allclose(both["os_time"] * 30.4375, expected["OS.time"])
    assert list(both["os_event"]) == list(expected["OS"])


def test_the_published_score_equals_the_one_computed_in_r(runs, data):
    expected = pd.read_csv(data / "expression/tcga_luad/signature8_expected.tsv", sep="\t")
    expected["patient"] = expected["barcode"].str[:12]
    both = result(runs, "scores/published/patients.tsv").merge(expected, on="patient")
    assert len(both) > 320
    np.testing.assert_allclose(both["score_x"], both["score_y"], atol=0.007)


def test_the_derived_score_is_validated_in_folds_and_on_the_arrays(runs):
    table = result(runs, "scores/signature/performance.tsv").query("metric == 'c_index'")
    c_index = table.set_index(["cohort", "estimate"])["value"]
    assert c_index["arrays", "held_out"] > 0.55
    assert 0.5 < c_index["training", "cross_validated"] < c_index["training", "apparent"]
    screened = result(runs, "scores/signature/screen.tsv")["feature"].str.split(":").str[1]
    assert set(screened) <= set(result(runs, "expression/candidates.tsv")["feature"])


def test_risk_groups_and_signature_genes_are_compared(runs):
    [row] = result(runs, "scores/published/microenvironment/comparison.tsv").itertuples()
    assert row.median_high > row.median_low
    assert row.p < 1e-10
    genes = result(runs, "scores/published/microenvironment/gene_survival.tsv").set_index("gene")
    assert list(genes.index) == luad.SIGNATURE
    assert genes["hr"]["FUT1"] < 1 < genes["hr"]["DKK1"]
