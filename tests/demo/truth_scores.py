"""What the demo's scores must recover of the truth planted by `oncostrat.demo.cohort`."""

import json

import numpy as np

from oncostrat.demo.cohort import ALTERATIONS
from oncostrat.tables import read_result


def summary(study_dir, score):
    return json.loads((study_dir / "results/scores" / score / "summary.json").read_text())


def table(study_dir, score, name):
    return read_result(study_dir / "results/scores" / score / f"{name}.tsv")


def check_the_interaction_score_selects_each_planted_alteration_with_its_sign(study_dir):
    weights = table(study_dir, "benefit", "terms").set_index("feature")["weight"]
    for name, (_, effect) in ALTERATIONS.items():
        if effect:
            assert np.sign(weights[f"sequencing:{name}"]) == np.sign(effect), name


def check_both_predictive_scores_validate_on_held_out_patients(study_dir):
    for score in ("benefit", "published"):
        found = summary(study_dir, score)
        assert found["headline"]["estimate"] == "held_out"
        assert found["headline"]["lower"] > 1
        assert found["p_value"]["value"] < 0.01
        benefit = table(study_dir, score, "benefit")
        hr = benefit.query("cohort == 'validation' and endpoint == 'dfs'").set_index("group")["hr"]
        assert hr[found["groups"][0]] < 1 < hr[found["groups"][-1]]


def check_the_gene_scores_follow_the_planted_resistance_and_add_to_the_clinic(study_dir):
    planted = read_result(study_dir / "synthetic/truth.tsv").set_index("patient")["resistance"]
    for score in ("signature", "fused"):
        found = summary(study_dir, score)
        assert table(study_dir, score, "patients").set_index("patient")["score"].corr(planted) > 0.7
        assert found["headline"]["lower"] > 0.55
        assert found["gain"]["value"] > 0


def check_every_derived_score_beats_its_permutations(study_dir):
    for score in ("benefit", "texture", "signature", "fused"):
        tests = table(study_dir, score, "performance").query("estimate == 'permutation'")
        assert tests.query("metric != 'random_sets_p'")["value"].item() <= 0.05, score


def check_every_patient_is_scored_or_accounted_for(study_dir):
    everyone = sorted(read_result(study_dir / "synthetic/patients.tsv")["patient"])
    for score in ("benefit", "published", "texture", "signature", "fused"):
        scored, dropped = (table(study_dir, score, name) for name in ("patients", "dropped"))
        assert sorted([*scored["patient"], *dropped["patient"]]) == everyone
