"""A simulated cohort, good samples and broken ones together, through one `oncostrat run`."""

import gzip

import numpy as np
import pandas as pd
import pytest

from oncostrat.demo.sequencing import EXONS
from oncostrat.demo.sequencing_genome import draw_genome, write_variants
from oncostrat.demo.sequencing_reads import Library, write_reads
from oncostrat.sequencing.alleles import Edit, spell
from oncostrat.tables import read_features, read_result, write_table
from tests.support import oncostrat, write_study
from validation.sequencing_variants import calls_by_sample

RNG = np.random.default_rng(5)
GENOME = draw_genome(RNG, EXONS | {"EGFR": 4, "RB1": 4, "TP53": 5})
MISSENSE = GENOME.substitution("TP53", 5, 10)
ARTEFACT = GENOME.substitution("KRAS", 2, 10)
PRIVATE = GENOME.substitution("PTEN", 2, 10)
IN_REPEAT = GENOME.substitution("ALK", 1, 10)
LONG_DELETION = spell("EGFR", Edit(520, 550, ""), GENOME)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, rng, rows = tmp_path_factory.mktemp("simulated"), np.random.default_rng(6), []
    GENOME.write(folder)
    bed = (folder / "panel.bed").read_text().splitlines(keepends=True)
    (folder / "panel.bed").write_text("".join(bed[::-1] + bed[:5]))  # Unsorted and overlapping.
    (folder / "repeats.bed").write_text(f"ALK\t{IN_REPEAT.pos - 5}\t{IN_REPEAT.pos + 5}\n")
    write_variants(folder / "population.vcf", {GENOME.substitution("TP53", 4, 10): "AF=0.3"})

    def add(sample, patient, role, variants, bias=0.0, ratios=None, targets=GENOME.targets):
        library = Library(depth=120, gc_bias=bias)
        pair = write_reads(folder / sample, rng, GENOME.contigs, targets, variants, library, ratios)
        rows.append([sample, patient, role, *pair, None])
        return pair

    variants = {MISSENSE: 0.3, ARTEFACT: 0.15, PRIVATE: 0.5, IN_REPEAT: 0.3, LONG_DELETION: 0.4}
    add("T1", "P1", "tumour", variants, -0.5, {"NKX2-1": 1.3, "MYC": 1.3, "RB1": -1.5})
    add("N1", "P1", "normal", {PRIVATE: 0.5}, 0.05)
    add("N2", "P2", "normal", {ARTEFACT: 0.15})
    add("N3", "P3", "normal", {}, -0.05)
    cut, unpaired = (
        add(name, name, "tumour", {}, targets=GENOME.targets[:1]) for name in ("cut", "unpaired")
    )
    cut[0].write_bytes(cut[0].read_bytes()[:-500])
    lines = gzip.decompress(unpaired[1].read_bytes()).splitlines(keepends=True)
    unpaired[1].write_bytes(b"".join(lines[:-4]))
    write_variants(folder / "empty.vcf", {})
    rows.append(["empty", "empty", "tumour", None, None, "empty.vcf"])
    columns = ["sample", "patient", "role", "fastq_1", "fastq_2", "vcf"]
    write_table(pd.DataFrame(rows, columns=columns), folder / "reads.tsv")
    settings = {"samples": "reads.tsv", "reference": "genome.fa", "targets": "panel.bed"}
    settings |= {"genes": "genes.gtf", "population": "population.vcf", "repeats": "repeats.bed"}
    write_study(folder, {"sequencing": settings | {"aligner": "minimap2"}})
    oncostrat("run", folder, "--cores", "1")
    return folder


def test_each_filter_names_its_reason(study):
    calls = calls_by_sample(study)["T1"]
    assert {variant: call["filter"] for variant, call in calls.items() if call["vaf"] > 0.05} == {
        MISSENSE: "PASS",
        LONG_DELETION: "PASS",
        ARTEFACT: "panel_of_normals",
        PRIVATE: "germline",
        IN_REPEAT: "repeat",
    }


def test_minerva_scores_a_tumour_from_reads_with_no_further_set_up(study):
    features = study / "results/features/sequencing.tsv"
    planted = {"RB1_alteration": 1, "NKX2-1_gain": 1, "CDK4_gain": 0, "MYC_gain": 1}
    assert read_features(features).loc["P1", list(planted)].to_dict() == planted
    # 2.88 - 2.72 - 2.11 - 1.98, by the paper's weights.
    assert "-3.93" in oncostrat("score", "minerva", features).stdout


def test_gc_bias_that_no_normal_has_is_removed(study):
    genes = read_result(study / "results/sequencing/copy_number.tsv").set_index("gene")
    flat = genes.drop(["NKX2-1", "MYC", "RB1"])
    assert set(flat["call"]) == {"neutral"}
    assert flat["log2"].std() < flat["raw_log2"].std() / 2


@pytest.mark.parametrize(
    ("sample", "cause"),
    [("cut", "truncated"), ("unpaired", "reads, but"), ("empty", "no variants")],
)
def test_a_broken_sample_is_named_and_left_out(study, sample, cause):
    qc = read_result(study / "results/sequencing/qc.tsv").set_index("sample")
    assert qc.loc[sample, "status"] == "failed"
    assert cause in qc.loc[sample, "cause"]
    assert sample not in read_features(study / "results/features/sequencing.tsv").index


def test_a_second_run_does_nothing_and_nothing_is_written_beside_the_reference(study):
    assert "Nothing to be done" in oncostrat("run", study, "--cores", "1", "--dry-run").stdout
    assert [path.name for path in study.glob("genome.*")] == ["genome.fa"]


def test_a_named_reference_is_planned_as_a_download(study, tmp_path):
    (tmp_path / "reads.csv").write_text(f"sample,patient,role,vcf\nT,P,tumour,{study}/empty.vcf\n")
    settings = {"samples": "reads.csv", "targets": study / "panel.bed"}
    settings |= {"reference": {"download": "GRCh38"}, "genes": {"download": "GRCh38_genes"}}
    write_study(tmp_path, {"sequencing": settings})
    assert "work/sequencing/downloads/GRCh38_genes" in oncostrat("run", tmp_path, "-n").stdout
