"""`best_subset` on real tables. validation/scores_real.py runs these with default validation."""

import pytest

from oncostrat.scores.api import validate_score
from oncostrat.study import ready_table
from oncostrat.study.config import Study
from oncostrat.study.patients import read_patients
from tests.scores import real

QUICK = {"folds": 3, "repeats": 1, "bootstraps": 20, "permutations": 0}


@pytest.mark.parametrize(
    ("config", "cohorts", "columns"),
    [
        (real.head_neck, {"training": 192, real.HELD_OUT_CENTRE: 81}, 1322),
        (real.lung1, {"training": 421}, 190),
    ],
)
def test_best_subset_runs_and_its_honest_estimate_is_below_the_apparent(
    data, config, cohorts, columns
):
    study = Study.model_validate(config(data, **QUICK))
    table = study.tables["ct"]
    features = ready_table.read_ready_features(ready_table.open_table(table), table)
    settings = study.scores["texture"].model_dump(exclude_unset=True)
    results = validate_score({"ct": features}, read_patients(study.patients), **settings, top=6)
    assert results.summary["cohorts"] == cohorts
    assert len(results.tables["screen"]) == columns
    assert 2 <= len(results.model.terms) <= 6
    assert 0.45 < results.summary["headline"]["value"] < results.summary["apparent"]["value"]
