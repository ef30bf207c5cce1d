"""What rule files use to call steps.

A step is the function `run` of a module. Its keyword arguments are the rule's named inputs and
outputs, the settings given to `step`, and any of `threads`, `mem_mb`, `scratch` and `log`.
"""

import hashlib
import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable
from typing import Any

from pydantic_core import to_jsonable_python

from oncostrat.jobs.fingerprint import fingerprint

# The job travels on standard input, where neither its size nor its characters matter.
STEP = "{params.command} {log:q} <<< {params.settings:q}{params.files:q}"


def step(name: str, **settings: object) -> dict[str, Callable[..., str]]:
    """The params of a rule that runs `oncostrat.<name>.run`.

    A setting may be a function of the wildcards. Snakemake reruns a job when `settings` changes.
    It ignores params that are functions of `input`, which suits the other two: moving the
    installation or giving a job more threads must rerun nothing.
    """

    def tracked(wildcards: Any) -> str:
        given = {key: v(wildcards) if callable(v) else v for key, v in settings.items()}
        code = fingerprint(f"oncostrat.{name}")
        return json.dumps({"code": code, "settings": to_jsonable_python(given)}) + "\n"

    def files(wildcards: Any, input: Any, output: Any, threads: int, resources: Any) -> str:
        return json.dumps(
            {
                "inputs": _named(input),
                "outputs": _named(output),
                "threads": threads,
                "mem_mb": resources.get("mem_mb"),
            },
            default=str,
        )

    def command(wildcards: Any, input: Any) -> str:
        return shlex.join([sys.executable, "-P", "-m", "oncostrat", "step", name])

    return {"settings": tracked, "files": files, "command": command}


def _named(files: Any) -> dict[str, str | list[str]]:
    return {
        name: str(value) if isinstance(value, str) else [str(item) for item in value]
        for name, value in files.items()
    }


def budget(
    mem_mb: int, minutes: int, *, mem_per_mb: float = 0, minutes_per_gb: float = 0
) -> dict[str, Callable[..., int]]:
    """The resources of a rule: a base, a share that follows input size, and double on a retry."""

    def grow(base: int, per_mb: float) -> Callable[..., int]:
        def fixed(wildcards: Any, attempt: int) -> int:
            return base << (attempt - 1)

        def by_size(wildcards: Any, input: Any, attempt: int) -> int:
            # Snakemake asks again later if an input does not exist yet.
            size_mb = sum(map(os.path.getsize, input)) / 2**20
            return round(base + per_mb * size_mb) << (attempt - 1)

        return by_size if per_mb else fixed

    return {"mem_mb": grow(mem_mb, mem_per_mb), "runtime": grow(minutes, minutes_per_gb / 1024)}


def file_key(identifier: str) -> str:
    """A name for an id's files that is safe in paths, wildcards and links, and is its own."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", identifier):
        return identifier
    readable = re.sub(r"[^A-Za-z0-9]+", "_", identifier).strip("_")[:40] or "id"
    return f"{readable}-{hashlib.sha256(identifier.encode()).hexdigest()[:10]}"


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint that matches these names only."""
    return "|".join(map(re.escape, names)) or "(?!)"
