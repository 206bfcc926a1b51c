import numpy as np
import pytest

from spkgmm.evaluation import bootstrap
from spkgmm.evaluation.bootstrap import Bootstrap
from spkgmm.evaluation.metrics import equal_error_rate


def scored_trials(speakers, repeats, separation=2.5):
    rng = np.random.default_rng(0)
    models, tests, _ = np.indices((speakers, speakers, repeats)).reshape(3, -1)
    is_target = models == tests
    scores = rng.normal(size=len(models)) + is_target * rng.normal(separation, 1, speakers)[models]
    return scores, is_target, models, tests


@pytest.mark.parametrize(("repeats", "tolerance"), [(10, 1e-4), (100, 0.2)])
def test_each_resample_matches_really_repeating_the_trials(repeats, tolerance, monkeypatch):
    monkeypatch.setattr(bootstrap, "PAIRS_PER_BLOCK", 17)
    scores, is_target, models, tests = trials = scored_trials(10, repeats)
    resampler = Bootstrap(10, resamples=20)
    estimate = resampler.equal_error_rate(*trials)
    assert estimate.value == equal_error_rate(scores[is_target], scores[~is_target])
    for draws, eer in zip(resampler.draws.T.astype(int), estimate.resampled, strict=True):
        targets = np.repeat(scores, draws[models] * is_target)
        nontargets = np.repeat(scores, draws[models] * draws[tests] * ~is_target)
        assert eer == pytest.approx(equal_error_rate(targets, nontargets), abs=tolerance)


def test_a_paired_difference_is_tighter_than_either_figure():
    resampler = Bootstrap(20)
    hard = resampler.equal_error_rate(*scored_trials(20, 30, separation=2.2))
    easy = resampler.equal_error_rate(*scored_trials(20, 30))
    low, high = (hard - easy).interval
    assert 0 < low < (hard - easy).value < high
    assert hard.interval[0] < easy.interval[1]


def test_the_interval_of_a_mean_follows_speakers_and_not_trials():
    per_speaker = np.random.default_rng(0).normal(size=100)
    speakers = np.repeat(np.arange(100), 50)
    low, high = Bootstrap(100).mean(per_speaker[speakers], speakers).interval
    assert high - low == pytest.approx(2 * 1.96 * per_speaker.std() / 10, rel=0.1)


def test_the_seed_fixes_the_resamples():
    assert np.array_equal(Bootstrap(9).draws, Bootstrap(9).draws)
    assert not np.array_equal(Bootstrap(9).draws, Bootstrap(9, seed=1).draws)


def test_two_speakers_give_no_interval():
    assert Bootstrap(2).equal_error_rate(*scored_trials(2, 10)).interval is None
