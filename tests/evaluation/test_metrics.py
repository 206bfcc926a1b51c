import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llreval.cllr import cllr, min_cllr
from llreval.pav_rocch import PAV, ROCCH
from llreval.utils import tarnon_2_scoreslabels
from sklearn.metrics import roc_curve

from spkgmm.errors import SpkgmmError
from spkgmm.evaluation import metrics

tied_scores = st.lists(st.integers(-6, 6), min_size=1, max_size=40).map(lambda x: np.array(x) / 2)


def assert_agrees_with_llreval(targets, nontargets, prior):
    pav = PAV(*tarnon_2_scoreslabels(targets, nontargets))
    hull = ROCCH(pav)
    misses, false_alarms = hull.Pmiss_Pfa()
    eer = np.interp(0, misses - false_alarms, misses)
    cost = hull.Bayes_error_rate(np.log(prior / (1 - prior))) / min(prior, 1 - prior)
    assert metrics.equal_error_rate(targets, nontargets) == pytest.approx(100 * eer, abs=1e-9)
    assert metrics.min_dcf(targets, nontargets, prior=prior) == pytest.approx(cost)
    assert metrics.cllr(targets, nontargets) == pytest.approx(cllr(targets, nontargets))
    assert metrics.min_cllr(targets, nontargets) == pytest.approx(min_cllr(pav), abs=1e-9)


@settings(max_examples=200)
@given(tied_scores, tied_scores, st.sampled_from([0.01, 0.5, 0.9]))
def test_tied_scores_agree_with_llreval(targets, nontargets, prior):
    assert_agrees_with_llreval(targets, nontargets, prior)


@pytest.mark.parametrize("separation", [-1, 0, 2, 5])
def test_gaussian_scores_agree_with_llreval(separation):
    rng = np.random.default_rng(0)
    targets, nontargets = rng.normal(separation, 1.5, 2000), rng.normal(0, 1, 30000)
    assert_agrees_with_llreval(targets, nontargets, 0.01)
    theirs = ROCCH(PAV(*tarnon_2_scoreslabels(targets, nontargets))).EER()
    assert metrics.equal_error_rate(targets, nontargets) == pytest.approx(100 * theirs, abs=1e-4)


@pytest.mark.parametrize(
    ("targets", "nontargets", "eer"),
    [([1, 1], [1, 1], 50), ([1, 3], [0, 2], 25), ([2], [1], 0), ([1], [2], 50)],
)
def test_eer_at_the_edges(targets, nontargets, eer):
    assert metrics.equal_error_rate(np.array(targets), np.array(nontargets)) == eer


def test_actual_dcf_accepts_a_score_at_the_bayes_threshold():
    targets, nontargets = np.array([-1.0, 0, 1, 5]), np.array([-2.0, 0])
    assert metrics.actual_dcf(targets, nontargets, prior=0.5) == pytest.approx(1 / 4 + 1 / 2)
    assert metrics.actual_dcf(targets, nontargets) == pytest.approx(3 / 4)


@settings(max_examples=50)
@given(tied_scores, tied_scores)
def test_det_points_are_on_scikit_learns_curve(targets, nontargets):
    scores, labels = tarnon_2_scoreslabels(targets, nontargets)
    false_alarms, hits, _ = roc_curve(labels, scores, drop_intermediate=False)
    ours = np.column_stack(metrics.det_curve(targets, nontargets))
    theirs = np.column_stack([1 - hits, false_alarms])
    assert np.isclose(ours[:, None], theirs).all(axis=2).any(axis=1).all()
    assert np.trapezoid(ours[:, 1], ours[:, 0]) == pytest.approx(
        np.trapezoid(1 - hits, false_alarms)
    )


def test_cllr_of_extreme_scores_is_finite():
    assert np.isfinite(metrics.cllr(np.full(3, np.finfo(float).min), np.zeros(1)))


def test_a_tie_is_not_an_identification_and_strangers_do_not_count():
    tests = np.array([0, 0, 1, 1, 2, 2, 3, 3, 4])
    is_target = np.array([1, 0, 1, 0, 1, 0, 0, 0, 1], bool)
    scores = np.array([2.0, 1, 1, 1, 0, 1, 5, 6, 7])
    assert metrics.identification_rate(scores, is_target, tests) == pytest.approx(100 / 3)
    assert metrics.identification_rate(scores[6:], is_target[6:], tests[6:]) is None


@pytest.mark.parametrize("metric", [metrics.equal_error_rate, metrics.cllr, metrics.min_cllr])
def test_undefined_metrics_are_errors(metric):
    with pytest.raises(SpkgmmError, match="0 target and 1 non-target"):
        metric(np.empty(0), np.ones(1))
    with pytest.raises(SpkgmmError, match="NaN"):
        metric(np.array([np.nan]), np.ones(1))
