import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import butter, sosfilt
from support import refused
from voices import RATE, speak, write_data

import spkgmm
from spkgmm.systems.calibration import Trials, fit_calibration
from spkgmm.systems.reliability import Claim, KnownConditions, Reliability
from spkgmm.systems.store import load_system


def test_fusion_finds_the_closed_form_of_gaussian_scores():
    """With unit variance, and means 0 and d, a score s is worth d s - d² / 2."""
    rng = np.random.default_rng(0)
    is_target, shortness = rng.random(60_000) < 0.5, rng.random((60_000, 1))
    scores = rng.normal(size=(60_000, 2)) + np.outer(is_target, [2, 1])
    calibration = fit_calibration(Trials(scores, shortness, shortness[::-1], is_target), [1, 1])
    tried, halfway = np.array([[[0.0, 1, 2]], [[0.0, 2, 1]]]), np.full((3, 1), 0.5)
    assert_allclose(calibration.apply(tried, halfway[:1], halfway), [[-2.5, 1.5, 2.5]], atol=0.1)


def test_a_short_test_counts_for_less_when_it_says_less():
    rng = np.random.default_rng(0)
    is_target, shortness = rng.random(40_000) < 0.5, rng.random((40_000, 1))
    scores = rng.normal(size=(40_000, 1)) + is_target[:, None] * 3 * (1 - shortness)
    calibration = fit_calibration(Trials(scores, 0 * shortness, shortness, is_target), [1])
    long, short = calibration.apply(
        np.full((1, 1, 2), 3), np.zeros((1, 1)), np.array([[0.1], [0.9]])
    )[0]
    assert long > 3 > 1.5 > short


def odd_line(samples):
    """Nothing in the background, or in its simulated channels, sounds like this."""
    return sosfilt(butter(6, [900, 2100], "bandstop", fs=RATE, output="sos"), samples)


def decisions(system):
    """For five true claims, then twenty by strangers, with everyone on the odd line."""
    people = spkgmm.Recogniser(system)
    for speaker in range(5):
        people.enroll(str(speaker), *((odd_line(speak(speaker, take=n)), RATE) for n in range(3)))
    claims = sorted(np.ndindex(5, 5), key=lambda claim: claim[0] != claim[1])
    answers = [people.verify(str(a), (odd_line(speak(b, take=4)), RATE)) for a, b in claims]
    return answers[:5], answers[5:]


def test_unfamiliar_audio_lets_no_stranger_in_and_adapting_restores_decisions(default, tmp_path):
    _, strangers = decisions(default.system)
    assert not any(answer.accepted for answer in strangers)
    assert any("spkgmm adapt" in (answer.reason or "") for answer in strangers)

    data = write_data(tmp_path / "data", range(30, 40), range(3), channel=odd_line)
    spkgmm.adapt(default.system, data, tmp_path / "adapted", jobs=1)
    speakers, strangers = decisions(tmp_path / "adapted")
    assert sum(answer.accepted for answer in speakers) >= 4
    assert sum(answer.accepted for answer in strangers) <= 1


def test_adapting_to_too_few_speakers_is_refused(default, toy, tmp_path):
    assert "8 speakers" in refused("adapt", default.system, toy.enroll, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_lower_false_accept_rate_needs_a_higher_score_until_the_data_runs_out(default):
    system = load_system(default.system)
    assert system.threshold_for(0.02) > system.threshold_for(0.2)
    with pytest.raises(spkgmm.SpkgmmError, match="cannot support"):
        system.threshold_for(0.001)


def test_a_narrow_background_narrows_the_wide_stream(default):
    assert load_system(default.system).config.front_ends[2].mfcc.sample_frequency == 8000


def test_the_built_in_system_keeps_the_identity_that_its_models_name():
    assert load_system("pretrained").identity == "36ee3ab4f3e646f340907d04"


@pytest.mark.parametrize(("lead", "is_doubted"), [(-3, False), (-1, True), (1, True), (3, False)])
def test_one_novel_side_leaves_close_scores_undecided(lead, is_doubted):
    known = KnownConditions(np.zeros(2), np.eye(2), shared_limit=1, own_limit=4)
    reliability = Reliability(np.zeros(101), 0.01, 0.0, known, None)
    claim = Claim(np.zeros(2), np.array([3.0, 0]), 0.0)
    assert bool(reliability.doubt(claim, lead, by_prior=True)) == is_doubted
