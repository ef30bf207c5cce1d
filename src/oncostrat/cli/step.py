"""`oncostrat step`: run the job described on standard input."""

import argparse
import sys
from pathlib import Path

from oncostrat.jobs.runner import run_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="the step's module, such as sequencing.align")
    parser.add_argument("log", type=Path, help="where its output goes")


def run(arguments: argparse.Namespace) -> int:
    return run_job(arguments.name, arguments.log, sys.stdin.read())
