"""Read a dataset from any source into genes by samples, and what the source says of each sample."""

from pathlib import Path

import pandas as pd

from oncostrat.errors import InputError, listing
from oncostrat.expression import collapse, gdc_files, geo, local_matrix, scales
from oncostrat.expression.downloaded import NCBI_GENES, SHEET, ncbi_table
from oncostrat.expression.genes import GeneNames, read_gene_names
from oncostrat.expression.platforms import read_probes
from oncostrat.expression.store import Matrix
from oncostrat.study.expression_dataset import Scale, Source
from oncostrat.tables import write_table

Read = tuple[Matrix, pd.DataFrame]


def run(
    *, source: Source, download: Path | None, gene_names: Path | None, matrix: Path, fields: Path
) -> None:
    found, described = read_source(source, download, read_gene_names(gene_names))
    if gene_names:
        found.notes.append("Gene ids and former symbols were replaced by HGNC's symbols.")
    found.save(matrix)
    write_table(described.rename_axis("sample").reset_index(), fields)


def read_source(source: Source, download: Path | None, names: GeneNames) -> Read:
    if source.gdc_files and source.gdc_sheet:
        return _read_gdc(source, source.gdc_files, source.gdc_sheet, names)
    if download and source.gdc:
        return _read_gdc(source, download, download / SHEET, names)
    if download:
        return _read_geo(source, sorted(download.glob("*_series_matrix.txt.gz")), download, names)
    assert source.matrix
    if geo.is_geo_file(source.matrix):
        return _read_geo(source, [source.matrix], None, names)
    found = _read_table(source.matrix, declared_scale(source), source.annotation, source, names)
    return found, pd.DataFrame(index=found.values.columns)


def declared_scale(source: Source) -> Scale:
    if source.scale is None:
        raise InputError(
            f"{source.matrix}: say what its values are with `scale`, such as counts, tpm, fpkm, "
            "or log2 for an array."
        )
    return source.scale


def _read_gdc(source: Source, folder: Path, sheet_path: Path, names: GeneNames) -> Read:
    sheet = gdc_files.star_samples(sheet_path)
    files = gdc_files.find_files(folder, sheet)
    return gdc_files.merge(files, source.units or "fpkm", source.gene_types, names), sheet


def _read_table(
    path: Path, scale: Scale, annotation: Path | None, source: Source, names: GeneNames
) -> Matrix:
    values, ids = local_matrix.read_values(path, as_probes=annotation is not None)
    scales.check_scale(values, scale, path)
    if annotation:
        named = collapse.name_probes(values, read_probes(annotation), names, annotation)
    else:
        named = values.set_axis(names.current(values.index.to_list(), ids))
    return _collapsed(named, len(values), scale, source)


def _collapsed(named: pd.DataFrame, rows: int, scale: Scale, source: Source) -> Matrix:
    found = collapse.to_genes(named, scale, source.collapse)
    genes, samples = found.values.shape
    found.notes.append(
        f"{rows:,} rows of {samples:,} samples on the `{scale}` scale gave {genes:,} genes."
    )
    if len(named) < rows:
        found.notes.append(f"{rows - len(named):,} rows of no gene or of several were left out.")
    if genes < len(named):
        highest = {"highest": "in each sample", "highest_mean": "on average"}[source.collapse]
        rule = f"gave the highest {highest}" if found.is_array else "were summed"
        found.notes.append(f"Several rows of one gene {rule}.")
    return found


def chosen_platforms(fields: pd.DataFrame, source: Source, where: object) -> pd.DataFrame:
    """The samples on the platforms that the config names."""
    present = list(fields["platform"].unique())
    if set(source.platform) - set(present) or (len(present) > 1 and not source.platform):
        raise InputError(
            f"{where}: the series is on platforms {listing(present)}. "
            "Name those to use in `platform`."
        )
    return fields[fields["platform"].isin(source.platform or present)]


def _read_geo(source: Source, paths: list[Path], download: Path | None, names: GeneNames) -> Read:
    series = {path: geo.read_series(path) for path in paths}
    every = pd.concat([one.fields for one in series.values()])
    fields = chosen_platforms(every, source, source.geo or paths[0])
    sequencing = {one.is_sequencing for one in series.values()}
    if len(sequencing) > 1:
        raise InputError(f"{source.geo}: make a dataset of its arrays, and one of its RNA-seq.")
    if download and sequencing.pop():
        return _read_ncbi_counts(source, download, list(fields.index), names), fields
    if source.units:
        raise InputError(f"{source.geo} is not RNA-seq, so it has no `units`. Remove that key.")
    parts = []
    for path, one in series.items():
        for platform, samples in fields[fields.index.isin(one.fields.index)].groupby("platform"):
            values = one.values.reindex(columns=samples.index).dropna(how="all")
            parts.append(_read_arrays(values, path, str(platform), download, source, names))
    return collapse.side_by_side(parts), fields


def _read_arrays(
    values: pd.DataFrame,
    path: Path,
    platform: str,
    download: Path | None,
    source: Source,
    names: GeneNames,
) -> Matrix:
    if values.empty:
        raise InputError(
            f"{path}: its matrix is empty, as for every RNA-seq series. Use `geo:` for NCBI's "
            "counts, or give the authors' table as `matrix` and this file as `samples`."
        )
    scale = source.scale or scales.array_scale(values)
    scales.check_scale(values, scale, path)
    annotation = source.annotation or (next(download.glob(f"{platform}.*")) if download else path)
    named = collapse.name_probes(values, read_probes(annotation, platform), names, annotation)
    return _collapsed(named, len(values), scale, source)


def _read_ncbi_counts(source: Source, folder: Path, samples: list[str], names: GeneNames) -> Matrix:
    if source.scale not in (None, "counts"):
        raise InputError(
            f"{source.geo}: `scale: {source.scale}` does not fit NCBI's counts. Remove it, and "
            "choose the features' units with `units`."
        )
    genes, units = source.annotation or folder / NCBI_GENES, source.units or "fpkm"
    found = _read_table(folder / ncbi_table(str(source.geo), "cpm"), "counts", genes, source, names)
    assert found.counts is not None
    if units != "cpm":
        scaled = _read_table(
            folder / ncbi_table(str(source.geo), units), units, genes, source, names
        )
        found.values, found.units = scaled.values.reindex(found.counts.index), scaled.units
    # NCBI leaves out runs that align badly. They stay here, as samples that fail.
    found.values = found.values.reindex(columns=samples)
    found.counts = found.counts.reindex(columns=samples)
    found.notes.insert(0, "The counts are those that NCBI generated from the series' reads.")
    return found
