"""Planning, checking and scheduling as a cohort grows."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.measure import Row, command_cost
from oncostrat.tables import write_table
from tests.support import write_study
from tests.workflow.small_study import small_study, write_scans

ONCOSTRAT = [sys.executable, "-m", "oncostrat"]

_BARE = """
rule all:
    input: expand("out/{{n}}.txt", n=range({jobs}))
rule one:
    output: "out/{{n}}.txt"
    shell: "touch {{output}}"
"""


def _grown(folder: Path, patients: int) -> Path:
    """Every patient has reads and a scan. The files are links to those of one."""
    config = small_study(folder, "sequencing", "imaging")
    ids = pd.Series([f"P{number:05d}" for number in range(patients)])

    def linked(name: str) -> list[str]:
        paths = [f"inputs/{patient}_{name}" for patient in ids]
        for path in paths:
            os.link(folder / "inputs" / name, folder / path)
        return paths

    reads = {f"fastq_{mate}": linked(f"tumour0_{mate}.fastq.gz") for mate in (1, 2)}
    scans = {"modality": "PET", "image": linked("pet0.nii.gz"), "mask": linked("mask0.nii.gz")}
    sheets = {"reads": {"sample": ids, "role": "tumour", **reads}, "scans": scans}
    for name, columns in sheets.items():
        write_table(pd.DataFrame({"patient": ids, **columns}), folder / f"inputs/{name}.tsv")
    return write_study(folder, {arm: config[arm] for arm in ("sequencing", "imaging")})


def _planning(scratch: Path, patients: int) -> Iterator[Row]:
    study, jobs = _grown(scratch / f"plan{patients}", patients), 3 * patients
    ours, memory = command_cost([*ONCOSTRAT, "run", str(study), "--dry-run"])
    bare = scratch / f"bare{patients}"
    bare.mkdir()
    (bare / "Snakefile").write_text(_BARE.format(jobs=jobs))
    theirs, their_memory = command_cost([sys.executable, "-m", "snakemake", "--dry-run"], bare)
    note = f"{memory:.0f} MB against {their_memory:.0f} MB"
    job = f"Check and plan {patients:,} patients ({jobs:,} jobs)"
    yield Row(job, ours, "bare Snakemake", theirs, 1 / 1.5, note)
    if patients == 1000:
        yield Row("`check`, 1,000 patients", command_cost([*ONCOSTRAT, "check", str(study)])[0])


def _overhead(scratch: Path) -> Row:
    """Each job's log ends with the CPU time of its own work. The rest is overhead."""
    study = scratch / "real"
    (study / "inputs").mkdir(parents=True)
    imaging = write_scans(study, "inputs", [f"P{number:03d}" for number in range(200)], side=48)
    write_study(study, {"imaging": {"scans": imaging["scans"]}})
    total, _ = command_cost([*ONCOSTRAT, "run", str(study), "--cores", "1"])
    work = sum(
        float(line.split()[-3])
        for log in study.glob("logs/**/*.log")
        for line in log.read_text().splitlines()[-1:]
    )
    note = f"{1 - work / total:.0%} is start-up and scheduling; the goal is under 20%"
    return Row("A real run of 200 small PET scans", total, note=note)


def run(scratch: Path) -> Iterator[Row]:
    yield Row("`oncostrat --help`", command_cost([*ONCOSTRAT, "--help"])[0])
    for patients in (100, 1000, 10_000):
        yield from _planning(scratch, patients)
    yield _overhead(scratch)
