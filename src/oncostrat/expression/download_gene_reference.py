"""Fetch a file of resources/gene_sets.yaml."""

import shutil
from pathlib import Path

from oncostrat.downloads import fetch


def run(*, url: str, sha256: str | None, file: Path) -> None:
    shutil.copyfile(fetch(url, sha256=sha256), file)
