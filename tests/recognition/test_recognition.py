import json
import math
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import refused, run
from support import spkgmm as command
from voices import RATE, scores_in, speak, write_data

import spkgmm


@pytest.fixture(scope="module")
def recogniser(default):
    return spkgmm.Recogniser(default.system, default.models)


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


def test_runners_up_are_the_next_best_by_verify(recogniser, default, clip):
    audio = clip(speak(3, take=9))
    scores = {f"s0{n}": recogniser.verify(f"s0{n}", audio).score for n in range(5)}
    ranked = sorted(scores, key=scores.get, reverse=True)
    answer = recogniser.identify(audio, runners_up=9)
    assert [answer.closest, *(each.speaker for each in answer.runners_up)] == ranked
    assert answer.runners_up[0].score == pytest.approx(scores[ranked[1]], abs=1e-3)
    lines = command("identify", "--runners-up", 2, default.system, default.models, audio)
    assert [line.split("\t")[1] for line in lines.splitlines()] == ranked[:3]


def test_compare_is_symmetric_and_answers_as_verify_does(recogniser, default, clip):
    long, short = clip(speak(0, take=8, syllables=12), "a.wav"), clip(speak(0, take=9), "b.wav")
    answer = json.loads(command("compare", "--json", default.system, long, short))
    assert answer.keys() == vars(recogniser.verify("s00", short)).keys()
    assert answer["decision"] == "accept"
    assert recogniser.compare(short, long).score == pytest.approx(answer["score"], abs=1e-3)
    assert recogniser.compare(long, (speak(1), RATE)).decision == "reject"


def test_every_form_of_audio_gives_the_same_embedding(recogniser, clip):
    samples = (speak(0) * 32768).astype(np.int16)
    path = clip(samples)
    with path.open("rb") as file:
        forms = [str(path), path.read_bytes(), file, (samples, RATE), (samples / 32768, RATE)]
        embeddings = [
            *map(recogniser.embed, forms),
            recogniser.embed(samples.tobytes(), pcm_rate=RATE),
        ]
    assert np.linalg.norm(embeddings[0]) == pytest.approx(1, abs=1e-4)
    assert (np.array(embeddings) == recogniser.embed(path)).all()


def test_threads_may_share_a_recogniser(recogniser):
    audio = [(speak(n % 5, take=n), RATE) for n in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(recogniser.identify, audio)) == list(map(recogniser.identify, audio))


def test_background_audio_is_reported_and_python_prints_nothing(default, toy, tmp_path):
    audio = str(toy.background / "wav/s10-aaa-0.wav")
    script = f"""if True:
        import os, spkgmm
        os.dup2(1, 2)
        spkgmm.enroll({str(default.system)!r}, {str(toy.background)!r}, "models", jobs=1)
        answer = spkgmm.Recogniser({str(default.system)!r}, "models").verify("s10", {audio!r})
        assert "background" in answer.warnings[0]
    """
    assert run(sys.executable, "-c", script, cwd=tmp_path) == ""
