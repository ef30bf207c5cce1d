"""Tables of log2 mean depth, with a row for each target and a column for each sample."""

from pathlib import Path

import pandas as pd

from oncostrat.errors import InputError
from oncostrat.tables import Table, read_table

PLACE = ["chromosome", "start", "end", "gene"]
_GC = "gc"
# A depth of 2**30 is no panel's, but a plain depth of 30 is every panel's.
_MOST_LOG2 = 30


def _samples(table: Table) -> list[str]:
    reserved = {table.spelling(name) for name in [*PLACE, _GC] if name in table}
    if not (samples := [name for name in table.columns if name and name not in reserved]):
        raise InputError(f"{table.path} has no samples. Add a column of log2 depths for each.")
    return samples


def depth_samples(path: Path) -> list[str]:
    return _samples(read_table(path, PLACE, max_rows=1))


def read_depths(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The targets and the depths, both indexed by contig (without `chr`), start and end."""
    table = read_table(path, PLACE)
    targets = pd.DataFrame(
        {
            "chromosome": table.ids("chromosome", unique=False),
            "start": table.numbers("start"),
            "end": table.numbers("end"),
            "gene": table.text("gene").fillna("").replace({"-": "", ".": ""}),
            "gc": table.numbers(_GC) if _GC in table else float("nan"),
        }
    )
    depths = table.matrix(_samples(table))
    if (greatest := depths.max()).max() > _MOST_LOG2:
        sample = str(greatest.idxmax())
        raise InputError(
            f"{table.where(depths[sample].idxmax(), sample)}: {greatest.max():g} is not a log2 "
            "depth. Take log2 of each mean depth."
        )
    index = target_index(targets)
    if len(repeated := targets.index[index.duplicated()]):
        raise InputError(f"{path}, row {repeated[0]}: this target is repeated. Keep one row.")
    return targets.set_axis(index), depths.set_axis(index)


def target_index(targets: pd.DataFrame) -> pd.MultiIndex:
    contigs = targets["chromosome"].str.removeprefix("chr")
    return pd.MultiIndex.from_arrays([contigs, *(targets[c].astype(float) for c in PLACE[1:3])])


def require_same_targets(tumours: Path, normals: Path, own: pd.Index, theirs: pd.Index) -> None:
    if len(absent := own.difference(theirs)):
        chrom, start, end = absent[0]
        raise InputError(
            f"{normals} lacks {len(absent):,} of the {len(own):,} targets in {tumours}, such as "
            f"{chrom}:{start:.0f}-{end:.0f}. Give normals from the same panel."
        )
