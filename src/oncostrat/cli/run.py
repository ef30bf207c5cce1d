"""`oncostrat run`: Snakemake, with the bundled Snakefile and profiles."""

import argparse
from pathlib import Path

from oncostrat.bundled import ROOT
from oncostrat.cli.check import add_study_argument, enter_study

PROFILES = ROOT / "workflow" / "profiles"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_argument(parser)
    parser.add_argument(
        "options",
        nargs=argparse.REMAINDER,
        help="for Snakemake, such as --cores 8, --dry-run, --profile slurm or --sdm conda",
    )


def run(arguments: argparse.Namespace) -> int:
    return run_study(arguments.study, arguments.options)


def run_study(folder: Path, options: list[str]) -> int:
    """The Snakefile checks the study, so that plain `snakemake` behaves in the same way."""
    from snakemake.cli import main as snakemake

    enter_study(folder)
    try:
        snakemake(
            [
                *options,
                *("--snakefile", str(ROOT / "Snakefile")),
                *("--workflow-profile", str(PROFILES / "default" / "config.yaml")),
            ]
        )
    except SystemExit as stop:
        if isinstance(stop.code, str):
            raise
        return stop.code or 0
    return 0
