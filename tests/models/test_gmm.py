import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture
from support import needs_kaldi, run

from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.archives import ArrayWriter, read_arrays
from spkgmm.kaldi.gmm_files import read_gmm, write_gmm
from spkgmm.models.em import EmOptions, converge, fit_gmm, maximise, variance_floor
from spkgmm.models.gmm import Gmm, mean_log_likelihoods

both_kinds = pytest.mark.parametrize("full", [False, True], ids=["diagonal", "full"])
seeds = st.integers(0, 2**32 - 1)


def random_gmm(rng, components=5, dim=7, full=False, offset=0.0):
    if full:
        factors = rng.normal(size=(components, dim, 3 * dim))
        covariances = factors @ factors.transpose(0, 2, 1) / (3 * dim)
    else:
        covariances = rng.uniform(0.3, 2, (components, dim))
    means = offset + rng.normal(0, 1.5, (components, dim))
    return Gmm(rng.dirichlet(np.full(components, 5)), means, covariances)


def frames_of(gmm, count, rng):
    return gmm.sample(count, rng).astype(np.float32)


@given(seeds, st.integers(1, 9), st.integers(1, 12), st.booleans(), st.sampled_from([0, 3000]))
def test_likelihoods_match_the_closed_form(seed, components, dim, full, offset):
    rng = np.random.default_rng(seed)
    gmm = random_gmm(rng, components, dim, full, offset)
    frames = frames_of(gmm, rng.integers(2, 1200), rng)
    densities = [
        np.log(weight) + multivariate_normal(mean, covariance).logpdf(frames)
        for weight, mean, covariance in zip(gmm.weights, gmm.means, gmm.covariances, strict=True)
    ]
    assert_allclose(gmm.log_likelihoods(frames), logsumexp(densities, axis=0), atol=1e-3)


@both_kinds
def test_one_pass_matches_scikit_learn(full):
    rng = np.random.default_rng(1)
    frames, start = frames_of(random_gmm(rng, full=full), 5000, rng), random_gmm(rng, full=full)
    peer = GaussianMixture(
        5,
        covariance_type="full" if full else "diag",
        max_iter=1,
        reg_covar=0,
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=np.linalg.inv(start.covariances) if full else 1 / start.covariances,
    )
    with warnings.catch_warnings(action="ignore"):
        peer.fit(frames.astype(float))
    statistics = start.statistics(frames)
    ours = maximise(start, statistics, np.full(7, 1e-9))
    assert statistics.log_likelihood / len(frames) == pytest.approx(peer.lower_bound_, abs=1e-5)
    assert_allclose(ours.weights, peer.weights_, atol=1e-6)
    assert_allclose(ours.means, peer.means_, atol=1e-4)
    assert_allclose(ours.covariances, peer.covariances_, atol=1e-4)


