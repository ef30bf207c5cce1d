"""FASTQ to VCF, against the interaction paper's chain of programs run one after another.

Our time is the whole of `oncostrat run` up to the filtered VCF. Indexes are built beforehand on
both sides. Recalibration is the same GATK on both, so it is timed once and added to each.
"""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, command_cost
from oncostrat.demo.sequencing_genome import draw_genome
from oncostrat.demo.sequencing_reads import Library, write_reads
from oncostrat.sequencing.alleles import Variant, normalise
from oncostrat.sequencing.fastq import count_pairs
from oncostrat.sequencing.programs import locate
from validation.sequencing_variants import plant, write_study

# At 500 times, this many genes of ten exons take a little over 400,000 pairs.
GENES = 48


def run(scratch: Path) -> Iterator[Row]:
    os.environ["OMP_NUM_THREADS"] = "1"
    scratch = scratch.absolute()
    genome, truth, pair = simulate(scratch, depth=500)
    job = f"FASTQ to VCF, {count_pairs(*pair):,} pairs"
    costs = {}
    for aligner in ("bwa", "minimap2"):
        write_study(scratch, genome, {"tumour": pair}, aligner=aligner)
        costs[aligner] = *our_cost(scratch, aligner), our_calls(scratch)
    theirs = paper_cost(scratch, pair)
    found = len(truth & paper_calls(scratch, genome))
    for (aligner, (seconds, memory, calls)), goal in zip(costs.items(), (2, 3.5), strict=True):
        assert len(truth & calls) >= found, "the faster chain lost variants"
        note = (
            f"recall {len(truth & calls)} against {found} of {len(truth)}; "
            f"{len(calls - truth)} false; peak {memory:.0f} MB"
        )
        yield Row(f"{job}, {aligner}", seconds, "the paper's chain", theirs, goal, note)
    yield from with_gatk(scratch, job, truth, costs["minimap2"][0], theirs)


def simulate(folder: Path, depth: int, genes: int = GENES):
    rng = np.random.default_rng(11)
    genome = draw_genome(rng, {f"G{number}": 10 for number in range(genes)})
    # About one variant a kilobase, as germline and somatic variants together come to.
    truth = plant(rng, genome, genome.targets[::5])
    variants = {variant: float(rng.choice([0.05, 0.1, 0.3, 0.5])) for variant in truth}
    library = Library(depth=depth)
    pair = write_reads(folder / "tumour", rng, genome.contigs, genome.targets, variants, library)
    return genome, set(truth), pair


def _run(folder: Path, *targets: str) -> tuple[float, float]:
    command = [sys.executable, "-m", "oncostrat", "run", str(folder), *targets]
    return command_cost([*command, "--cores", "1", "--quiet", "all"])


def our_cost(folder: Path, aligner: str) -> tuple[float, float]:
    _run(folder, f"work/sequencing/index/{aligner}", "work/sequencing/sites.json")
    return _run(folder, "results/sequencing/vcf")


def our_calls(folder: Path) -> set[Variant]:
    lines = (folder / "results/sequencing/vcf/tumour.vcf").read_text().splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    return {Variant(row[0], int(row[1]), row[3], row[4]) for row in rows if row[6] == "PASS"}


def paper_cost(folder: Path, pair: tuple[Path, Path]) -> float:
    """With the paper's settings, and BAQ off so that it keeps its indels."""
    trimmomatic, picard, varscan = (
        shlex.join(locate(n)) for n in ("trimmomatic", "picard", "varscan")
    )
    script = f"""
        ln -sf work/sequencing/reference/genome.fai genome.fa.fai
        {trimmomatic} -threads 1 -phred33 {pair[0].name} {pair[1].name} \
            1P.fq.gz 1U.fq.gz 2P.fq.gz 2U.fq.gz LEADING:30 TRAILING:30 MINLEN:36
        bwa mem -R '@RG\\tID:t\\tSM:t\\tPL:ILLUMINA' work/sequencing/index/bwa/genome \
            1P.fq.gz 2P.fq.gz | samtools sort -o sorted.bam -
        {picard} MarkDuplicates I=sorted.bam O=marked.bam M=duplicates.txt CREATE_INDEX=true
        samtools mpileup -B -d 0 -Q 25 -l panel.bed -f genome.fa marked.bam |
            {varscan} mpileup2cns --variants 1 --output-vcf 1 --min-coverage 20 --min-reads2 5 \
            --min-avg-qual 25 --min-var-freq 0.02 --p-value 0.99 > paper.vcf
        rm genome.fa.fai
    """
    return command_cost(["bash", "-eo", "pipefail", "-c", f"exec 2> paper.log {script}"], folder)[0]


def paper_calls(folder: Path, genome) -> set[Variant | None]:
    lines = (folder / "paper.vcf").read_text().splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    return {
        normalise(row[0], int(row[1]), row[3], row[4], genome) for row in rows if row[6] == "PASS"
    }


def with_gatk(
    folder: Path, job: str, truth: set[Variant], without: float, theirs: float
) -> Iterator[Row]:
    path = folder / "config/config.yaml"
    config = json.loads(path.read_text())
    config["sequencing"]["known_sites"] = "population.vcf"
    path.write_text(json.dumps(config))
    _run(folder, "work/sequencing/known_sites.bed")
    seconds, memory = _run(folder, "results/sequencing/vcf")
    note = (
        f"recall {len(truth & our_calls(folder))} of {len(truth)}; peak {memory:.0f} MB; "
        f"the {seconds - without:.0f} s that GATK adds here are added to the paper's chain too"
    )
    yield Row(
        f"{job}, minimap2 and GATK",
        seconds,
        "the paper's chain",
        theirs + seconds - without,
        note=note,
    )
