import pytest

from tests.demo import truth_scores
from tests.support import ROOT
from tests.workflow.installs import call, new_environment


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git clone")
def test_pip_installs_the_last_commit_and_it_runs_the_demo(tmp_path):
    # uv fetches the dependencies first, which pip would take minutes over.
    programs = new_environment(tmp_path / "environment", "pip", "-r", ROOT / "pyproject.toml")
    call(programs / "pip", "install", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    call(programs / "oncostrat", "demo", "demo", cwd=tmp_path)
    truth_scores.check_both_predictive_scores_validate_on_held_out_patients(tmp_path / "demo")
