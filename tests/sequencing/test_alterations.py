import numpy as np
import pandas as pd
import pytest

from oncostrat.sequencing.alterations import Alterations
from oncostrat.sequencing.panel import Panel
from oncostrat.sequencing.records import SampleResult, load
from oncostrat.study.sequencing import Alteration

NOTHING = np.nan


def feature(built, rule, covered=(), variant=None, copy=None):
    result = SampleResult(covered=[*covered, 1, 1, 1] if covered else [])
    variants = [("T", "chr1", *variant)] if variant else []
    variants = pd.DataFrame(variants, columns=["sample", "gene", "effect", "exon", "filter"])
    copies = pd.DataFrame([("T2", "chr1", copy)], columns=["sample", "gene", "call"])
    panel, patients = load(Panel, built["panel"]), {"T": "P", "T2": "P"}
    found = Alterations(patients, {"T": result}, variants, copies, panel, 0.9)
    return found.table({"f": Alteration(gene="chr1", **rule)}).loc["P", "f"]


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"copy": "neutral"}, 0),
        ({}, NOTHING),
        ({"copy": "loss", "covered": [0, 0, 0]}, 1),
        ({"copy": "neutral", "covered": [1, 0, 1]}, NOTHING),
        ({"variant": ("nonsense", 1, "PASS"), "covered": [1, 0, 0]}, 1),
        ({"variant": (None, 1, "PASS"), "copy": "gain"}, 0),
        ({"variant": ("missense", 1, "low_depth"), "copy": "neutral"}, NOTHING),
        ({"variant": ("missense", 1, "low_depth;population"), "copy": "neutral"}, 0),
    ],
)
def test_mutation_or_loss_is_0_only_if_both_were_measured(built, facts, expected):
    assert feature(built, {"kinds": ["mutation", "loss"]}, **facts) == pytest.approx(
        expected, nan_ok=True
    )


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"variant": ("missense", 2, "PASS")}, 1),
        ({"variant": ("missense", 3, "PASS")}, 0),
        ({"variant": ("nonsense", 2, "PASS")}, 0),
        ({"covered": [0, 1, 0]}, 0),
        ({"covered": [1, 0.5, 1]}, NOTHING),
    ],
)
def test_a_rule_about_exons_looks_at_those_exons_alone(built, facts, expected):
    assert feature(built, {"effects": "missense", "exons": 2}, **facts) == pytest.approx(
        expected, nan_ok=True
    )
