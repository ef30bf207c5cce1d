"""Record what went in: every setting, the seed, and a checksum of each input."""

import hashlib
import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

# Adding one patient must not read everyone's reads again.
_REMEMBERED = Path("work/checksums.json")


def run(*, config: dict[str, Any], inputs: list[tuple[str, Path]], provenance: Path) -> None:
    """`inputs` pairs a label with a file or folder. Only labels are recorded: a path that came
    from a PACS export can hold a patient's name."""
    known = json.loads(_REMEMBERED.read_bytes()) if _REMEMBERED.exists() else {}
    current: dict[str, str] = {}
    rows = []
    for label, path in inputs:
        files = sorted(p for p in path.rglob("*") if p.is_file()) if path.is_dir() else [path]
        states = [(str(file), file.stat().st_size, file.stat().st_ctime_ns) for file in files]
        key = hashlib.sha256(repr(states).encode()).hexdigest()
        current[key] = current.get(key) or known.get(key) or _checksum(files)
        size = sum(state[1] for state in states)
        rows.append({"input": label, "files": len(files), "bytes": size, "sha256": current[key]})
    programs = {name: version(name) for name in ("oncostrat", "snakemake")}
    record = {
        "seed": config["seed"],
        "programs": programs | {"Python": platform.python_version()},
        "inputs": rows,
        "config": config,
    }
    provenance.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    _REMEMBERED.parent.mkdir(exist_ok=True)
    _REMEMBERED.with_suffix(".partial").write_text(json.dumps(current))
    _REMEMBERED.with_suffix(".partial").replace(_REMEMBERED)


def _checksum(files: list[Path]) -> str:
    """A file's SHA-256; for several, that of their sorted checksums joined together."""
    digests = []
    for file in files:
        with file.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
    if len(digests) == 1:
        return digests[0]
    return hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()
