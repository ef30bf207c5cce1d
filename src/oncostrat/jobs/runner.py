"""Run one step: limit its threads, keep its log, and let its outputs appear whole or not at all."""

import hashlib
import importlib
import inspect
import json
import logging
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, get_origin, get_type_hints

from oncostrat.errors import InputError
from oncostrat.jobs import ledger

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
)

Files = dict[str, str | list[str]]


def run_job(name: str, message: str, log: Path, threads: int, mem_mb: int) -> int:
    """Run the job that `wiring.step` described in `message`, and return its exit status."""
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, str(threads)))
    ledger.join_run()
    ledger.note_unfinished(name, log, "it was killed, perhaps for lack of memory, time or space.")
    _send_output_to(log)
    try:
        _call(name, json.loads(message), {"threads": threads, "mem_mb": mem_mb, "log": log})
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        ledger.note_unfinished(name, log, str(error))
        return 1
    except Exception as error:
        traceback.print_exc()
        ledger.note_unfinished(name, log, f"{type(error).__name__}: {error}")
        return 1
    ledger.note_finished(log)
    return 0


def _call(name: str, job: dict[str, Any], offered: dict[str, object]) -> None:
    from pydantic import validate_call

    function: Callable[..., None] = importlib.import_module(f"oncostrat.{name}").run
    wanted = inspect.signature(function).parameters
    with ExitStack() as stack:
        outputs = stack.enter_context(_staged(job["outputs"]))
        if "scratch" in wanted:
            offered["scratch"] = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="oncostrat")
            )
        hints = get_type_hints(function)
        for key, paths in (job["inputs"] | outputs).items():
            offered[key] = _shaped(paths, get_origin(hints.get(key)) is list)
        taken = {key: value for key, value in offered.items() if key in wanted}
        typed, started = validate_call(function), _cpu_seconds()
        typed(**taken, **job["settings"])
    print(f"Start-up took {started:.2f} CPU s, and the work {_cpu_seconds() - started:.2f} CPU s")


def _cpu_seconds() -> float:
    """Those of outside programs included."""
    return sum(os.times()[:4])


def _shaped(paths: str | list[str], as_list: bool) -> str | list[str] | None:
    """Snakemake spells an absent optional file as an empty list."""
    listed = [paths] if isinstance(paths, str) else paths
    if as_list or len(listed) > 1:
        return listed
    return listed[0] if listed else None


@contextmanager
def _staged(outputs: Files) -> Iterator[Files]:
    """Hand out paths in a hidden folder beside each output, and move them on success.

    The folder's name depends on the job alone, so a rerun clears what a killed job left.
    """
    hidden = ".partial-" + hashlib.sha256(json.dumps(outputs).encode()).hexdigest()[:12]
    moves: dict[Path, Path] = {}

    def stage(path: str) -> str:
        final = Path(path)
        moves[final] = final.parent / hidden / final.name
        return str(moves[final])

    staged: Files = {
        key: stage(paths) if isinstance(paths, str) else list(map(stage, paths))
        for key, paths in outputs.items()
    }
    folders = {path.parent for path in moves.values()}
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    try:
        yield staged
        if unwritten := [str(final) for final, path in moves.items() if not path.exists()]:
            raise RuntimeError(f"the step did not write {', '.join(unwritten)}")
        for final, path in moves.items():
            if final.is_dir() and not final.is_symlink():
                shutil.rmtree(final)
            path.replace(final)
    finally:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)


def _send_output_to(log: Path) -> None:
    """Redirect the descriptors themselves, so that outside programs write to the log too."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("oncostrat").setLevel(logging.INFO)
