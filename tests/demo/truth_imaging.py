"""What the demo must recover of the truth planted by `oncostrat.demo.imaging`."""

import json

import numpy as np
import pandas as pd
import pytest

from oncostrat.demo.imaging import GAIN, SCANNED
from oncostrat.tables import read_result


def by_patient(path):
    return read_result(path).set_index("patient")


def check_every_lesion_has_its_planted_size_and_suvmax(study_dir):
    found = by_patient(study_dir / "results/imaging/lesions.tsv")
    planted = by_patient(study_dir / "synthetic/imaging/truth.tsv")
    assert len(found) == sum(SCANNED.values())
    np.testing.assert_allclose(found["max"], planted["max"], rtol=1e-4)
    given = found["mask"].isna()
    np.testing.assert_allclose(found["voxels"][given], planted["voxels"][given], atol=1)
    assert (~given).sum() == 1
    np.testing.assert_allclose(found["voxels"][~given], planted["voxels"][~given], rtol=0.1)


def check_the_icc_filter_keeps_some_features_and_drops_others(study_dir):
    icc = read_result(study_dir / "results/scores/texture/recipe/icc.tsv")
    assert len(icc) == 1037
    assert 0.05 < icc["stable"].mean() < 0.95


def check_combat_removes_the_planted_centre_effect(study_dir):
    folder = study_dir / "results/scores/texture"
    patients = by_patient(folder / "patients.tsv")
    mean = by_patient(study_dir / "results/features/imaging.tsv")["PET_original_firstorder_Mean"]
    by_centre = mean.groupby(patients["centre"]).mean()
    assert by_centre["south"] / by_centre["north"] == pytest.approx(GAIN["south"], abs=0.05)

    training = patients[patients["cohort"] == "training"]
    terms = read_result(folder / "contributions.tsv").join(training["centre"], "patient", "inner")
    gaps = pd.DataFrame(
        {
            column: terms.groupby(["feature", "centre"])[column]
            .mean()
            .unstack()
            .diff(axis=1)["south"]
            / terms.groupby("feature")["value"].std()
            for column in ("value", "harmonised")
        }
    ).abs()
    assert gaps["harmonised"].mean() < gaps["value"].mean()
    assert gaps["harmonised"].max() < 0.5


def check_the_texture_score_follows_the_planted_heterogeneity(study_dir):
    folder = study_dir / "results/scores/texture"
    score = by_patient(folder / "patients.tsv")["score"]
    assert score.corr(by_patient(study_dir / "synthetic/truth.tsv")["heterogeneity"]) > 0.7
    assert json.loads((folder / "summary.json").read_text())["headline"]["value"] > 0.65
