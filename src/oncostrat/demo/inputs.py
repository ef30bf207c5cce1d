"""Write the synthetic study's input files."""

import importlib
import shutil
from pathlib import Path

from oncostrat.demo.cohort import ALTERATIONS, draw_cohort
from oncostrat.tables import write_table

FOLDER = Path("synthetic")


def write_inputs(
    seed: int, arms: tuple[str, ...] = ("sequencing", "imaging", "expression")
) -> None:
    """Write `synthetic/` in the working directory. patients.tsv comes last, and marks it whole."""
    cohort = draw_cohort(seed)
    for arm in arms:
        shutil.rmtree(FOLDER / arm, ignore_errors=True)
        (FOLDER / arm).mkdir(parents=True)
        importlib.import_module(f"oncostrat.demo.{arm}").write(FOLDER / arm, cohort, seed)
    planted = ["heterogeneity", "resistance", *ALTERATIONS]
    write_table(cohort[["patient", *planted]], FOLDER / "truth.tsv")
    write_table(cohort.drop(columns=planted), FOLDER / "patients.partial")
    (FOLDER / "patients.partial").replace(FOLDER / "patients.tsv")


def write_if_missing(seed: int) -> None:
    if not (FOLDER / "patients.tsv").exists():
        write_inputs(seed)
