import numpy as np
import pytest

from spkgmm.models.divergence import divergences, symmetric_divergences
from spkgmm.models.em import EmOptions, fit_gmm
from spkgmm.models.gmm import Gmm


def gaussian(rng):
    factor = rng.normal(size=(4, 8))
    return Gmm(np.ones(1), rng.normal(size=(1, 4)), (factor @ factor.T / 8)[None])


def closed_form(p, q):
    ratio = np.linalg.solve(q.covariances[0], p.covariances[0])
    shift = (p.means - q.means)[0]
    distance = shift @ np.linalg.solve(q.covariances[0], shift)
    return (np.trace(ratio) - len(shift) - np.linalg.slogdet(ratio)[1] + distance) / 2


def test_gaussians_agree_with_the_closed_form():
    rng = np.random.default_rng(0)
    p, q = mixtures = [gaussian(rng), gaussian(rng)]
    expected = [closed_form(p, q), closed_form(q, p), 0]
    pairs = np.array([(0, 1), (1, 0), (0, 0)])
    assert divergences(mixtures, pairs, samples=50_000) == pytest.approx(expected, rel=0.02)
    assert symmetric_divergences(mixtures, pairs[:2]) == pytest.approx(sum(expected), rel=0.1)


def test_distant_components_diverge_as_their_weights_do():
    weights = np.array([[0.9, 0.1], [0.3, 0.7]])
    mixtures = [Gmm(row, np.array([[-20.0], [20]]), np.ones((2, 1))) for row in weights]
    expected = (weights[0] - weights[1]) @ np.log(weights[0] / weights[1])
    assert symmetric_divergences(mixtures, [(0, 1)]) == pytest.approx(expected, rel=0.1)


def test_normalised_speakers_are_told_apart():
    rng = np.random.default_rng(0)
    voices = [Gmm(np.ones(4), rng.normal(0, 2, (4, 5)), np.ones((4, 5))) for _ in range(2)]
    sessions = [voices[speaker].sample(2000, rng) for speaker in (0, 0, 1)]
    normalised = [(frames - frames.mean(axis=0)) / frames.std(axis=0) for frames in sessions]
    mixtures = [fit_gmm(frames, EmOptions(4)) for frames in normalised]
    same, different = symmetric_divergences(mixtures, [(0, 1), (0, 2)])
    assert different > 10 * same > 0
