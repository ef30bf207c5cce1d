"""`oncostrat fetch`: run a study's download rules, and no others."""

import argparse
import re

from oncostrat.bundled import ROOT
from oncostrat.cli.check import add_study_argument
from oncostrat.cli.run import run_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_argument(parser)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="for Snakemake")


def run(arguments: argparse.Namespace) -> int:
    from oncostrat.downloads import cache_folder

    cache = cache_folder()
    status = run_study(arguments.study, [*arguments.options, "--until", *download_rules()])
    if not status:
        print(f"The download cache is {cache}.")
    return status


def download_rules() -> list[str]:
    """Their names in every rule file. Snakemake ignores those that a study does not use."""
    text = "\n".join(path.read_text("utf-8") for path in (ROOT / "workflow/rules").glob("*.smk"))
    return sorted(set(re.findall(r"^\s*rule (download_\w+):", text, re.MULTILINE)))
