"""Write the synthetic study's input files."""

import shutil
from pathlib import Path

from oncostrat.demo.cohort import ALTERATIONS, draw_cohort
from oncostrat.tables import write_table

FOLDER = Path("synthetic")


def write_if_missing(seed: int) -> None:
    """Write `synthetic/` in the working directory. patients.tsv comes last, and marks it whole."""
    if (FOLDER / "patients.tsv").exists():
        return
    from oncostrat.demo import expression, imaging, sequencing

    cohort = draw_cohort(seed)
    for arm in (sequencing, imaging, expression):
        folder = FOLDER / arm.__name__.rpartition(".")[2]
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        arm.write(folder, cohort, seed)
    planted = ["heterogeneity", "resistance", *ALTERATIONS]
    write_table(cohort[["patient", *planted]], FOLDER / "truth.tsv")
    write_table(cohort.drop(columns=planted), FOLDER / "patients.partial")
    (FOLDER / "patients.partial").replace(FOLDER / "patients.tsv")
