"""The demo's planted alterations must come back, whichever way each patient's data entered."""

from oncostrat.demo.cohort import ALTERATIONS
from oncostrat.tables import read_features, read_result


def check_every_planted_alteration_is_recovered(study):
    truth = read_features(study / "synthetic/truth.tsv")[list(ALTERATIONS)]
    features = read_features(study / "results/features/sequencing.tsv")
    assert features.loc[truth.index, truth.columns].compare(truth).empty
    assert (features["EGFR_mutation"] == 1).all()


def check_every_sequenced_sample_passes(study):
    qc = read_result(study / "results/sequencing/qc.tsv")
    assert set(qc["input"]) == {"fastq", "vcf", "maf", "coverage"}
    assert set(qc["status"]) == {"ok"}


def check_germline_variants_are_seen_and_filtered(study):
    variants = read_result(study / "results/sequencing/variants.tsv")
    common = variants[variants["population_af"].notna()]
    assert common["sample"].nunique() == 4
    assert common["filter"].str.contains("population").all()
