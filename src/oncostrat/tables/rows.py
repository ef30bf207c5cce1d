"""Turn a text file or workbook into numbered rows of text cells, starting at the header."""

import csv
import datetime
import gzip
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from oncostrat.errors import InputError, listing

MAX_BYTES = 4 * 2**30
MAX_LINE = 64 * 2**20
MAX_WORKBOOK_BYTES = 2**30
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}

# On a tie the first wins, since decimal commas can look like separators.
_SEPARATORS = "\t;,|"
_HEADER_WITHIN = 100

Row = tuple[int, list[str]]


def name_key(name: str) -> str:
    """Column names match whatever their letter case, spaces, hyphens and underscores."""
    name = unicodedata.normalize("NFKC", name).strip().lstrip("#").strip()
    return re.sub(r"[\s_-]+", "_", name).casefold()


@contextmanager
def open_text(path: Path, errors: str = "strict") -> Iterator[Iterator[str]]:
    """The lines of a UTF-8 text file, gzipped or not, within the size limits."""
    opener = gzip.open if path.suffix.lower() in {".gz", ".bgz"} else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors=errors, newline="") as stream:
            if path.stat().st_size > MAX_BYTES:
                raise _too_large(path, MAX_BYTES)
            yield _limited_lines(stream, path)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        if error.filename != str(path):
            raise
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(
            f"{path}: this is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8' in Excel)."
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: damaged gzip file ({error}). Copy it again.") from None


def _limited_lines(stream: TextIO, path: Path) -> Iterator[str]:
    size = 0
    while line := stream.readline(MAX_LINE):
        size += len(line)
        if len(line) == MAX_LINE:
            raise InputError(f"{path}: a line is over {MAX_LINE >> 20} MiB. Is this a table?")
        if size > MAX_BYTES:
            raise _too_large(path, MAX_BYTES)
        yield line


def _too_large(path: Path, limit: int) -> InputError:
    return InputError(f"{path}: over the limit of {limit:,} bytes unpacked. Keep fewer columns.")


@contextmanager
def open_rows(path: Path, expected: Collection[str]) -> Iterator[tuple[Iterator[Row], str]]:
    """The rows from the header on, and the separator ("" for a workbook).

    `expected` names columns that tell the header from a title above it.
    """
    keys = {name_key(name) for name in expected}
    if path.suffix.lower() in WORKBOOKS:
        rows = _sheet_rows(path, keys)
        yield iter(rows[_find_header(rows[:_HEADER_WITHIN], keys)[1] :]), ""
        return
    with open_text(path) as lines:
        top = _first_lines(lines)
        if any("\0" in line for line in top):
            raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.")
        found = {mark: _find_header(_trial_split(top, mark), keys) for mark in _SEPARATORS}
        separator = max(found, key=lambda mark: found[mark][0])
        yield _split(chain(top, lines), separator, found[separator][1], path), separator


def _first_lines(lines: Iterator[str]) -> list[str]:
    """Enough to find the header in. A few long lines show a wide table's shape."""
    top, long = [], 0
    for line in islice(lines, _HEADER_WITHIN):
        top.append(line)
        long += len(line) > 20_000
        if long > max(2, len(top) - long):
            break
    return top


def _trial_split(lines: Sequence[str], separator: str) -> list[Row]:
    rows = []
    for number, line in enumerate(lines, 1):
        try:
            rows.append((number, next(csv.reader([line], delimiter=separator), [])))
        except csv.Error:  # A long line under the wrong separator is one oversized cell.
            rows.append((number, [line]))
    return rows


def _split(lines: Iterable[str], separator: str, skip: int, path: Path) -> Iterator[Row]:
    finished = False

    def feed() -> Iterator[str]:
        nonlocal finished
        yield from islice(lines, skip, None)
        finished = True

    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True)
    number = skip + 1
    try:
        for cells in reader:
            if finished:  # Only an open quote makes the reader look past the last line.
                raise csv.Error("a quote is never closed")
            yield number, cells
            number = skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, row {number}: {error}. Check its quotation marks.") from None


def _find_header(rows: Sequence[Row], keys: set[str]) -> tuple[tuple[int, bool, int], int]:
    """How well the best row passes for a header, and its position."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
    widths = sorted(count for count in filled if count)
    if not widths:
        return (0, False, 0), 0
    usual = widths[len(widths) // 2]
    named = [len(keys & set(map(name_key, cells))) if keys else 0 for _, cells in rows]
    if most := max(named):
        position = named.index(most)
    else:
        # A matrix may leave its corner cell empty, so its header can be one cell short.
        needed = max(usual - 1, min(usual, 2))
        full = [i for i, count in enumerate(filled) if count >= needed]
        position = next((i for i in full if not rows[i][1][0].startswith("#")), full[0])
    lengths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return (most, usual > 1, max(lengths.values(), default=0)), position


def _sheet_rows(path: Path, keys: set[str]) -> list[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(item.file_size for item in archive.infolist()) > MAX_WORKBOOK_BYTES:
                    raise _too_large(path, MAX_WORKBOOK_BYTES)
        with CalamineWorkbook.from_path(path) as book:
            values = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for name in book.sheet_names
            }
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise InputError(f"{path}: cannot open this workbook ({error}). Save it again.") from None
    sheets = {
        name: [(number, list(map(_cell_text, cells))) for number, cells in enumerate(rows, 1)]
        for name, rows in values.items()
    }
    fit = {name: _find_header(rows[:_HEADER_WITHIN], keys)[0][:2] for name, rows in sheets.items()}
    best = [name for name in fit if fit[name] == max(fit.values())]
    if len(best) > 1:
        raise InputError(
            f"{path}: sheets {listing(best)} could each be the table. "
            "Save the right one in a file of its own."
        )
    return sheets[best[0]]


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    return str(value)
