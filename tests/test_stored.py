"""What earlier releases wrote. The files under stored/ are never edited."""

import pytest
from numpy.testing import assert_allclose

import oncostrat
from oncostrat.study.config import load_study
from tests.support import ROOT

RELEASES = sorted((ROOT / "tests" / "stored").iterdir())
MODELS = [model for release in RELEASES for model in sorted(release.glob("*.json"))]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_stored_config_still_opens(release, monkeypatch):
    monkeypatch.chdir(release)
    assert list(load_study().scores) == ["benefit", "published", "texture", "signature", "fused"]


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_still_gives_its_scores(path):
    then = oncostrat.read_result(path.with_suffix(".tsv")).set_index("patient")
    features = then.drop(columns=["centre", "score", "group"])
    now = oncostrat.score_patients(oncostrat.load_model(path), features, then["centre"]).patients
    assert_allclose(now["score"], then["score"], rtol=1e-12)
    assert list(now["group"]) == list(then["group"])
