import json
import math
import shutil

import numpy as np
import pytest
import soundfile
from support import refused
from support import spkgmm as command
from voices import RATE, scores_in, speak, write_data

import spkgmm


@pytest.fixture(scope="module")
def recogniser(default):
    return spkgmm.Recogniser(default.system, default.models)


@pytest.fixture
def clip(tmp_path):
    def write(samples, name="clip.wav"):
        soundfile.write(tmp_path / name, samples, RATE)
        return tmp_path / name

    return write


def test_verify_gives_the_score_that_score_gives(default, toy):
    audio = toy.test / "wav/s00-aaa-3.wav"
    for speaker, decision in ((0, "accept"), (1, "reject")):
        answer = json.loads(
            command("verify", "--json", default.system, default.models, f"s0{speaker}", audio)
        )
        assert (answer["decision"], answer["calibrated"]) == (decision, True)
        assert answer["score"] == pytest.approx(scores_in(default.scores)[speaker], abs=1e-3)


def test_the_prior_sets_the_threshold(recogniser, clip):
    audio = clip(speak(2, "bbb", take=9))
    assert recogniser.verify("s02", audio, prior=0.01).threshold == pytest.approx(math.log(99))
    assert not recogniser.verify("s02", audio, prior=1e-200).accepted
    with pytest.raises(spkgmm.SpkgmmError, match="prior"):
        recogniser.verify("s02", audio, prior=1)


def test_identify_names_the_enrolled_and_not_a_stranger(default, clip):
    files = clip(speak(3, take=9), "known.wav"), clip(speak(77), "stranger.wav")
    lines = command("identify", default.system, default.models, *files).splitlines()
    assert [line.split("\t")[1] for line in lines] == ["s03", "unknown"]


def test_a_recogniser_sees_a_speaker_enrolled_later(default, clip, tmp_path):
    models = shutil.copytree(default.models, tmp_path / "models")
    recogniser, audio = spkgmm.Recogniser(default.system, models), clip(speak(77, take=9))
    assert recogniser.identify(audio).speaker is None
    spkgmm.enroll(default.system, write_data(tmp_path / "new", [77], range(2)), models)
    assert recogniser.identify(audio).speaker == "s77"


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(2 * RATE),
        np.random.default_rng(0).normal(0, 1e-4, 2 * RATE),
        np.random.default_rng(0).normal(0, 0.1, 2 * RATE),
        0.3 * np.sin(np.arange(2 * RATE) * 0.1),
        speak(0)[:2000],
        speak(0)[1000:1050],
    ],
    ids=["silence", "faint noise", "loud noise", "hum", "one syllable", "less than a frame"],
)
def test_too_little_speech_is_an_error(recogniser, clip, samples):
    with pytest.raises(spkgmm.SpkgmmError, match=r"clip.wav .*speech"):
        recogniser.verify("s00", clip(samples), prior=0.999)


def test_an_uncalibrated_system_accepts_nobody_without_a_threshold(gmm_ubm, clip):
    recogniser, audio = spkgmm.Recogniser(gmm_ubm.system, gmm_ubm.models), clip(speak(0, take=9))
    answer = recogniser.verify("s00", audio)
    assert (answer.decision, answer.accepted, answer.calibrated) == ("undecided", False, False)
    assert recogniser.verify("s00", audio, threshold=0).accepted


def test_a_file_name_is_never_a_command(default, tmp_path):
    refused("verify", default.system, default.models, "s00", "touch ran |", cwd=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_identify_names_every_bad_file(default, clip):
    message = refused("identify", default.system, default.models, "gone.wav", clip(np.zeros(RATE)))
    assert "gone.wav" in message
    assert "clip.wav" in message
