"""`oncostrat step`: run the job described on standard input."""

import argparse
import sys
from pathlib import Path

from oncostrat.jobs.runner import run_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="the step's module, such as sequencing.align")
    parser.add_argument("log", type=Path, help="where its output goes")
    parser.add_argument("threads", type=int)
    parser.add_argument("mem_mb", type=int)


def run(arguments: argparse.Namespace) -> int:
    return run_job(
        arguments.name, sys.stdin.read(), arguments.log, arguments.threads, arguments.mem_mb
    )
