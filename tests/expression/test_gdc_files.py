import gzip
import json
import shutil

import numpy as np
import pandas as pd
import pytest

from oncostrat.errors import InputError
from oncostrat.expression import gdc_clinical, gdc_files
from oncostrat.expression.genes import GeneNames
from oncostrat.tables import read_table
from tests.expression.steps import run_dataset

STAR = "d832db0a.rna_seq.augmented_star_gene_counts.tsv"


@pytest.fixture(scope="module")
def gdc(data):
    return data / "expression/gdc"


@pytest.fixture(scope="module")
def cdr(data):
    """Liu et al.'s curated outcomes, made independently of the GDC's records."""
    return pd.read_csv(data / "expression/tcga_luad/clinical_cdr.tsv", sep="\t", index_col=0)


@pytest.mark.parametrize("units", ["fpkm", "tpm", "cpm"])
def test_a_real_star_file_gives_each_gene_once_and_no_tallies(gdc, units):
    path = gdc / f"{STAR}.gz"
    raw = pd.read_csv(path, sep="\t", comment="#").query("gene_type == 'protein_coding'")
    raw["cpm_unstranded"] = raw["unstranded"] * 1e6 / raw["unstranded"].sum()
    expected = raw.groupby("gene_name").sum(numeric_only=True)
    found = gdc_files.merge({"s": path}, units, ["protein_coding"], GeneNames())
    assert found.counts["s"].to_dict() == expected["unstranded"].to_dict()
    np.testing.assert_allclose(
        found.values["s"][expected.index], np.log2(expected[f"{units}_unstranded"] + 1)
    )
    assert found.units == f"log2({units.upper()} + 1)"


def test_a_cut_off_star_file_is_refused(gdc, tmp_path):
    lines = gzip.decompress((gdc / f"{STAR}.gz").read_bytes()).splitlines(keepends=True)
    (tmp_path / "cut.tsv").write_bytes(b"".join(lines[:30_000]))
    with pytest.raises(InputError, match=r"cut\.tsv.*cut off"):
        gdc_files.merge(
            {"a": gdc / f"{STAR}.gz", "b": tmp_path / "cut.tsv"}, "tpm", ["all"], GeneNames()
        )


def test_the_real_sample_sheet_is_read_and_found_to_list_bams(gdc):
    path = gdc / "gdc_sample_sheet.2025-05-22.tsv"
    sheet = gdc_files.read_sample_sheet(path)
    assert len(sheet) == 541
    assert (sheet["sample"].str[:12] == sheet["patient"]).all()
    assert sheet["tumor_descriptor"].value_counts().to_dict() == {"Primary": 539, "Recurrence": 2}
    with pytest.raises(InputError, match="lists no STAR counts"):
        gdc_files.star_samples(path)


def test_real_cases_give_the_curated_survival(gdc, cdr):
    cases = gdc_clinical.read_cases(gdc / "cases_10_reserialised.json").set_index("patient")
    expected = cdr.loc[cases.index]
    assert list(cases["os_days"]) == list(expected["OS.time"])
    assert list(cases["vital_status"]) == list(expected["vital_status"])
    assert list(cases["sex"]) == list(expected["gender"].str.lower())
    assert list(cases.loc["TCGA-75-7025", ["os_days", "stage"]]) == [3305, "I"]


@pytest.mark.parametrize(
    "name", ["clinical_gdcquery_2019.csv.gz", "xena_TCGA-LUAD.clinical.tsv.gz"]
)
def test_real_clinical_tables_give_the_curated_survival(gdc, cdr, name):
    table = read_table(gdc / name)
    assert gdc_clinical.is_gdc_table(table)
    found = gdc_clinical.summarise_table(table).set_index("patient")
    both = found.join(cdr, how="inner", rsuffix="_cdr")
    assert len(both) >= 520
    assert (both["vital_status"] == both["vital_status_cdr"]).all()
    differing = both["os_days"].astype(float).fillna(-1) != both["OS.time"].fillna(-1)
    # The GDC's own record has this death on day 440, and the curated table on day 614.
    assert both["os_days"][differing].to_dict() == {"TCGA-55-A4DF": 440}


def test_follow_up_is_found_in_either_place_and_an_undated_death_has_no_time():
    def days(status, **more):
        case = {"submitter_id": "P", "demographic": {"vital_status": status}, **more}
        return gdc_clinical.summarise(case)["os_days"]

    visits = [{"days_to_follow_up": 40}, {}, {"days_to_follow_up": 90}]
    assert days("Alive", follow_ups=visits) == 90
    assert days("Alive", diagnoses=[{"days_to_last_follow_up": 120}], follow_ups=visits) == 120
    assert days("Dead", follow_ups=visits) is None
    assert days("Not Reported", follow_ups=visits) is None


def test_files_downloaded_by_hand_give_one_primary_tumour_a_patient(gdc, tmp_path):
    rows = [
        ("TCGA-75-7025-01A", "Tumor", "Primary", "FFPE"),
        ("TCGA-75-7025-01B", "Tumor", "Primary", "OCT"),
        ("TCGA-75-7025-01B", "Tumor", "Primary", "OCT"),
        ("TCGA-49-4490-11A", "Normal", "Not Applicable", "OCT"),
        ("TCGA-49-4490-02A", "Tumor", "Recurrence", "OCT"),
    ]
    top = gzip.decompress((gdc / f"{STAR}.gz").read_bytes()).decode().splitlines(True)[:500]
    columns = ["Sample ID", "Tissue Type", "Tumor Descriptor", "Preservation Method"]
    sheet = pd.DataFrame(rows, columns=columns)
    sheet["File ID"], sheet["File Name"] = [f"id{n}" for n in range(5)], STAR
    sheet["Case ID"] = sheet["Sample ID"].str[:12]
    sheet.to_csv(tmp_path / "sheet.tsv", sep="\t", index=False)
    for n in range(5):
        (tmp_path / f"id{n}").mkdir()
        own = f"ENSG1.1\tMARK\tprotein_coding\t{n}\t0\t0\t0\t{2**n - 1}\t0\n"
        (tmp_path / f"id{n}" / STAR).write_text("".join(top) + own)
    cases = json.loads((gdc / "cases_10_reserialised.json").read_text())
    (tmp_path / "cases.json").write_text(json.dumps({"data": {"hits": cases}}))
    settings = {"gdc_files": tmp_path, "gdc_sheet": tmp_path / "sheet.tsv"}

    done = run_dataset(tmp_path, **settings, clinical=tmp_path / "cases.json")
    assert done.features["MARK"].to_dict() == {"TCGA-75-7025": 1}
    outcome = done.table("patients", "patient").loc["TCGA-75-7025"]
    assert (outcome["os_time"], outcome["os_event"]) == (pytest.approx(3305 / 30.4375), 0)

    shutil.rmtree(tmp_path / "id3")
    with pytest.raises(InputError, match="it lacks"):
        run_dataset(tmp_path, **settings)
