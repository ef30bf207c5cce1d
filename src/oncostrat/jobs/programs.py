"""Find outside programs."""

import os
import shutil
import sys
from pathlib import Path


def find_program(*names: str) -> str | None:
    """The first of these spellings on PATH or beside Python, where `scripts/setup` puts its own."""
    folders = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    return next(filter(None, (shutil.which(name, path=folders) for name in names)), None)
