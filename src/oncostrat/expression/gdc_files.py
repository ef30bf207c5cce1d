"""The GDC's sample sheet and STAR counts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from oncostrat.errors import InputError, listing
from oncostrat.expression import scales
from oncostrat.expression.genes import GeneNames
from oncostrat.expression.store import Matrix
from oncostrat.study.expression_dataset import Units
from oncostrat.tables import name_key, open_text, read_table

STAR_SUFFIX = "star_gene_counts.tsv"
_FIELDS = ("Sample Type", "Tissue Type", "Tumor Descriptor", "Specimen Type", "Preservation Method")
_COLUMNS = {"fpkm": "fpkm_unstranded", "tpm": "tpm_unstranded", "cpm": "unstranded"}


def read_sample_sheet(path: Path) -> pd.DataFrame:
    """`file_id`, `file_name`, `sample`, `patient` and the kind of sample, for each file."""
    table = read_table(path, ["File ID", "File Name", "Case ID", "Sample ID"])
    sheet = pd.DataFrame(
        {
            "file_id": table.ids("File ID"),
            "file_name": table.ids("File Name", unique=False),
            "sample": table.ids("Sample ID", unique=False),
            "patient": table.ids("Case ID", unique=False),
            **{name_key(name): table.text(name) for name in _FIELDS if name in table},
        }
    )
    # A file made from pooled samples lists a value for each of them.
    for name in sheet.columns[2:]:
        sheet[name] = sheet[name].map(
            lambda cell: ", ".join(dict.fromkeys(cell.split(", "))), na_action="ignore"
        )
    return sheet


def star_samples(path: Path) -> pd.DataFrame:
    """The sheet's STAR counts, indexed by a name that tells aliquots of one sample apart."""
    sheet = read_sample_sheet(path)
    sheet = sheet[sheet["file_name"].str.contains(STAR_SUFFIX, regex=False)]
    if sheet.empty:
        raise InputError(
            f"{path}: it lists no STAR counts (*{STAR_SUFFIX}). "
            "Download the sample sheet of the Gene Expression Quantification files."
        )
    shared = sheet["sample"].duplicated(keep=False)
    names = sheet["sample"].mask(shared, sheet["sample"] + "-" + sheet["file_id"])
    return sheet.assign(sample=names).set_index("sample").sort_index()


def find_files(folder: Path, sheet: pd.DataFrame) -> dict[str, Path]:
    """Each sample's file: in a folder named for its id, as the GDC packs them, or loose."""
    found, absent = {}, []
    for sample, file_id, name in zip(sheet.index, sheet.file_id, sheet.file_name, strict=True):
        places = (up / f"{name}{end}" for up in (folder / file_id, folder) for end in ("", ".gz"))
        if path := next(filter(Path.is_file, places), None):
            found[sample] = path
        else:
            absent.append(name)
    if absent:
        raise InputError(
            f"{folder}: it lacks {listing(absent, 3)}. Download them, or delete their rows "
            "from the sample sheet."
        )
    return found


def merge(
    files: dict[str, Path], units: Units, gene_types: Sequence[str], names: GeneNames
) -> Matrix:
    """Holds one file at a time, so memory is that of the result."""
    first = next(iter(files.values()))
    model = _read(first, ["gene_id", "gene_name", "gene_type"])
    kept, codes, genes = _gene_rows(model.to_pandas(), gene_types, names, first)
    counts = np.empty((len(files), len(genes)), np.int32)
    values = np.empty((len(files), len(genes)))
    for row, path in enumerate(files.values()):
        table = _read(path, list({"gene_id", "unstranded", _COLUMNS[units]}))
        if not table["gene_id"].equals(model["gene_id"]):
            raise InputError(
                f"{path}: its {len(table):,} rows are not the {len(model):,} of {first}. "
                "It is cut off or from another release: download it again."
            )
        reads, amounts = (table[name].to_numpy()[kept] for name in ("unstranded", _COLUMNS[units]))
        if np.isnan(reads).any() or np.isnan(amounts).any():
            raise InputError(f"{path}: some genes have no value. Download it again.")
        counts[row] = np.bincount(codes, reads)
        per_unit = 1e6 / max(reads.sum(), 1) if units == "cpm" else 1
        values[row] = np.log2(np.bincount(codes, amounts) * per_unit + 1)
    note = (
        f"The GDC's unstranded STAR counts of {len(files):,} samples were merged on "
        f"{len(genes):,} genes (types: {', '.join(gene_types)})."
    )
    return Matrix(
        pd.DataFrame(values.T, genes, list(files), copy=False),
        scales.units_of(units),
        pd.DataFrame(counts.T, genes, list(files), copy=False),
        [note],
    )


def _gene_rows(
    model: pd.DataFrame, gene_types: Sequence[str], names: GeneNames, path: Path
) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """The rows to keep, and which gene each adds to. `_PAR_Y` rows copy genes of chromosome X."""
    ids = model["gene_id"]
    kept = ~(ids.str.startswith("N_") | ids.str.endswith("_PAR_Y"))
    if "all" not in gene_types:
        present = model["gene_type"][kept].value_counts().index
        if unknown := [name for name in gene_types if name not in present]:
            raise InputError(
                f"{path}: no gene is of type {listing(unknown)}. "
                f"Set `gene_types` to `all`, or choose from {listing(present)}."
            )
        kept &= model["gene_type"].isin(gene_types)
    symbols = names.current(model["gene_name"][kept].to_list(), ids[kept].to_list())
    codes, genes = pd.Index(symbols).factorize()
    return kept.to_numpy(), codes, pd.Index(genes)


def _read(path: Path, columns: list[str]) -> pa.Table:
    with open_text(path) as lines:
        comments = next((n for n, line in enumerate(lines) if not line.startswith("#")), 0)
    types = {name: pa.string() if name.startswith("gene") else pa.float64() for name in columns}
    try:
        return csv.read_csv(
            path,
            csv.ReadOptions(skip_rows=comments, use_threads=False),
            csv.ParseOptions(delimiter="\t"),
            csv.ConvertOptions(include_columns=columns, column_types=types),
        )
    except (pa.ArrowInvalid, pa.ArrowKeyError, OSError) as error:
        raise InputError(f"{path}: not whole STAR counts ({error}). Download it again.") from None
