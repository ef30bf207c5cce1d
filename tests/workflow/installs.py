"""New environments outside the checkout."""

import subprocess
import sys

from tests.support import ROOT


def call(*command, **options):
    done = subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        **options,
    )
    assert done.returncode == 0, done.stdout[-6000:]
    return done.stdout


def uv(*words):
    return call(sys.executable, "-m", "uv", "--quiet", *words)


def new_environment(folder, *requirements):
    """It gets what the package declares and no more, at the locked versions. Returns its bin/."""
    uv("venv", "--python", sys.executable, folder)
    lock = ROOT / "envs" / "python.lock"
    uv("pip", "install", "--python", folder, "--constraint", lock, *requirements)
    return folder / "bin"
