import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from voices import RATE, speak, write_data

import spkgmm
from spkgmm.recognition.second_voice import _cuts, _strongest_change


def said(*speakers, take=9, syllables=12):
    turns = [speak(each, take=take + n, syllables=syllables) for n, each in enumerate(speakers)]
    return np.concatenate(turns), RATE


@pytest.fixture(scope="module")
def recogniser(ungated):
    return spkgmm.Recogniser(ungated.system, ungated.models)


@pytest.mark.parametrize("speakers", [(0, 1), (0, 1, 0), (1, 0, 1, 0, 1, 0)])
def test_two_people_pass_as_neither(recogniser, speakers):
    both = said(*speakers)
    for answer in (
        recogniser.verify("s00", both, threshold=-99),
        recogniser.verify("s01", both),
        recogniser.compare(said(0), both),
    ):
        assert (answer.decision, answer.second_voice) == ("undecided", True)
        assert "second voice" in answer.reason
    assert recogniser.identify(both).speaker is None


def test_a_change_of_language_is_not_a_second_voice(recogniser):
    for speaker in range(5):
        audio = np.concatenate([speak(speaker, each, 9, 12) for each in ("aaa", "bbb")]), RATE
        assert not recogniser.verify(f"s0{speaker}", audio).second_voice


def test_enrolment_keeps_the_voice_that_it_knows_and_does_not_guess(ungated):
    people = spkgmm.Recogniser(ungated.system)
    with pytest.raises(spkgmm.SpkgmmError, match="second voice"):
        people.enroll("ana", said(0, 1))
    assert people.enroll("ana", said(0, take=1), said(1, 0, 1)).second_voice
    assert [people.verify("ana", said(each, take=5)).accepted for each in (0, 1)] == [True, False]


def test_enroll_leaves_a_second_voice_out_and_says_so(ungated, clip, tmp_path, caplog):
    data = write_data(tmp_path / "data", [0], [0], ["aaa"])
    clip(said(0, 0, 1, 0)[0], "data/wav/s00-aaa-0.wav")
    spkgmm.enroll(ungated.system, data, tmp_path / "m")
    assert "s00-aaa-0 holds a second voice" in caplog.text
    people = spkgmm.Recogniser(ungated.system, tmp_path / "m")
    assert [people.verify("s00", said(each, take=5)).accepted for each in (0, 1)] == [True, False]


def test_real_readers_in_turn_are_two_voices_and_each_alone_is_one(pretrained, read_aloud):
    for reader in (0, 1):
        pretrained.enroll(str(reader), (read_aloud(reader, 0, 8), 16000))
    turns = [read_aloud(reader, 8, 12) for reader in (0, 1)]
    for reader, alone in enumerate(turns):
        assert pretrained.verify(str(reader), (alone, 16000)).accepted
        assert pretrained.verify(str(reader), (np.concatenate(turns), 16000)).second_voice


@given(st.integers(8, 30), st.integers(8, 30))
def test_the_cut_falls_where_the_frames_change(before, after):
    frames = np.random.default_rng(0).normal(0, 0.7, (10 * (before + after), 12))
    frames[10 * before :] += 1.5
    assert _strongest_change(frames)[0] == 10 * before


@given(st.integers(160, 3000))
def test_segments_cover_the_speech_and_none_is_too_short(length):
    cuts, _ = _cuts(np.random.default_rng(length).normal(size=(length, 12)))
    assert (cuts[0], cuts[-1]) == (0, length)
    assert np.diff(cuts).min() >= 80
