"""The speech gate, and what a system makes of analysed audio."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from voices import RATE, speak

import spkgmm
from spkgmm.audio.reading import open_signals
from spkgmm.frames.segments import training_segments
from spkgmm.networks import silero
from spkgmm.systems.analysis import Analysis, require_speech
from spkgmm.systems.config import load_config
from spkgmm.systems.extractors import RawFeatures, SileroGate
from spkgmm.systems.front_end import NoSpeechError
from spkgmm.systems.store import load_system
from spkgmm.systems.system import stack_models

TIME = np.arange(round(9.6 * RATE)) / RATE
SOUNDS = {
    "ringing": 0.4 * np.sin(2 * np.pi * 440 * TIME) * (TIME % 3.2 < 1),
    "hiss": np.random.default_rng(0).normal(0, 0.001, len(TIME)),
}


def heard(config, samples):
    with open_signals((samples, RATE), rates=config.rates) as signals:
        return Analysis.of(config, signals).utterance()


def through_gate(config, before):
    """The frames of a toy voice, with a gate that opens just where the voice starts."""
    voice = np.pad(speak(1)[:16000], 400)
    speech = np.repeat(np.float32([0, 1, 0]), [len(before) // 80 + 10, len(voice) // 80 - 20, 10])
    with open_signals((np.append(before, voice), RATE), rates=[RATE]) as signals:
        raw = RawFeatures(signals.get, [(SileroGate(), speech)])
        return Analysis(config, raw).utterance().frames[0]


@pytest.mark.parametrize("sound", SOUNDS)
@pytest.mark.parametrize("normalise", ["none", "utterance", "speaker", "sliding"])
def test_what_the_gate_stops_moves_no_threshold_and_no_mean(sound, normalise):
    config = load_config("supervector", {"gate": "silero", "normalise": normalise})
    assert_allclose(through_gate(config, SOUNDS[sound]), through_gate(config, []), atol=0.01)


@pytest.mark.parametrize("sound", SOUNDS)
def test_the_gate_stops_other_sounds(sound):
    with pytest.raises(NoSpeechError):
        heard(load_config("supervector", {"gate": "silero"}), SOUNDS[sound])


def test_all_streams_and_copies_share_one_run_of_the_gate(monkeypatch):
    runs, run = [], silero.speech_frames
    monkeypatch.setattr(silero, "speech_frames", lambda *given: runs.append(1) or run(*given))
    config = load_config("default", {"gate": "silero"})
    with open_signals(
        (np.append(SOUNDS["ringing"], speak(1)), RATE), rates=config.rates
    ) as signals:
        original, *copies = training_segments(Analysis.of(config, signals), augment=True)
    assert len(runs) == 1
    assert copies
    for copy in copies:
        assert 0.5 < copy.utterance.speech_seconds / original.utterance.speech_seconds < 1.3


def test_regions_say_where_speech_is_and_can_be_heard_alone():
    config, voice = load_config("gmm-ubm", {"gate": "silero"}), speak(1)
    with open_signals((np.append(SOUNDS["hiss"], voice), RATE), rates=config.rates) as signals:
        analysis = Analysis.of(config, signals)
        assert analysis.regions[0, 0] == pytest.approx(9.7, abs=0.15)
        assert analysis.regions[-1, 1] == pytest.approx(9.6 + len(voice) / RATE, abs=0.15)
        assert np.diff(analysis.regions).sum() == pytest.approx(analysis.speech_seconds)
        assert 0.6 < analysis.between(10, 11).utterance().speech_seconds <= 1.01
        assert analysis.between(2, 5).speech_seconds == 0


@pytest.mark.parametrize(
    "samples", [speak(1)[1200:1680], 30 * SOUNDS["hiss"]], ids=["click", "hiss"]
)
def test_a_click_or_steady_noise_is_too_little_speech(samples):
    with pytest.raises(NoSpeechError, match="too little speech"):
        require_speech(heard(load_config("gmm-ubm"), samples).speech_seconds)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("gmm-ubm", {}),
        ("supervector", {}),
        ("isv", {"rank": 3}),
        ("ivector", {"dim": 8, "scorer": "plda"}),
    ],
)
def test_an_extended_model_is_the_model_of_all_the_audio(name, settings, toy, tmp_path):
    spkgmm.train(toy.enroll, tmp_path, system=name, settings={"components": 4} | settings, jobs=1)
    system = load_system(tmp_path)
    *takes, test = (heard(system.config, speak(7, take=take)) for take in range(4))
    extended = system.enroll(takes[1:], earlier=system.enroll(takes[:1]))
    scores = system.score(stack_models([extended, system.enroll(takes)]), [test])
    assert_allclose(scores[0], scores[1], rtol=1e-3)


def test_embeddings_have_unit_length_and_tell_voices_apart(default):
    system = load_system(default.system)
    voices = [speak(1), speak(1, take=1), speak(2)]
    first, same, other = system.embed([heard(system.config, each) for each in voices])
    assert first @ first == pytest.approx(1)
    assert first @ same > first @ other


def test_threads_sharing_a_system_get_the_scores_of_one(default):
    system = load_system(default.system)
    model = stack_models([system.enroll([heard(system.config, speak(1))])])

    def score(take):
        return system.score(model, [heard(system.config, speak(take % 2, take=take))]).item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(score, range(12))) == list(map(score, range(12)))
