"""Simulated reads, aligned by the real BWA-MEM, through the real VarScan and the recount."""

import gzip

import numpy as np
import pytest

from oncostrat.demo.sequencing_genome import draw_genome
from oncostrat.demo.sequencing_reads import Library, write_reads
from oncostrat.sequencing import (
    align_reads,
    aligner_index,
    build_panel,
    call_variants,
    index_reference,
)
from oncostrat.sequencing.alleles import Edit, spell
from oncostrat.sequencing.deamination import damaged
from oncostrat.sequencing.pileup import Thresholds
from oncostrat.sequencing.records import SampleResult, load
from validation.sequencing_variants import deaminated, plant

GENOME = draw_genome(np.random.default_rng(2), {"A": 12, "B": 8, "FFPE": 3})
INDELS = plant(
    np.random.default_rng(3), GENOME, GENOME.targets[:12], ("deletion", "insertion", "duplication")
)
DAMAGE = deaminated(np.random.default_rng(4), GENOME, GENOME.targets[20:], 5)


def edit(exon, offset, length, bases):
    start = GENOME.exons["B"][exon][0] + offset
    return spell("B", Edit(start, start + length, bases), GENOME)


def swap(exon, offset, length=1, step=1):
    start = GENOME.exons["B"][exon][0] + offset
    old = GENOME.bases("B", start, start + length)
    return edit(exon, offset, length, "".join("ACGT"[("ACGT".index(b) + step) % 4] for b in old))


def swapped(exon, offset, length):
    return swap(exon, offset, length).alt


CASES = {
    "a deletion with an insertion is one record": {edit(0, 50, 10, swapped(0, 50, 1)): 0.2},
    "so is one with several new bases": {edit(1, 50, 19, swapped(1, 50, 4)): 0.1},
    "adjacent substitutions are one record": {swap(2, 50, 2): 0.2},
    "a germline SNP beside an indel stays apart": {swap(3, 45): 1.0, edit(3, 50, 15, ""): 0.2},
    "two alleles at one base are both found": {swap(4, 50): 0.3},
    "an indel is found beside a germline indel": {
        edit(5, 30, 3, ""): 1.0,
        edit(5, 55, 12, ""): 0.1,
    },
    "a germline SNP in a mutated codon stays apart": {swap(6, 50): 0.5, swap(6, 51): 0.1},
}
SECOND_ALLELE = {swap(4, 50, step=2): 0.2}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("recount"), np.random.default_rng(1)
    GENOME.write(folder)
    variants = dict.fromkeys(INDELS, 0.2) | {
        v: f for case in CASES.values() for v, f in case.items()
    }
    library = Library(insert=180, deamination=DAMAGE)
    fastqs = write_reads(folder / "a", rng, GENOME.contigs, GENOME.targets, variants, library)
    fastqs += write_reads(
        folder / "b", rng, GENOME.contigs, GENOME.targets[16:17], SECOND_ALLELE, library
    )
    # Each simulation numbers its reads from 0, so the second lane's are renamed.
    for path in fastqs[2:]:
        path.write_bytes(gzip.decompress(path.read_bytes()).replace(b"@r", b"@s"))

    def step(module, **arguments):
        module.run(scratch=tmp_path_factory.mktemp("scratch"), **arguments)

    genome = {"reference": folder / "genome.fa", "indexes": folder / "indexes"}
    panel, bam, aligned, called = (folder / n for n in ("panel", "t.bam", "aligned", "called"))
    index_reference.run(**genome)
    step(
        aligner_index,
        reference=genome["reference"],
        folder=folder / "bwa",
        aligner="bwa",
        threads=1,
    )
    models = {"targets": folder / "panel.bed", "genes": folder / "genes.gtf", "transcripts": {}}
    step(build_panel, **genome, **models, panel=panel)
    chain = {
        "trimmer": "fastp",
        "aligner": "bwa",
        "marker": "samtools",
        "threads": 1,
        "mem_mb": 1000,
    }
    files = {"bam": bam, "bai": folder / "t.bam.bai", "reports": folder / "reports", "log": folder}
    step(
        align_reads,
        fastqs=list(fastqs),
        built=folder / "bwa",
        key="t",
        result=aligned,
        **chain,
        **files,
    )
    limits = {"limits": Thresholds(25, 20, 3, 0.005), "min_depth": 20, "padding": 2}
    files = {"bam": bam, "aligned": aligned, "flagstat": folder / "flagstat", "log": folder}
    step(call_variants, normal=None, panel=panel, result=called, **genome, **limits, **files)
    return {call.variant: call for call in load(SampleResult, called).calls}


def test_indels_of_20_percent_read_as_20_percent(calls):
    assert np.mean([calls[variant].vaf for variant in INDELS]) == pytest.approx(0.2, abs=0.02)


def test_reads_that_end_just_past_an_indel_give_no_false_substitution(calls):
    assert {v for v, call in calls.items() if v.chrom == "A" and call.alt_reads >= 5} == set(INDELS)


@pytest.mark.parametrize(("exon", "case"), list(enumerate(CASES)))
def test_neighbouring_changes(calls, exon, case):
    start, end = GENOME.exons["B"][exon]
    planted = CASES[case]
    if exon == 4:  # Each allele is in one of two equal lanes.
        planted = {variant: vaf / 2 for variant, vaf in (planted | SECOND_ALLELE).items()}
    here = {
        v: c.vaf
        for v, c in calls.items()
        if v.chrom == "B" and start < v.pos < end and c.alt_reads >= 5
    }
    assert here == pytest.approx(planted, abs=0.06)


def test_overlapping_mates_count_once_in_depth_and_on_both_strands(calls):
    call = calls[swap(2, 50, 2)]
    assert sum(call.strands[:2]) > 1.3 * call.alt_reads
    assert min(call.strands[:2]) > 0.5 * call.alt_reads


def test_deamination_is_told_from_mutations(calls):
    blamed = {call.variant for call in damaged(list(calls.values()))}
    assert blamed >= {site for site in DAMAGE if site in calls and calls[site].alt_reads >= 5}
    assert len(blamed & DAMAGE.keys()) >= 12
    assert not any(v.chrom == "B" and calls[v].vaf > 0.05 for v in blamed)
