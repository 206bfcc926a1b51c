import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM

from spkgmm.errors import SpkgmmError
from spkgmm.models.em import EmOptions
from spkgmm.models.hmm import baum_welch_iteration, fit_hmm

NO_FLOOR = np.full(3, 1e-10)


def words(count, seed=0, sounds=(-1, 1)):
    """Utterances that pass through the sounds in order, each for a random time."""
    rng = np.random.default_rng(seed)
    return [
        np.concatenate([rng.normal(sound, 1, (rng.integers(10, 40), 3)) for sound in sounds])
        for _ in range(count)
    ]


def in_hmmlearn(hmm):
    first = hmm.states[0]
    kind = "full" if first.is_full else "diag"
    theirs = GMMHMM(len(hmm.states), len(first.weights), covariance_type=kind, init_params="")
    theirs.startprob_, theirs.transmat_ = hmm.start.copy(), hmm.transitions.copy()
    theirs.weights_ = np.stack([state.weights for state in hmm.states])
    theirs.means_ = np.stack([state.means for state in hmm.states])
    theirs.covars_ = np.stack([state.covariances for state in hmm.states])
    return theirs


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
@pytest.mark.parametrize("states", [1, 2, 3])
def test_likelihoods_agree_with_hmmlearn(covariance, states):
    hmm = fit_hmm(words(10), states, EmOptions(4, covariance))
    tests = [*words(3, seed=1), *words(1, sounds=(30, -30)), np.zeros((1, 3))]
    expected = [in_hmmlearn(hmm).score(test) for test in tests]
    assert hmm.log_likelihoods(tests) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_a_baum_welch_iteration_agrees_with_hmmlearn(covariance):
    utterances = words(20)
    before = fit_hmm(utterances, 2, EmOptions(4, covariance, max_iterations=1))
    after, _ = baum_welch_iteration(before, utterances, NO_FLOOR)
    theirs = in_hmmlearn(before).set_params(n_iter=1)
    theirs.fit(np.concatenate(utterances), list(map(len, utterances)))
    ours = in_hmmlearn(after)
    # hmmlearn takes covariances about the previous means.
    shifts = ours.means_ - in_hmmlearn(before).means_
    ours.covars_ += shifts[..., None] * shifts[..., None, :] if covariance == "full" else shifts**2
    for name in ["startprob_", "transmat_", "weights_", "means_", "covars_"]:
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-4), name


def test_likelihood_never_falls():
    utterances = words(20, sounds=(-1, 1, 0))
    hmm, averages = fit_hmm(utterances, 3, EmOptions(2, max_iterations=1)), []
    for _ in range(10):
        hmm, average = baum_welch_iteration(hmm, utterances, NO_FLOOR)
        averages.append(average)
    assert np.diff(averages).min() > -1e-6
    assert averages[-1] > averages[0]


def test_the_order_of_sounds_matters():
    hmm = fit_hmm(words(8), 2, EmOptions(4))
    word = words(1, seed=1)[0]
    forwards, backwards = hmm.log_likelihoods([word, word[::-1]])
    assert forwards > backwards + 20
    assert hmm.start == pytest.approx([1, 0])
    assert hmm.transitions[1].tolist() == [0, 1]


def test_a_last_state_that_is_never_left_keeps_its_transitions():
    hmm = fit_hmm([word[[0, -1]] for word in words(8)], 2, EmOptions(1))
    assert hmm.transitions.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("lengths", "message"), [([3, 3], "6 frames .* 2 states of 4"), ([50, 0], "at least one frame")]
)
def test_too_little_speech_is_an_error(lengths, message):
    with pytest.raises(SpkgmmError, match=message):
        fit_hmm([np.ones((length, 3)) for length in lengths], 2, EmOptions(4))
