"""On a real Slurm. `scripts/test-slurm` starts one and runs these."""

import os
import re
import subprocess
import sys

import pytest

from tests.support import oncostrat
from tests.workflow.runs import differing, result_tables
from tests.workflow.small_study import small_study

pytestmark = pytest.mark.skipif(
    "ONCOSTRAT_TEST_SLURM" not in os.environ, reason="needs root and minutes: scripts/test-slurm"
)
SLURM = ["--profile", "slurm", "--slurm-init-seconds-before-status-checks", "2"]
SLURM += ["--seconds-between-status-checks", "2"]


def test_cancelled_and_out_of_memory_jobs_are_retried(tmp_path):
    for place in ("local", "cluster"):
        small_study(tmp_path / place)
    oncostrat("run", tmp_path / "local")

    starved = ["--set-resources", "score:mem_mb=50*attempt**5"]
    command = [sys.executable, "-m", "oncostrat", "run", tmp_path / "cluster", *SLURM, *starved]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        first = next(filter(None, (re.search(r"SLURM jobid (\d+)", line) for line in run.stderr)))
        subprocess.run(["scancel", first[1]], check=True)
        said = run.stderr.read()
    assert run.returncode == 0, said
    cancelled = subprocess.check_output(["scontrol", "show", "job", first[1]], text=True)
    assert "JobState=CANCELLED" in cancelled
    logs = (tmp_path / "cluster/.snakemake/slurm_logs/rule_score").rglob("*.log")
    assert any("exceeded memory limit" in log.read_text() for log in logs)
    assert differing(tmp_path / "cluster", result_tables(tmp_path / "local")) == []


def test_the_demo_gives_the_same_tables_as_locally(tmp_path):
    oncostrat("demo", tmp_path / "local")
    said = oncostrat("demo", tmp_path / "cluster", *SLURM).stdout
    assert "Error in" not in said
    jobs = int(re.findall(r"(\d+) of \1 steps", said)[-1])
    assert 0 < said.count("has been submitted with SLURM") < jobs / 2
    assert differing(tmp_path / "cluster", result_tables(tmp_path / "local")) == []
