"""Helpers that many tests share."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("ONCOSTRAT_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()


def write_study(folder, config):
    """Write a config given as a dict. JSON is valid YAML."""
    (folder / "config").mkdir(parents=True, exist_ok=True)
    (folder / "config" / "config.yaml").write_text(json.dumps(config, default=str, indent=1))
    return folder


def oncostrat(*words, ok=True, **options):
    """Run the command as a user would. Its stdout and stderr come back together in `.stdout`."""
    done = subprocess.run(
        [sys.executable, "-m", "oncostrat", *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        **options,
    )
    assert (done.returncode == 0) == ok, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done


def rscript(code, *arguments):
    """Run R code and return what it prints."""
    if not shutil.which("Rscript"):
        pytest.skip("needs R, which `scripts/setup --test` installs")
    command = ["Rscript", "--vanilla", "-", *map(str, arguments)]
    done = subprocess.run(command, input=code, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout
