"""Read a cohort's MAF."""

import re
from pathlib import Path

from oncostrat.tables import Table, read_table

SAMPLE = "Tumor_Sample_Barcode"
COLUMNS = [SAMPLE, "Chromosome", "Start_Position", "Reference_Allele", "Tumor_Seq_Allele2"]


def read_maf(path: Path) -> Table:
    return read_table(path, COLUMNS)


def maf_samples(path: Path) -> list[str]:
    return list(dict.fromkeys(read_maf(path).ids(SAMPLE, unique=False)))


def patient_of(sample: str) -> str:
    """A sample that no sheet names is its own patient, but a TCGA barcode starts with its own."""
    return sample[:12] if re.match(r"TCGA-\w{2}-\w{4}-\d\d", sample) else sample
