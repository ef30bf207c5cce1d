"""The report of a large cohort."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Row, command_cost
from oncostrat.demo.cohort import ALTERATIONS, draw_cohort
from oncostrat.tables import write_table
from tests.support import write_study
from tests.workflow.small_study import QUICK, small_study, write_counts

PATIENTS = 1000


def run(scratch: Path) -> Iterator[Row]:
    config = small_study(scratch)
    cohort = pd.concat(map(draw_cohort, range(4)))[:PATIENTS]
    cohort["patient"] = [f"P{number:04d}" for number in range(PATIENTS)]
    cohort["noise"] = np.random.default_rng(0).normal(size=PATIENTS)
    write_table(cohort, scratch / "inputs/patients.tsv")
    config["patients"] |= {"cohort": "cohort", "centre": "centre", "covariates": ["age", "stage"]}
    config["patients"]["endpoints"]["os"] = {
        "time": "os_months",
        "event": "os_event",
        "unit": "months",
    }
    config["tables"]["panel"]["columns"] = [*ALTERATIONS, "resistance", "heterogeneity", "noise"]
    config["expression"] = write_counts(scratch, "inputs", list(cohort["patient"]))
    for recipe in ("lasso", "best_subset"):
        config["scores"][recipe] = {
            "recipe": recipe,
            "features": ["panel"],
            "endpoint": "os",
            "validation": QUICK,
        }
    command = [sys.executable, "-m", "oncostrat", "run", str(write_study(scratch, config)), "-c1"]
    command_cost(command)
    shutil.rmtree(scratch / "results/report")
    (scratch / "results/report.html").unlink()
    seconds, _ = command_cost(command)
    size = (scratch / "results/report.html").stat().st_size / 1e6
    figures, pages = (len(list(scratch.glob(f"results/report/*/*.{e}"))) for e in ("svg", "html"))
    note = f"{size:.1f} MB (goal: under 15), {figures} figures, {pages:,} patient pages"
    yield Row("Report, 1,000 patients and 3 scores", seconds, note=note)
