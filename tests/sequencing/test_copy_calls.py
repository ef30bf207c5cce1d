import numpy as np
import pandas as pd
import pytest

from oncostrat.sequencing.copy_calls import call_copy_number
from oncostrat.sequencing.depth_tables import read_depths
from oncostrat.study.sequencing import CopyNumber
from validation.sequencing_copy_number import planted_recall

GENE = np.repeat(np.arange(40), 8)
CONTIG = np.select([GENE == 39, GENE >= 35], ["chrY", "chrX"], "chr1")
TARGETS = pd.DataFrame(
    {"chromosome": CONTIG, "start": np.arange(320), "gene": [f"G{n}" for n in GENE], "gc": np.nan}
)
# Each pattern is partly a gene's and partly a target's.
BY_GENE, BY_TARGET = (np.random.default_rng(n).normal(0, 0.7, (3, n)) for n in (40, 320))
EFFICIENCY, *PATTERNS = BY_GENE[:, GENE] + BY_TARGET


def draw(rng, male=False, **ratios):
    noise = 0.3 * rng.normal(size=2) @ PATTERNS + rng.normal(0, 0.08, 320)
    sex = np.select([CONTIG == "chrX", CONTIG == "chrY"], [-1, -1] if male else [0, -9], 0)
    return 9 + 0.5 * EFFICIENCY + noise + sex + TARGETS["gene"].map(ratios).astype(float).fillna(0)


def call(rng, tumour, males=10, **more):
    normals = pd.DataFrame({f"N{n}": draw(rng, n < males) for n in range(20)} | more)
    return call_copy_number(TARGETS, pd.DataFrame({"T": tumour}), normals, {}, CopyNumber())


def altered(calls):
    return calls.genes[0].query("call != 'neutral'").set_index("gene")["call"].to_dict()


def test_amplifications_that_look_like_the_noise_do_not_pull_the_fit():
    rng = np.random.default_rng(3)
    aligned = pd.Series(PATTERNS[0][:280]).groupby(TARGETS["gene"]).mean().nlargest(6).index
    calls = call(rng, draw(rng, **dict.fromkeys(aligned, 3.0)))
    assert calls.components == 2
    assert altered(calls) == dict.fromkeys(aligned, "gain")
    assert calls.genes[0].set_index("gene").loc[aligned, "log2"].tolist() == pytest.approx(
        [3] * 6, abs=0.1
    )


@pytest.mark.parametrize("males", [0, 10, 20])
@pytest.mark.parametrize("male", [False, True])
def test_sex_is_not_a_gain_or_loss(male, males):
    rng = np.random.default_rng(4)
    calls = call(rng, draw(rng, male, G36=1.5, G3=-1), males)
    assert altered(calls) == {"G36": "gain", "G3": "loss"}
    assert "G39" not in set(calls.genes[0]["gene"])


def test_a_normal_from_another_panel_is_named_and_unused():
    rng = np.random.default_rng(5)
    calls = call(rng, draw(rng), stranger=rng.normal(9, 1.5, 320))
    assert (list(calls.unusable), calls.normals) == (["stranger"], 20)


def test_a_tumour_from_another_panel_has_no_copy_number():
    rng = np.random.default_rng(6)
    calls = call(rng, rng.normal(9, 1.5, 320))
    assert (list(calls.unusable), calls.genes) == (["T"], [])


def test_gains_planted_in_held_out_real_normals_are_called(data):
    found, planted = planted_recall(*read_depths(data / "sequencing/cnv/normals.log2depth.tsv.gz"))
    assert found >= 0.9 * planted
