"""ISV against bob.learn.em, which pins an old numpy: `pip install --no-deps bob.learn.em`."""

import sys
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles

from spkgmm.models import session_variability
from spkgmm.models.gmm import Gmm
from spkgmm.models.total_variability import TotalVariability
from spkgmm.systems.back_ends.base import stack
from spkgmm.systems.back_ends.isv import Isv, IsvSettings
from spkgmm.systems.back_ends.ubm_vectors import split_statistics

COMPONENTS, DIM, RANK, RELEVANCE = 4, 3, 2, 4.0
RNG = np.random.default_rng(0)
UBM = Gmm(
    np.full(COMPONENTS, 1 / COMPONENTS),
    RNG.normal(0, 8, (COMPONENTS, DIM)),
    RNG.uniform(0.5, 2, (COMPONENTS, DIM)),
)
SESSIONS = RNG.normal(0, 0.4, (COMPONENTS, DIM, RANK))
SPEAKERS = np.repeat(np.arange(30), RNG.integers(3, 8, 30))
OFFSETS = RNG.normal(0, 0.3, (30, COMPONENTS, DIM))
UTTERANCES = [
    Gmm(UBM.weights, UBM.means + OFFSETS[speaker] + SESSIONS @ RNG.normal(size=RANK), UBM.variances)
    .sample(RNG.integers(100, 400), RNG)
    .astype(np.float32)
    for speaker in SPEAKERS
]
STATISTICS = np.stack([IsvSettings().statistics(UBM, frames) for frames in UTTERANCES])
SPREAD = np.sqrt(UBM.variances)[..., None]


@pytest.fixture
def bob(monkeypatch):
    """Its machine on our UBM, with its own random U, and its statistics of each utterance."""
    for unused in ("h5py", "dask_ml", "dask_ml.cluster", "dask_ml.cluster.k_means"):
        monkeypatch.setitem(sys.modules, unused, mock.Mock())
    em = pytest.importorskip("bob.learn.em")
    ubm = em.GMMMachine(COMPONENTS)
    ubm.weights, ubm.means, ubm.variances = UBM.weights, UBM.means, UBM.variances
    machine = em.ISVMachine(RANK, em_iterations=3, relevance_factor=RELEVANCE, ubm=ubm)
    return machine, [ubm.acc_stats(frames.astype(float)) for frames in UTTERANCES]


def subspace_of(machine):
    return TotalVariability((machine.U.reshape(SESSIONS.shape) / SPREAD).astype(np.float32))


def test_training_agrees_with_bob(bob):
    machine, statistics = bob
    ours = subspace_of(machine)
    for _ in range(3):
        ours = session_variability.improved(
            ours, *split_statistics(STATISTICS), SPEAKERS, RELEVANCE
        )
    theirs = subspace_of(machine.fit(statistics, SPEAKERS))
    assert_allclose(ours.loadings, theirs.loadings, atol=1e-4)


def test_enrolment_and_scores_agree_with_bob(bob):
    machine, statistics = bob
    ours = Isv(UBM, subspace_of(machine), RELEVANCE)
    scores = ours.score(stack([ours.enroll(STATISTICS[:2], None)]), ours.probes(STATISTICS[2:20]))
    model = machine.enroll(statistics[:2])
    assert_allclose(
        scores[0], [machine.score(model, [each]) for each in statistics[2:20]], atol=1e-4
    )


def test_the_subspace_in_which_sessions_vary_is_found():
    found = session_variability.fit_session_variability(
        *split_statistics(STATISTICS), SPEAKERS, rank=RANK, relevance=RELEVANCE, iterations=5
    )
    angles = subspace_angles(
        (found.loadings * SPREAD).reshape(-1, RANK), SESSIONS.reshape(-1, RANK)
    )
    assert np.degrees(angles).max() < 15
