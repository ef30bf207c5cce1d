"""Step: cut the hotspots, population frequencies and repeats down to the panel."""

from collections.abc import Iterator
from math import isnan
from pathlib import Path

from oncostrat.errors import InputError
from oncostrat.sequencing import vcf
from oncostrat.sequencing.alleles import Variant, is_sequence
from oncostrat.sequencing.genome import Genome, require_same_build
from oncostrat.sequencing.panel import Panel
from oncostrat.sequencing.records import load, save
from oncostrat.sequencing.regions import Region, Regions, read_bed
from oncostrat.sequencing.sites import Sites

_COUNT_FIELDS = ("CNT", "COUNT", "count", "GENOME_SCREEN_SAMPLE_COUNT", "SAMPLE_COUNT")


def run(
    *,
    reference: Path,
    indexes: Path,
    panel: Path,
    hotspots: Path | None,
    population: list[Path],
    repeats: Path | None,
    min_frequency: float,
    sites: Path,
    scratch: Path,
) -> None:
    genome = Genome(reference, indexes, scratch)
    territory = load(Panel, panel).territory()
    frequencies: dict[Variant, float] = {}
    for path in population:
        for variant, frequency in _frequencies(path, territory, genome):
            if frequency >= max(min_frequency, frequencies.get(variant, 0)):
                frequencies[variant] = frequency
    found = Sites(
        list(_hotspots(hotspots, territory, genome)) if hotspots else [],
        sorted(frequencies.items()),
        _repeats(repeats, territory, genome) if repeats else [],
    )
    print(f"{len(found.hotspots)} hotspots and {len(frequencies)} polymorphisms in the panel")
    save(found, sites)


def _frequencies(path: Path, territory: Regions, genome: Genome) -> Iterator[tuple[Variant, float]]:
    require_same_build(path, vcf.read_header(path).contigs, genome.lengths)
    reader = vcf.AlleleReader(path, genome)
    records = stated = 0
    for cells in vcf.records_in(path, territory, genome):
        records += 1
        if values := vcf.info_of(cells).get("AF"):
            stated += 1
            for number, alleles, variant in reader.alleles(cells):
                yield variant, vcf.value_for(values, number, alleles) or 0.0
    if records and not stated:
        raise InputError(f"{path}: no record has INFO/AF. Give a VCF with allele frequencies.")
    reader.require_same_build()


def hotspot_rows(path: Path) -> list[tuple[str, int, str, str, float | None]]:
    """A table's contig, position, alleles and count."""
    from oncostrat.tables import read_table

    table = read_table(path, ["chrom", "pos", "ref", "alt"], optional=["count"])
    counts = table.numbers("count") if "count" in table else [float("nan")] * len(table)
    contigs, positions = table.ids("chrom", unique=False), table.numbers("pos")
    refs, alts = (table.text(name).fillna("-") for name in ("ref", "alt"))
    cells = zip(contigs, positions, refs, alts, counts, strict=True)
    rows = []
    for row, (chrom, pos, ref, alt, count) in zip(table.rows, cells, strict=True):
        if not (pos >= 1 and ref != alt and all(a == "-" or is_sequence(a) for a in (ref, alt))):
            raise InputError(
                f"{path}, row {row}: {pos:g} {ref}>{alt} is not a variant. "
                "Give a position from 1 and the bases of both alleles."
            )
        rows.append((chrom, int(pos), ref, alt, None if isnan(count) else float(count)))
    return rows


def _hotspots(
    path: Path, territory: Regions, genome: Genome
) -> Iterator[tuple[Variant, float | None]]:
    reader = vcf.AlleleReader(path, genome)
    if vcf.is_vcf(path):
        for cells in vcf.records_in(path, territory, genome):
            info = vcf.info_of(cells)
            count = next((info[name] for name in _COUNT_FIELDS if name in info), "")
            for number, alleles, found in reader.alleles(cells):
                yield found, vcf.value_for(count, number, alleles)
    else:
        for chrom, pos, ref, alt, recurrences in hotspot_rows(path):
            inside = territory.overlap(chrom, pos - 1, pos)
            if inside and (variant := reader.read(chrom, pos, ref, alt)):
                yield variant, recurrences
    reader.require_same_build()


def _repeats(path: Path, territory: Regions, genome: Genome) -> list[Region]:
    contigs: dict[str, None] = {}
    kept = []
    for _, region, _ in read_bed(path):
        contigs[region[0]] = None
        if territory.overlap(*region):
            kept.append(region)
    require_same_build(path, contigs, genome.lengths)
    return kept
