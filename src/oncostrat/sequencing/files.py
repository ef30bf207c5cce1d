"""Genomic text files, which may be gzipped whatever their name and larger than any table."""

from collections.abc import Iterator
from contextlib import contextmanager
from gzip import BadGzipFile
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO, cast

from isal import igzip, isal_zlib

from oncostrat.errors import InputError


def is_gzip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == b"\x1f\x8b"


def is_bgzip(path: Path) -> bool:
    with path.open("rb") as stream:
        head = stream.read(14)
    return head[:4] == b"\x1f\x8b\x08\x04" and head[12:] == b"BC"


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    try:
        with igzip.open(path, "rb") if is_gzip(path) else path.open("rb") as stream:  # type: ignore[no-untyped-call]
            yield cast(BinaryIO, stream)
    except (EOFError, BadGzipFile, isal_zlib.error):  # type: ignore[misc]
        raise InputError(f"{path} is truncated or damaged. Copy it again.") from None


def create_gzip(path: Path) -> BinaryIO:
    return cast(BinaryIO, igzip.IGzipFile(path, "wb"))  # type: ignore[no-untyped-call]


@contextmanager
def open_lines(path: Path) -> Iterator[Iterator[str]]:
    with open_bytes(path) as stream:
        yield TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")


def index_beside(path: Path, suffix: str) -> Path | None:
    """The user's own index of a file, unless the file has changed since it was made."""
    index = Path(f"{path}{suffix}")
    copying_time = 600
    if index.is_file() and index.stat().st_mtime > path.stat().st_mtime - copying_time:
        return index
    return None
