"""Time oncostrat beside the best tool for each job."""

import argparse
import importlib
import pkgutil
import tempfile
from pathlib import Path

from benchmarks.measure import Row


def _line(row: Row) -> str:
    theirs = ratio = goal = ""
    if row.theirs is not None:
        theirs, ratio = f"{row.theirs:.3g}", f"{row.theirs / row.ours:.2f}×"
        if row.goal:
            goal = f"{row.goal:.3g}× " + ("met" if row.theirs / row.ours >= row.goal else "MISSED")
    cells = [row.job, f"{row.ours:.3g}", row.peer, theirs, ratio, goal, row.note]
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    found = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    suites = [name for name in found if name != "measure" and not name.startswith("_")]
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("suite", nargs="*", help=f"any of {', '.join(suites)}; default: all")
    chosen = parser.parse_args().suite or suites
    if unknown := set(chosen) - set(suites):
        parser.error(f"no suite {unknown.pop()!r}")
    print("| Job | oncostrat, CPU s | Peer | Peer, CPU s | Ratio | Goal | Note |")
    print("|---|---|---|---|---|---|---|")
    for suite in chosen:
        with tempfile.TemporaryDirectory(prefix="oncostrat-benchmark") as scratch:
            for row in importlib.import_module(f"benchmarks.{suite}").run(Path(scratch)):
                print(_line(row), flush=True)


if __name__ == "__main__":
    main()
