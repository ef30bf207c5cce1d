"""The names of the files in a dataset's download folder."""

SHEET = "sample_sheet.tsv"
CASES = "cases.json"
NCBI_GENES = "Human.GRCh38.p13.annot.tsv.gz"


def ncbi_table(accession: str, units: str) -> str:
    """NCBI has no table of CPM, which comes from its counts."""
    kind = "raw_counts" if units == "cpm" else f"norm_counts_{units.upper()}"
    return f"{accession}_{kind}_GRCh38.p13_NCBI.tsv.gz"
