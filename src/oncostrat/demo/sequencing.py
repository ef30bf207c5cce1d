"""The demo's sequencing inputs: reads, VCFs, a MAF and depth tables with planted alterations."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oncostrat.demo.sequencing_genome import SyntheticGenome, draw_genome, write_variants
from oncostrat.demo.sequencing_reads import Library, write_reads
from oncostrat.sequencing.alleles import Edit, Variant, spell
from oncostrat.sequencing.panel import gc_content
from oncostrat.tables import write_table

EXONS = {"EGFR": 6, "TP53": 7, "RB1": 6} | dict.fromkeys(
    ["NKX2-1", "CDK4", "MYC", "KRAS", "PIK3CA", "STK11", "SMAD4", "PTEN", "MET", "ALK", "APC"], 4
)
FROM_READS, FROM_VCF = 2, 2
READ_NORMALS, TABLE_NORMALS = 3, 30
GAIN, LOSS = 1.2, -1.2

Mutations = dict[Variant, float]


def write(folder: Path, cohort: pd.DataFrame, seed: int) -> None:
    rng = np.random.default_rng([seed, 4])
    genome = draw_genome(rng, EXONS)
    genome.write(folder)
    drivers = _drivers(genome)
    write_table(pd.DataFrame(drivers).assign(count=500), folder / "hotspots.tsv")
    # Missense SNPs in TP53's exon 4, like P72R, must not become the somatic feature.
    snps = [genome.substitution(gene, exon, 42) for gene in EXONS for exon in (1, 3, 4)]
    write_variants(folder / "population.vcf", dict.fromkeys(snps, "AF=0.4"))

    rows: list[dict[str, object]] = []
    mutations: dict[str, Mutations] = {}
    ratios: dict[str, dict[str, float]] = {}
    for number, patient in enumerate(cohort.to_dict("records")):
        name, row = f"{patient['patient']}_T", {"patient": patient["patient"], "role": "tumour"}
        somatic, copies = _plant(rng, genome, drivers, patient)
        germline = {snp: n / 2 for snp in snps if (n := rng.binomial(2, 0.4))}
        if number < FROM_READS:
            files = _reads(folder / name, rng, genome, germline | somatic, copies)
        elif number < FROM_READS + FROM_VCF:
            files, ratios[name] = {"vcf": _vcf(folder, name, germline | somatic)}, copies
        else:
            files, ratios[name], mutations[name] = {"maf": folder / "cohort.maf"}, copies, somatic
        rows.append({"sample": name, **row, **files})
        if number < READ_NORMALS:
            normal = f"{patient['patient']}_N"
            files = _reads(folder / normal, rng, genome, germline, {})
            rows.append({"sample": normal, **row, "role": "normal", **files})
    write_table(pd.DataFrame(rows), folder / "samples.tsv")
    write_table(_maf(mutations), folder / "cohort.maf")
    normals: dict[str, dict[str, float]] = {f"N{n + 1:02d}": {} for n in range(TABLE_NORMALS)}
    places, depths = _depths(rng, genome, ratios | normals)
    write_table(places.join(depths[list(ratios)]), folder / "tumours.log2depth.tsv")
    write_table(places.join(depths[list(normals)]), folder / "normals.log2depth.tsv")


def _drivers(genome: SyntheticGenome) -> list[Variant]:
    """Stand-ins for EGFR's exon 19 deletion and L858R."""
    start = genome.exons["EGFR"][1][0] + 30
    return [spell("EGFR", Edit(start, start + 15, ""), genome), genome.substitution("EGFR", 5, 12)]


def _plant(
    rng: np.random.Generator,
    genome: SyntheticGenome,
    drivers: list[Variant],
    patient: dict[Any, Any],
) -> tuple[Mutations, dict[str, float]]:
    """The planted alterations, among passengers and TP53 changes that are near misses."""
    codon = int(rng.integers(2, 30))
    variants = [drivers[rng.integers(2)]]
    ratios = {gene: GAIN for gene in ("NKX2-1", "CDK4", "MYC") if patient[f"{gene}_gain"]}
    if patient["RB1_alteration"] and rng.random() < 0.4:
        ratios["RB1"] = LOSS
    elif patient["RB1_alteration"]:
        variants.append(genome.substitution("RB1", 2, codon // 4 + 1, stop=True))
    if patient["TP53_missense_exon4_5"]:
        variants.append(genome.substitution("TP53", int(rng.choice([4, 5])), codon))
    elif rng.random() < 0.5:
        variants.append(genome.substitution("TP53", int(rng.choice([3, 6, 7])), codon))
    passengers = [gene for gene in ("PIK3CA", "SMAD4", "APC") if rng.random() < 0.1]
    variants += [genome.substitution(gene, 2, codon) for gene in passengers]
    return {variant: round(rng.uniform(0.15, 0.45), 2) for variant in variants}, ratios


def _reads(
    stem: Path,
    rng: np.random.Generator,
    genome: SyntheticGenome,
    variants: Mutations,
    ratios: dict[str, float],
) -> dict[str, Path]:
    library = Library(depth=150, gc_bias=rng.uniform(-0.2, 0.2))
    pair = write_reads(stem, rng, genome.contigs, genome.targets, variants, library, ratios)
    return {"fastq_1": pair[0], "fastq_2": pair[1]}


def _vcf(folder: Path, name: str, variants: Mutations) -> Path:
    lines = [
        "##fileformat=VCFv4.2",
        f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{name}",
    ]
    for (chrom, pos, ref, alt), vaf in sorted(variants.items()):
        counts = f"{400 - round(400 * vaf)},{round(400 * vaf)}"
        lines.append(f"{chrom}\t{pos}\t.\t{ref}\t{alt}\t.\tPASS\t.\tGT:AD\t0/1:{counts}")
    (folder / f"{name}.vcf").write_text("\n".join(lines) + "\n")
    return folder / f"{name}.vcf"


def _maf(mutations: dict[str, Mutations]) -> pd.DataFrame:
    rows = [
        (variant.chrom, *variant, name, 400, round(400 * vaf))
        for name, somatic in mutations.items()
        for variant, vaf in somatic.items()
    ]
    place = ["Hugo_Symbol", "Chromosome", "Start_Position", "Reference_Allele", "Tumor_Seq_Allele2"]
    return pd.DataFrame(rows, columns=[*place, "Tumor_Sample_Barcode", "t_depth", "t_alt_count"])


def _depths(
    rng: np.random.Generator, genome: SyntheticGenome, ratios: dict[str, dict[str, float]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each sample has its own GC bias, and its own share of two batch effects."""
    places = pd.DataFrame(genome.targets, columns=["chromosome", "start", "end"])
    places["gene"] = places["chromosome"]
    gc = np.array([gc_content(genome, *target) for target in genome.targets], dtype=float)
    patterns = np.column_stack([2.5 * (gc - 0.5), rng.normal(0, 0.2, (len(gc), 2))])
    efficiency = rng.normal(9, 0.5, len(gc))
    depths = {
        name: efficiency
        + places["gene"].map(own).astype(float).fillna(0)
        + patterns @ rng.normal(size=3)
        + rng.normal(rng.normal(0, 0.4), 0.07, len(gc))
        for name, own in ratios.items()
    }
    return places, pd.DataFrame(depths).round(3)
