"""`oncostrat init`."""

import argparse
import shutil
from pathlib import Path

from oncostrat.bundled import RESOURCES
from oncostrat.errors import InputError

TEMPLATE = RESOURCES / "new_study"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="DIR", help="a new or existing folder")


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.study
    config = folder / "config" / "config.yaml"
    if config.exists():
        raise InputError(f"{config} already exists. Edit it, or choose another folder.")
    for template in TEMPLATE.rglob("*.*"):
        copy = folder / template.relative_to(TEMPLATE)
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(template, copy)
    print(f"Wrote {config} and empty sheets beside it.")
    print("Uncomment and fill in the sections you need, then use `oncostrat check` and `run`.")
    return 0