@needs_kaldi
def test_likelihoods_and_one_pass_match_kaldi(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(2)
    gmm = random_gmm(rng, 16, 20)
    frames = frames_of(gmm, 6000, rng)
    write_gmm("start", gmm.weights, gmm.means, gmm.covariances)
    with ArrayWriter("ark:feats") as writer:
        writer.write("utt", frames)
    run("gmm-global-get-frame-likes", "start", "ark:feats", "ark:likes")
    run("gmm-global-acc-stats", "start", "ark:feats", "acc")
    run("gmm-global-est", "start", "acc", "next")
    assert_allclose(gmm.log_likelihoods(frames), dict(read_arrays("ark:likes"))["utt"], atol=1e-3)
    ours = maximise(gmm, gmm.statistics(frames), variance_floor(frames))
    for found, expected in zip(
        (ours.weights, ours.means, ours.covariances), read_gmm("next"), strict=True
    ):
        assert_allclose(found, expected, atol=1e-4)


@given(seeds, st.integers(1, 999), st.booleans())
def test_statistics_add(seed, cut, full):
    rng = np.random.default_rng(seed)
    gmm = random_gmm(rng, full=full)
    frames = frames_of(gmm, 1000, rng)
    whole, parts = (
        gmm.statistics(frames),
        gmm.statistics(frames[:cut]) + gmm.statistics(frames[cut:]),
    )
    for found, expected in zip(vars(parts).values(), vars(whole).values(), strict=True):
        assert_allclose(found, expected, rtol=1e-4, atol=1e-2)


def test_a_weight_counts_a_frame_that_many_times():
    rng = np.random.default_rng(3)
    gmm = random_gmm(rng)
    frames, weights = frames_of(gmm, 700, rng), rng.integers(0, 4, 700)
    repeated = gmm.statistics(np.repeat(frames, weights, axis=0))
    assert_allclose(gmm.statistics(frames, weights).squares, repeated.squares, rtol=1e-4)


@pytest.mark.parametrize("share_covariances", [False, True])
@both_kinds
def test_many_mixtures_score_as_each_does_alone(full, share_covariances):
    rng = np.random.default_rng(4)
    mixtures = [random_gmm(rng, 40, full=full) for _ in range(9)]
    if share_covariances:
        mixtures = [replace(mixtures[0], means=each.means) for each in mixtures]
    utterances = [frames_of(mixtures[0], count, rng) for count in (1, 495, 496, 3, 1500)]
    expected = [[gmm.log_likelihoods(each).mean() for each in utterances] for gmm in mixtures]
    assert_allclose(mean_log_likelihoods(mixtures, utterances), expected, atol=1e-4)


@given(seeds, st.booleans())
def test_likelihood_never_falls(seed, full):
    rng = np.random.default_rng(seed)
    frames, history = frames_of(random_gmm(rng, full=full), 2000, rng), []

    def expect(gmm):
        statistics = gmm.statistics(frames)
        history.append(statistics.log_likelihood / len(frames))
        return statistics

    start = replace(random_gmm(rng, full=full), means=frames[:5].astype(float))
    converge(start, expect, variance_floor(frames), EmOptions(max_iterations=8))
    assert np.diff(history).min() > -1e-5


@both_kinds
def test_fitting_finds_separated_clusters_at_least_as_often_as_scikit_learn(full):
    ours = theirs = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        truth = random_gmm(rng, 6, 8, full)
        truth = replace(truth, means=3 * truth.means)
        frames = frames_of(truth, 2000, rng)
        enough = truth.log_likelihoods(frames).mean() - 0.06
        fitted = fit_gmm(frames, EmOptions(6, "full" if full else "diagonal"))
        peer = GaussianMixture(6, covariance_type="full" if full else "diag", random_state=0)
        ours += fitted.log_likelihoods(frames).mean() > enough
        theirs += peer.fit(frames.astype(float)).score(frames) > enough
    assert ours >= max(theirs, 18)


def test_fitting_does_not_depend_on_the_order_of_frames():
    rng = np.random.default_rng(5)
    frames = frames_of(random_gmm(rng), 3000, rng)
    first, second = (fit_gmm(each, EmOptions(8)) for each in (frames, rng.permutation(frames)))
    assert_allclose(first.means, second.means, atol=1e-3)


def test_an_empty_component_is_put_back_to_work():
    rng = np.random.default_rng(6)
    gmm = random_gmm(rng)
    frames = frames_of(gmm, 2000, rng)
    gmm.means[0] += 500
    recovered = maximise(gmm, gmm.statistics(frames), variance_floor(frames))
    assert len(recovered.weights) == 5
    assert recovered.statistics(frames).counts.min() > 50


@both_kinds
def test_degenerate_frames_give_a_finite_model(full):
    frames = np.repeat(np.array([[1, 2, 5], [3, 1, 5], [0, 0, 5]], np.float32), 4, axis=0)
    gmm = fit_gmm(frames, EmOptions(12, "full" if full else "diagonal"))
    assert (gmm.variances >= 0.999 * variance_floor(frames)).all()
    assert np.isfinite(gmm.log_likelihoods(frames + 1)).all()


def test_fewer_frames_than_components_is_an_error():
    with pytest.raises(SpkgmmError, match="3 frames of speech cannot fit 4 components"):
        fit_gmm(np.eye(3), EmOptions(4))


def test_map_means_match_the_closed_form_for_one_gaussian():
    frames = np.random.default_rng(7).normal(3, 1, (48, 2))
    ubm = Gmm(np.ones(1), np.array([[1.0, -1.0]]), np.ones((1, 2)))
    adapted = ubm.adapted_means(*ubm.deviations(frames), relevance=16)
    assert_allclose(adapted, 0.75 * frames.mean(axis=0) + 0.25 * ubm.means, atol=1e-5)


def test_aligned_components_ignore_the_other_columns_but_learn_their_means():
    rng = np.random.default_rng(0)
    sound, speaker = rng.integers(2, size=(2, 4000))
    frames = rng.normal(size=(4000, 3)) + np.column_stack([50 * speaker, 3 * sound, 10 * sound])
    gmm = fit_gmm(frames, EmOptions(2, aligned_by=(-1,)))
    means = gmm.means[gmm.means[:, 2].argsort()]
    np.testing.assert_allclose(means, [[25, 0, 0], [25, 3, 10]], atol=1.2)
    shifted = gmm.log_likelihoods(frames + np.array([9, 9, 0]))
    np.testing.assert_allclose(shifted, gmm.log_likelihoods(frames), atol=1e-4)
