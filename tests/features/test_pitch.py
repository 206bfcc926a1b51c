import numpy as np
import parselmouth
import pytest

from spkgmm.errors import SpkgmmError
from spkgmm.features import framing
from spkgmm.features.mfcc import compute_mfcc
from spkgmm.features.options import EnergyVadOptions, MfccOptions, PitchOptions
from spkgmm.features.pitch import track_pitch
from spkgmm.features.prosody import interpolated_log_f0
from spkgmm.features.vad import energy_vad

TELEPHONE = MfccOptions(sample_frequency=8000, energy_floor=1)
INSIDE = slice(3, -3)


def f0_of(signal, rate=8000):
    return track_pitch(signal, MfccOptions(sample_frequency=rate).grid, PitchOptions())[:, 0]


def with_noise(signal, snr_db):
    noise = np.random.default_rng(0).standard_normal(len(signal))
    return signal + noise * signal.std() * 10 ** (-snr_db / 20)


def praat_f0(signal, frames):
    pitch = parselmouth.Sound(signal / 32768, 8000).to_pitch(time_step=0.01)
    times = (100 + 80 * np.arange(frames)) / 8000
    nearest = np.rint((times - pitch.x1) / pitch.dx).astype(int)
    return pitch.selected_array["frequency"].take(nearest, mode="clip")


@pytest.mark.parametrize("snr_db", [np.inf, 20])
def test_agrees_with_praat_on_real_speech(snr_db, real_speech):
    rows = []
    for signal in real_speech:
        speech = energy_vad(compute_mfcc(signal, TELEPHONE)[:, 0], EnergyVadOptions(5.5))
        tracks = [f0_of(with_noise(signal, snr_db)), praat_f0(signal, len(speech))]
        rows.append(np.column_stack(tracks)[speech])
    ours, praat = np.concatenate(rows).T
    both = (ours > 0) & (praat > 0)
    assert np.mean(abs(ours[both] / praat[both] - 1) < 0.2) >= 0.96
    assert np.mean((ours > 0) == (praat > 0)) >= 0.90


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize("hz", [80, 123.4, 310, 580])
def test_finds_the_pitch_of_tones(hz, rate, buzz):
    sine = 1000 * np.sin(2 * np.pi * hz * np.arange(rate // 2) / rate)
    for tone in (sine, buzz(np.full(rate // 2, hz), rate)):
        np.testing.assert_allclose(f0_of(tone, rate)[INSIDE], hz, rtol=0.005)


@pytest.mark.parametrize("snr_db", [np.inf, 10])
def test_follows_a_chirp(snr_db, buzz):
    f0 = np.geomspace(90, 450, 16000)
    track = f0_of(with_noise(buzz(f0), snr_db))
    np.testing.assert_allclose(track[INSIDE], f0[100:-100:80][INSIDE], rtol=0.02)


def test_hears_a_missing_fundamental():
    phase = 2 * np.pi * 110 * np.arange(4000) / 8000
    tone = sum(1000 * np.sin(k * phase) for k in (3, 4, 5))
    np.testing.assert_allclose(f0_of(tone)[INSIDE], 110, rtol=0.005)


def test_a_brief_subharmonic_causes_no_octave_jump(buzz):
    signal = buzz(np.full(8000, 200.0))
    signal[4000:4400] += 0.3 * buzz(np.full(400, 100.0))
    np.testing.assert_allclose(f0_of(signal)[INSIDE], 200, rtol=0.03)
    unsmoothed = track_pitch(signal, TELEPHONE.grid, PitchOptions(octave_jump_cost=0))
    assert unsmoothed[INSIDE, 0].min() < 110


def test_noise_and_silence_are_unvoiced(buzz):
    noise = np.random.default_rng(0).normal(0, 2000, 8000)
    signal = np.concatenate([noise, buzz(np.full(8000, 150.0)), np.zeros(8000)])
    f0, strength = track_pitch(signal, TELEPHONE.grid, PitchOptions()).T
    assert not f0[:95].any() and f0[105:195].all() and not f0[205:].any()
    assert strength[:95].max() < 0.45 and 0.95 < strength[105:195].min() <= strength.max() <= 1
    assert not f0_of(np.zeros(8000)).any()
    assert not f0_of(np.full(8000, 1234.567)).any()


def test_gain_and_blocks_leave_no_trace(babble, monkeypatch):
    expected = f0_of(babble())
    np.testing.assert_allclose(f0_of(babble() / 300), expected, rtol=1e-3)
    monkeypatch.setattr(framing, "BLOCK_FRAMES", 7)
    np.testing.assert_allclose(f0_of(babble()), expected, rtol=1e-3)


@pytest.mark.parametrize("snip_edges", [True, False])
@pytest.mark.parametrize("samples", [0, 39, 41, 200, 1234])
def test_rows_align_with_mfcc(samples, snip_edges, babble):
    options, signal = MfccOptions(sample_frequency=8000, snip_edges=snip_edges), babble()[:samples]
    track = track_pitch(signal, options.grid, PitchOptions())
    assert track.shape == (len(compute_mfcc(signal, options)), 2)


def test_log_f0_runs_straight_through_unvoiced_frames():
    filled = interpolated_log_f0(np.array([0, 100, 0, 400, 0, 0.0]))
    np.testing.assert_allclose(np.exp(filled), [100, 100, 200, 400, 400, 400], rtol=1e-5)
    assert np.isfinite(interpolated_log_f0(np.zeros(3))).all()


def test_a_reversed_range_is_refused():
    with pytest.raises(SpkgmmError, match="--max-f0"):
        PitchOptions(min_f0=200, max_f0=100)
