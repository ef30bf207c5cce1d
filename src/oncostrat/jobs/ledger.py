"""Who is working in a study, and which of their jobs did not finish.

The locks are the kernel's, so they end with their process: a killed run needs no unlocking.
"""

import fcntl
import hashlib
import os
import shutil
import sys
import uuid
from pathlib import Path
from typing import TextIO

from oncostrat.errors import InputError

FOLDER = Path(".snakemake/oncostrat")
_UNFINISHED = FOLDER / "unfinished"
_RUN_ID = "ONCOSTRAT_RUN"

_held: list[TextIO] = []


def _lock(name: str, mode: int) -> TextIO:
    FOLDER.mkdir(parents=True, exist_ok=True)
    stream = (FOLDER / name).open("a+")
    try:
        fcntl.flock(stream, mode)
    except OSError:
        stream.close()
        raise
    _held.append(stream)
    return stream


def start_run() -> None:
    """Take the study for this process, once the jobs that a killed run left behind have ended."""
    try:
        lock = _lock("run.lock", fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"Another run is working in {Path.cwd()}. Wait for it to end, or stop it."
        ) from None
    os.environ[_RUN_ID] = uuid.uuid4().hex
    lock.truncate(0)
    print(os.environ[_RUN_ID], end="", file=lock, flush=True)
    try:
        _lock("jobs.lock", fcntl.LOCK_EX | fcntl.LOCK_NB).close()
    except BlockingIOError:
        print("Waiting for the jobs of an earlier run to end...", file=sys.stderr)
        _lock("jobs.lock", fcntl.LOCK_EX).close()
    shutil.rmtree(_UNFINISHED, ignore_errors=True)


def join_run() -> None:
    """Work as one of the run's jobs. A job that was queued by an earlier run stops here."""
    _lock("jobs.lock", fcntl.LOCK_SH)
    if _RUN_ID in os.environ and os.environ[_RUN_ID] != (FOLDER / "run.lock").read_text():
        raise InputError("This job belongs to an earlier run, which a new one has replaced.")


def _entry(log: Path) -> Path:
    return _UNFINISHED / hashlib.sha256(bytes(log)).hexdigest()[:16]


def note_unfinished(name: str, log: Path, cause: str) -> None:
    _UNFINISHED.mkdir(parents=True, exist_ok=True)
    _entry(log).write_text(f"{name}: {cause}\n  Log: {log}", encoding="utf-8")


def note_finished(log: Path) -> None:
    _entry(log).unlink(missing_ok=True)


def unfinished_jobs() -> list[str]:
    notes = (path.read_text(encoding="utf-8") for path in _UNFINISHED.glob("*"))
    return sorted(filter(None, notes))
