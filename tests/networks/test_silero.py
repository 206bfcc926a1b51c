from importlib.metadata import distribution

import av
import numpy as np
import pytest
import soundfile
import soxr
import voices
from hypothesis import given, settings
from hypothesis import strategies as st
from support import AN4, CORPORA, DSPSPEECH, needs_speech

from spkgmm.features.framing import FrameGrid
from spkgmm.networks import silero
from spkgmm.networks.silero import speech_frames, speech_probabilities, speech_regions

VOICE = 32768 * voices.speak(1).astype(np.float32)
TIME = np.arange(5 * 8000) / 8000


def tune(seed):
    rng, time = np.random.default_rng(seed), TIME[:2400]
    pitches = 220 * 2 ** (rng.integers(0, 18, 16) / 12)
    notes = [sum(np.sin(2 * np.pi * n * f * time) / n for n in range(1, 7)) for f in pitches]
    return (np.array(notes) * np.exp(-4 * time)).ravel()


def test_blocks_give_what_onnx_runtime_gives_for_the_whole(reference, monkeypatch):
    monkeypatch.setattr(silero, "BLOCK_STEPS", 24)
    monkeypatch.setattr(silero, "_levelled", lambda windows: windows / 32768)
    samples = soxr.resample(np.diff(VOICE), 8000, 16000)[: 60 * 512]
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (64, 0)), 576)[::512]
    path = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
    state = np.zeros((1, 1, 128), np.float32)
    expected = reference(path).run(None, {"input": windows / 32768, "h": state, "c": state})[0]
    np.testing.assert_allclose(speech_probabilities(samples, 16000), expected, atol=0.01)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.01, 0), (0.1, 3000)])
def test_speech_is_found_where_it_is_at_any_rate_and_level(rate, gain, offset):
    hiss = np.random.default_rng(0).normal(0, 10, 20 * 8000).astype(np.float32)
    signal = offset + gain * soxr.resample(np.concatenate([hiss, VOICE, hiss[:8000]]), 8000, rate)
    regions = speech_regions(signal, rate)
    np.testing.assert_allclose([regions.min(), regions.max()], [20.0, 22.4], atol=0.35)
    kept = np.flatnonzero(speech_frames(signal, FrameGrid(rate, rate // 5, rate // 5)))
    np.testing.assert_allclose([kept[0] / 5, kept[-1] / 5 + 0.2], regions.flat[[0, -1]], atol=0.11)


@pytest.mark.parametrize(
    "sound",
    [
        0 * TIME,
        np.sin(2 * np.pi * 50 * TIME),
        (np.sin(2 * np.pi * 440 * TIME) + np.sin(2 * np.pi * 480 * TIME)) * (TIME % 3 < 1),
        np.random.default_rng(0).standard_normal(len(TIME)),
        *map(tune, range(4)),
    ],
)
def test_tones_hiss_and_tunes_are_not_speech(sound):
    assert not len(speech_regions(3000 * sound, 8000))
    assert not len(speech_regions(3000 * sound[:16000], 8000))


@settings(max_examples=25)
@given(length=st.integers(0, 3000), rate=st.sampled_from([1000, 8000, 16000, 22050, 48000]))
def test_any_length_gives_one_probability_for_each_step(length, rate):
    probabilities = speech_probabilities(VOICE[:length], rate)
    assert len(probabilities) == np.ceil(length * 16000 / rate / 512)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()


@needs_speech
def test_the_briefest_syllables_are_speech():
    for name in ("an232-mcsc-b", "an159-mjes-b"):
        samples, rate = soundfile.read(next(AN4.rglob(f"{name}.flac")), dtype="int16")
        assert len(speech_regions(samples, rate))


@needs_speech
def test_single_words_pass_and_everyday_sounds_do_not():
    words = [soundfile.read(p, dtype="int16")[0] for p in sorted(DSPSPEECH.rglob("*.flac"))[::41]]
    assert np.mean([len(speech_regions(word, 8000)) > 0 for word in words]) >= 0.97
    passed = []
    for path in (CORPORA / "esc10").glob("*.opus"):
        with av.open(path) as clip:
            sound = np.concatenate([frame.to_ndarray()[0] for frame in clip.decode(audio=0)])
        passed.append(len(speech_regions(32768 * sound, 48000)) > 0)
    assert np.mean(passed) <= 0.1


@pytest.mark.parametrize(("steps", "value"), [(3, 0), (4, silero.DOUBTFUL), (10, 1)])
def test_a_weak_word_is_doubtful_and_a_blip_is_nothing(monkeypatch, steps, value):
    probabilities = np.zeros(125, np.float32)
    probabilities[50 : 50 + steps] = 0.6
    monkeypatch.setattr(silero, "speech_probabilities", lambda *_: probabilities)
    assert speech_frames(np.zeros(64000), FrameGrid(16000, 160, 160)).max() == value
