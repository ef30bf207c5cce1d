"""Tables that oncostrat writes: tab-separated UTF-8, with an empty cell for a missing value."""

from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oncostrat.tables import formulas
from oncostrat.tables.table import read_table

# Columns that are text in every result, even where each value looks like a number.
TEXT_COLUMNS = frozenset(
    {"patient", "sample", "cohort", "centre", "chrom", "gene", "feature", "group", "replicate"}
)
_BATCH_CELLS = 1_000_000


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write a frame without its index. Floats keep every digit; booleans become 1 and 0."""
    path.parent.mkdir(parents=True, exist_ok=True)
    step = max(1, _BATCH_CELLS // max(1, frame.shape[1]))
    with path.open("w", encoding="utf-8", newline="") as stream:
        stream.write("\t".join(_cell(str(name)) for name in frame.columns) + "\n")
        for start in range(0, len(frame), step):
            pieces = _pieces(frame.iloc[start : start + step])
            stream.writelines("\t".join(row) + "\n" for row in zip(*pieces, strict=True))


def _pieces(frame: pd.DataFrame) -> Iterator[list[str]]:
    """Each row's text for one column, or for a whole run of float columns at once."""
    start = 0
    for is_float, run in groupby(dtype == np.float64 for dtype in frame.dtypes):
        block = frame.iloc[:, start : (start := start + len(list(run)))]
        if is_float:
            text = pa.array(block.to_numpy().ravel(), from_pandas=True).cast(pa.string())
            offsets = np.arange(len(block) + 1, dtype=np.int32) * block.shape[1]
            rows = pa.ListArray.from_arrays(offsets, text.fill_null(""))
            yield pc.binary_join(rows, "\t").to_pylist()
        else:
            for _, column in block.items():
                yield [_cell(value) for value in column.astype(object).where(column.notna(), "")]


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return str(int(value) if isinstance(value, bool | np.bool_) else value)
    text = formulas.guard(value)
    if any(mark in text for mark in '\t\n\r"'):
        return '"' + text.replace('"', '""') + '"'
    return text


def read_result(path: Path | str, text: Collection[str] = ()) -> pd.DataFrame:
    """Read what `write_table` wrote. `text` names further columns that must stay text."""
    frame = pd.read_csv(
        path,
        sep="\t",
        dtype=dict.fromkeys({*TEXT_COLUMNS, *text}, str),
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
        low_memory=False,
    )
    for name in frame.columns[frame.dtypes == np.dtype(object)]:
        restored = frame[name].map(lambda v: formulas.restore(v) if isinstance(v, str) else v)
        frame[name] = restored.astype(object)
    return frame.rename(columns=formulas.restore)


def read_features(path: Path | str, id_column: str = "patient") -> pd.DataFrame:
    """A table of ids and numbers, as floats indexed by id. Fast at 20,000 columns."""
    table = read_table(path, [id_column])
    own_name = table.spelling(id_column)
    features = table.matrix([name for name in table.columns if name != own_name])
    return features.set_axis(pd.Index(table.ids(id_column), name=id_column))
