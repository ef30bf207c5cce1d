"""What the demo must recover of the truth planted by `oncostrat.demo.expression`."""

import numpy as np

from oncostrat.demo.expression import BYSTANDERS, DOWN, UP
from oncostrat.tables import read_features, read_result


def check_candidates_are_the_planted_programme(study_dir):
    found = read_result(study_dir / "results/expression/candidates.tsv").set_index("feature")
    planted = dict.fromkeys(UP + BYSTANDERS, 1) | dict.fromkeys(DOWN, -1)
    right = [gene for gene, sign in found["direction"].items() if planted.get(gene) == sign]
    assert len(right) >= 0.9 * len(planted)
    assert len(right) >= 0.9 * len(found)


def check_only_tumours_are_patients(study_dir):
    assert len(read_features(study_dir / "results/features/tumours.tsv")) == 300
    assert read_result(study_dir / "results/expression/gefitinib/patients.tsv").empty


def check_enrichment_finds_the_planted_sets(study_dir):
    table = read_result(study_dir / "results/expression/enrichment.tsv")
    found = table[(table["source"] == "shared genes") & (table["fdr"] < 0.001)]
    assert set(zip(found["direction"], found["term"], strict=True)) == {
        ("up", "Resistance programme"),
        ("up", "Adaptation to culture"),
        ("down", "Drug response"),
    }


def check_classifier_recognises_resistant_cells_of_another_laboratory(study_dir):
    folder = study_dir / "results/scores/signature/classifier"
    auc = read_result(folder / "performance.tsv").query("dataset == 'all'").set_index("set")["auc"]
    assert auc["internal_test"] > 0.85
    assert auc["external_test"] > 0.85
    first = read_result(folder / "pca.tsv").groupby(["stage", "dataset"])["pc1"].mean()
    assert np.ptp(first["after"]) < np.ptp(first["before"]) / 4


def check_cell_fractions_are_the_planted_ones(study_dir):
    truth = read_features(study_dir / "synthetic/expression/true_fractions.tsv")
    table = read_result(study_dir / "results/expression/tumours/composition.tsv")
    found = table.query("kind == 'fraction'").pivot(index="patient", columns="measure")["value"]
    assert (found - truth).abs().to_numpy().mean() < 0.02


def check_high_risk_tumours_have_more_stroma_but_no_more_immune_cells(study_dir):
    folder = study_dir / "results/scores/signature/microenvironment"
    table = read_result(folder / "comparison.tsv").set_index("measure")
    higher = np.sign(table["median_high"] - table["median_low"]).where(table["fdr"] < 0.001, 0)
    planted = {"stromal": 1, "Macrophages": 1, "CD274": 1, "CD8 T cells": -1, "immune": 0}
    assert higher[list(planted)].to_dict() == planted
    genes = read_result(folder / "gene_survival.tsv").query("cohort == 'validation'")
    assert (genes["gene"].isin(UP + DOWN)).any()
    assert (genes["hr"][genes["gene"].isin(UP)] > 1).all()
    assert (genes["hr"][genes["gene"].isin(DOWN)] < 1).all()
