import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from neuroCombat import neuroCombat
from numpy.testing import assert_allclose

from oncostrat.stats.combat import combat, fit_combat
from tests.stats.r import from_r

RNG = np.random.default_rng(3)
BATCH = np.repeat(["a", "b", "c"], [30, 12, 18])
CODE = np.unique(BATCH, return_inverse=True)[1]
VALUES = RNG.normal(5, RNG.uniform(0.5, 2, (3, 25))[CODE]) + RNG.normal(size=(3, 25))[CODE]
WITH_CONSTANT = np.c_[VALUES, np.where(BATCH == "b", 0, VALUES[:, 0])]


@pytest.fixture(scope="module")
def sva(tmp_path_factory):
    code = """
        x <- t(as.matrix(d[-1]))
        show("pooled", sva::ComBat(x, d$batch))
        show("reference", sva::ComBat(x, d$batch, ref.batch = "a"))
    """
    table = pd.concat([pd.Series(BATCH, name="batch"), pd.DataFrame(WITH_CONSTANT)], axis=1)
    found = from_r(tmp_path_factory.mktemp("r"), table, code)
    return {name: values.reshape(WITH_CONSTANT.shape) for name, values in found.items()}


def test_equals_sva(sva):
    assert_allclose(combat(WITH_CONSTANT, BATCH), sva["pooled"], atol=1e-10)
    assert_allclose(combat(WITH_CONSTANT, BATCH, reference="a"), sva["reference"], atol=1e-10)


def test_equals_neurocombat():
    theirs = neuroCombat(VALUES.T, pd.DataFrame({"batch": BATCH}), "batch")["data"].T
    assert_allclose(combat(VALUES, BATCH), theirs, atol=1e-5)  # It rounds its input to float32.


def test_a_new_batch_is_mapped_as_sva_maps_onto_a_reference(sva):
    trained = fit_combat(VALUES[BATCH == "a"], BATCH[BATCH == "a"])
    assert_allclose(trained.transform(VALUES, BATCH), sva["reference"][:, :-1], atol=1e-10)


def test_one_outlier_does_not_move_the_others_when_robust():
    spoiled = VALUES.copy()
    spoiled[35, 0] = 1e4
    others = np.arange(len(BATCH)) != 35

    def moved(**options):
        clean, dirty = (
            fit_combat(x, BATCH, **options).transform(x, BATCH)[others, 0]
            for x in (VALUES, spoiled)
        )
        return np.abs(dirty - clean).mean() / clean.std()

    assert moved(robust=False) > 100
    assert moved(robust=True) < 0.3


@given(st.integers(-6, 6), st.integers(1, 25))
def test_units_carry_through_for_any_number_of_features(power, count):
    own = VALUES[:, :count]
    assert_allclose(combat(own * 10.0**power, BATCH), combat(own, BATCH) * 10.0**power, rtol=1e-7)
