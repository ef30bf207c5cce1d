"""The demo, run once from a built wheel, and then used as the README and tutorial say."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests import browser
from tests.demo import truth_expression, truth_imaging, truth_scores, truth_sequencing
from tests.support import ROOT
from tests.workflow.installs import call, new_environment, uv
from tests.workflow.runs import rules_run

CHECKS = [
    check
    for module in (truth_sequencing, truth_imaging, truth_expression, truth_scores)
    for name, check in vars(module).items()
    if name.startswith("check_")
]
NOTHING = "Nothing to be done"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--out-dir", folder / "dist", ROOT)
    return new_environment(folder / "environment", *folder.glob("dist/*.whl")) / "oncostrat"


@pytest.fixture(scope="module")
def demo(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies") / "demo"
    said = call(installed, "demo", folder, cwd=folder.parent)
    assert "benefit: Validates" in said
    assert said.rstrip().endswith(f"Report: {folder}/results/report.html")
    return folder


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__.removeprefix("check_"))
def test_the_planted_truth_is_recovered(demo, check):
    check(demo)


def test_a_second_run_does_nothing(installed, demo):
    assert NOTHING in call(installed, "demo", demo)


def test_neither_another_installation_nor_another_place_reruns_anything(demo, tmp_path):
    moved = tmp_path / "moved"
    shutil.copytree(demo, moved, symlinks=True)
    snakemake = Path(sys.executable).with_name("snakemake")
    assert NOTHING in call(snakemake, "--cores", 2, "--directory", moved, cwd=ROOT)
    assert NOTHING in call(ROOT / "scripts" / "demo", moved)


def test_editing_an_outcome_reruns_no_alignment_or_extraction(installed, demo, tmp_path):
    study = shutil.copytree(demo, tmp_path / "study", symlinks=True)
    patients = study / "synthetic" / "patients.tsv"
    patients.write_text(patients.read_text().replace("\t1\n", "\t0\n", 1))
    planned = rules_run(call(installed, "run", study, "--dry-run"))
    after_scores = {"classifier", "microenvironment", "provenance", "report"}
    assert {"patients", "score"} <= planned.keys() <= {"patients", "score", *after_scores}


def test_the_report_works_offline_in_a_browser(demo):
    browser.read_as_a_user(demo / "results" / "report.html")


def test_every_figure_has_its_vector_files_and_its_data(demo):
    page = (demo / "results" / "report.html").read_text()
    linked = re.findall(r'href="(report/figures/[^"]+)"', page)
    assert len(linked) == 3 * page.count("data:image/svg+xml") > 150
    assert all((demo / "results" / name).stat().st_size for name in linked)


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def test_the_tutorials_commands_work(demo, tmp_path):
    shutil.copytree(demo, tmp_path / "demo", symlinks=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "".join(code_blocks("docs/tutorial.md", "sh"))
    said = call(
        "bash", "-euo", "pipefail", "-c", script, cwd=tmp_path, env=os.environ | {"PATH": path}
    )
    assert "benefit: Validates" in said
    assert len(list(tmp_path.glob("pages/*.html"))) == 3


def test_the_python_example_works(demo):
    (example,) = code_blocks("docs/python.md", "python")
    assert "'estimate': 'cross_validated'" in call(sys.executable, "-c", example, cwd=demo)
