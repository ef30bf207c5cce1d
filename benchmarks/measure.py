"""What the benchmarks share. Each module beside this one has `run(scratch)`, which yields rows."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("ONCOSTRAT_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()


@dataclass(frozen=True)
class Row:
    """One job, done by oncostrat and by a peer in the same run. Times are CPU seconds."""

    job: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    goal: float | None = None
    """The least ratio of their time to ours that the project aims for."""
    note: str = ""
    """How the answers agree, peak memory, and the like."""


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least CPU time, child processes included, over `repeats` calls."""

    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times = []
    for _ in range(repeats):
        start = now()
        work()
        times.append(now() - start)
    return min(times)


# A child's peak memory starts at its parent's, so a small process stands between them.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def command_cost(command: list[str], cwd: Path | None = None) -> tuple[float, float]:
    """A command's CPU seconds, and the peak memory of its largest process in MB."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    seconds, memory = map(float, subprocess.check_output(launch, cwd=cwd).split())
    return seconds, memory
