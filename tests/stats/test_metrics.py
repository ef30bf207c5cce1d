import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sksurv.metrics import cumulative_dynamic_auc
from sksurv.util import Surv

from oncostrat.stats.discrimination import auc_at, concordance, delong_p, roc_at, uno_concordance
from oncostrat.stats.folds import assign_folds, draw_share, shuffle_within
from oncostrat.stats.icc import icc_agreement
from oncostrat.stats.risk_sets import risk_sets
from oncostrat.stats.survival import kaplan_meier, logrank
from oncostrat.stats.tails import benjamini_hochberg, resampled_p
from tests.stats.r import from_r, survival_table

TABLE = survival_table(2).assign(score=lambda d: d["x0"].round(1), third=np.arange(150) % 3)
TIME, EVENT, SCORE = (TABLE[name].to_numpy(dtype=float) for name in ("time", "event", "score"))
SETS = risk_sets(TIME, EVENT)


@pytest.fixture(scope="module")
def r(tmp_path_factory):
    code = """
        library(survival)
        y <- Surv(d$time, d$event)
        show("harrell", concordance(y ~ d$score, reverse = TRUE)$concordance)
        uno <- concordance(y ~ d$score, reverse = TRUE, timewt = "n/G2", ymax = 30)
        show("uno", uno$concordance)
        curve <- survfit(y ~ 1)
        show("curve", c(curve$surv, curve$lower, curve$upper, quantile(curve, 0.5)$quantile))
        show("logrank", c(survdiff(y ~ d$x1)$chisq, survdiff(y ~ d$third)$chisq))
        rocs <- lapply(d[c("score", "x2")], pROC::roc, response = d$event, direction = "<")
        show("delong", pROC::roc.test(rocs[[1]], rocs[[2]], method = "delong")$p.value)
        show("fdr", p.adjust(c(pnorm(d$x0), NA), "BH"))
        ratings <- cbind(d$x0, d$x0 + d$x1, d$x0 + 0.5 * d$x2)
        show("icc", sapply(list(ratings, ratings[-1, ]), function(m) {
            psych::ICC(m, lmer = FALSE)$results["Single_random_raters", "ICC"]
        }))
    """
    return from_r(tmp_path_factory.mktemp("r"), TABLE, code)


def test_concordances_equal_r_with_tied_times_and_scores(r):
    assert_allclose(concordance(SCORE, SETS), r["harrell"], rtol=1e-12)
    assert_allclose(uno_concordance(SCORE, SETS, 30), r["uno"], rtol=1e-9)


def test_kaplan_meier_equals_survfit(r):
    curve = kaplan_meier(TIME, EVENT)
    assert_allclose(np.r_[curve.survival, *curve.interval, curve.median], r["curve"], rtol=1e-10)


def test_survival_is_not_known_past_follow_up():
    curve = kaplan_meier(np.array([1.0, 2, 3, 4]), np.array([True, True, False, False]))
    assert [curve.at(months)[0] for months in (0.5, 2, 4)] == pytest.approx([1, 0.5, 0.5])
    assert np.isnan(curve.at(5)[0])


def test_logrank_equals_survdiff(r):
    ours = [logrank(TIME, EVENT, TABLE[name]).statistic for name in ("x1", "third")]
    assert_allclose(ours, r["logrank"], rtol=1e-10)
    assert np.isnan(logrank(TIME, EVENT, np.zeros(len(TIME))).p)
    assert np.isnan(logrank(TIME, 0 * EVENT, TABLE["x1"]).p)


def test_auc_equals_scikit_survival_and_the_area_under_its_curve():
    # Without ties between events and censorings, on which the two differ by convention.
    time, months = TIME + 0.5 * (1 - EVENT), np.array([6.0, 12, 30])
    y, sets = Surv.from_arrays(EVENT, time), risk_sets(time, EVENT)
    ours = auc_at(SCORE, sets, months)[0]
    assert_allclose(ours, cumulative_dynamic_auc(y, y, SCORE, months)[0], rtol=1e-10)
    false, true = roc_at(SCORE, sets, 12)
    assert np.trapezoid(true, false) == pytest.approx(ours[1])


def test_delong_equals_proc(r):
    assert_allclose(delong_p(SCORE, TABLE["x2"].to_numpy(), EVENT == 1), r["delong"], rtol=1e-9)


def test_fdr_equals_p_adjust(r):
    from scipy.special import ndtr

    assert_allclose(benjamini_hochberg(np.append(ndtr(TABLE["x0"]), np.nan)), r["fdr"])


def test_icc_equals_psych_and_skips_an_incomplete_subject(r):
    x0, x1, x2 = (TABLE[name].to_numpy() for name in ("x0", "x1", "x2"))
    whole = np.c_[x0, x0 + x1, x0 + 0.5 * x2]
    ratings = np.stack([whole, whole, np.full(whole.shape, 0.1)], axis=2)
    ratings[0, 1, 1] = np.nan
    assert_allclose(icc_agreement(ratings), [*r["icc"], np.nan], rtol=1e-10)


def test_a_resampled_p_counts_ties_and_is_never_zero():
    assert resampled_p(2, np.array([1.0, 2, 3])) == 3 / 4
    assert resampled_p(9, np.zeros(99)) == 1 / 100


@given(st.lists(st.tuples(st.integers(1, 5), st.booleans(), st.integers(0, 3)), min_size=1))
def test_concordance_equals_a_count_of_pairs(patients):
    time, event, score = np.array(patients, dtype=float).T
    pairs = [
        (own > other) + (own == other) / 2
        for t, e, own in patients
        for u, f, other in patients
        if e and (u > t or (u == t and not f))
    ]
    assert_allclose(concordance(score, risk_sets(time, event)), np.mean(pairs) if pairs else np.nan)


@given(st.lists(st.integers(0, 2), min_size=10, max_size=80), st.integers(2, 10))
def test_divisions_spread_each_stratum_evenly(strata, count):
    strata, rng = np.array(strata), np.random.default_rng(0)
    folds, drawn = assign_folds(count, rng, strata), draw_share(0.3, rng, strata)
    for stratum in set(strata):
        own = strata == stratum
        assert np.ptp(np.bincount(folds[own], minlength=count)) <= 1
        assert abs(drawn[own].sum() - 0.3 * own.sum()) <= 1
    shuffled = shuffle_within(folds, rng)
    assert sorted(shuffled) == list(range(len(folds)))
    assert (folds[shuffled] == folds).all()
