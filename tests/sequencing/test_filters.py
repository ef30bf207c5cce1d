"""The paper's thresholds at their edges, and the signs of mixed-up samples."""

from pathlib import Path

import numpy as np
import pytest

from oncostrat.sequencing import verdicts
from oncostrat.sequencing.alleles import Variant
from oncostrat.sequencing.filters import Judge
from oncostrat.sequencing.identity import Identity
from oncostrat.sequencing.panel import Panel, Target
from oncostrat.sequencing.population import Population
from oncostrat.sequencing.records import Call, SampleResult
from oncostrat.sequencing.samples import Sample
from oncostrat.sequencing.sites import Sites
from oncostrat.study.sequencing import Filters, Quality

PLAIN, HOTSPOT, SELDOM = (Variant("c", pos, "A", "T") for pos in (10, 20, 30))
TUMOUR = Sample("T", "P", "tumour", "fastq", "T")


def judge(amplicon=False):
    return Judge(Filters(), Sites([(HOTSPOT, 21), (SELDOM, 20)], [], []), None, amplicon=amplicon)


def reasons(variant, support, depth, amplicon=False, **more):
    call = Call(variant, depth, support, support / depth, **more)
    judge(amplicon).apply(TUMOUR, [call])
    return ";".join(call.filters)


@pytest.mark.parametrize(
    ("variant", "support", "depth", "expected"),
    [
        (PLAIN, 5, 250, ""),
        (PLAIN, 5, 251, "low_vaf"),
        (PLAIN, 4, 100, "low_support"),
        (PLAIN, 9, 19, "low_depth"),
        (HOTSPOT, 3, 300, ""),
        (HOTSPOT, 3, 301, "low_vaf"),
        (HOTSPOT, 2, 100, "low_support"),
        (SELDOM, 3, 300, "low_support;low_vaf"),
    ],
)
def test_thresholds(variant, support, depth, expected):
    assert reasons(variant, support, depth) == expected


@pytest.mark.parametrize(
    ("strands", "amplicon", "expected"),
    [
        ((5, 0, 50, 50), False, "single_strand"),
        ((19, 1, 50, 50), False, "strand_bias"),
        ((18, 2, 50, 50), False, ""),
        ((19, 1, 95, 5), False, ""),
        ((20, 0, 100, 0), True, ""),
        ((20, 0, 50, 50), True, "single_strand"),
    ],
)
def test_strands(strands, amplicon, expected):
    assert reasons(PLAIN, 20, 100, amplicon, strands=strands) == expected


@pytest.mark.parametrize(
    ("support", "depth", "expected"), [(48, 100, "germline"), (3, 200, ""), (0, 4, "normal_depth")]
)
def test_the_matched_normal_may_hold_a_little_tumour(support, depth, expected):
    assert reasons(PLAIN, 30, 100, normal_depth=depth, normal_alt_reads=support) == expected


@pytest.mark.parametrize(("showing", "expected"), [(2, []), (3, ["panel_of_normals"])])
def test_an_artefact_is_in_more_than_a_fifth_of_normals(showing, expected):
    panel, call = judge(), Call(PLAIN)
    panel.learn_normals(
        (
            Sample(f"N{n}", f"P{n}", "normal", "bam", ""),
            [Call(PLAIN, 200, 3 if n < showing else 2, 0.015)],
        )
        for n in range(10)
    )
    panel.apply_normals(TUMOUR, [call])
    assert call.filters == expected


SNPS = [Variant("c", pos, "A", "G") for pos in range(100, 900, 4)]
IDENTITY = Identity(
    Panel([Target("c", 0, 1000, "G", None)], {}, {}), Population([(v, 0.4) for v in SNPS], None)
)
ONE, OTHER = np.random.default_rng(1).binomial(2, 0.4, (2, len(SNPS))) / 2


def sample(fractions, *somatic):
    calls = [
        Call(v, vaf=f, filters=["population"]) for v, f in zip(SNPS, fractions, strict=True) if f
    ]
    return SampleResult(calls=calls + [Call(v, vaf=0.2) for v in somatic], depth=[500], covered=[1])


@pytest.mark.parametrize(("share", "ok"), [(0, True), (0.05, True), (0.15, False)])
def test_contamination_is_measured(share, ok):
    tumour = sample((1 - share) * ONE + share * OTHER)
    verdicts.judge_contamination(IDENTITY, tumour, sample(ONE), Quality(), Path(), is_tumour=True)
    assert tumour.metrics["contamination"] == pytest.approx(share, rel=0.2)
    assert tumour.status.ok == ok


def test_lost_alleles_are_neither_contamination_nor_a_swap():
    tumour = sample(np.where(ONE == 0.5, 0.1, ONE))
    verdicts.judge_pair(IDENTITY, tumour, sample(ONE), "N", Path())
    verdicts.judge_contamination(IDENTITY, tumour, sample(ONE), Quality(), Path(), is_tumour=True)
    assert tumour.status.ok


def test_another_persons_normal_fails_the_tumour():
    verdicts.judge_pair(IDENTITY, tumour := sample(ONE), sample(OTHER), "N", Path())
    assert "inherited variants" in tumour.status.cause


def test_swapped_roles_fail_the_tumour():
    mutated, clean = sample(ONE, PLAIN, HOTSPOT, SELDOM), sample(ONE)
    verdicts.judge_roles(IDENTITY, mutated, clean, "N", Path())
    assert mutated.status.ok
    verdicts.judge_roles(IDENTITY, clean, mutated, "N", Path())
    assert "swapped" in clean.status.fix
