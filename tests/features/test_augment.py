import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spkgmm.features.augment import add_noise, change_speed, random_channel, seed_from


def hiss(samples):
    return np.random.default_rng(1).normal(0, 1000, samples).astype(np.float32)


def through_channel(samples, seed):
    return random_channel(samples, 8000, np.random.default_rng(seed))


def test_the_seed_follows_the_sound():
    assert seed_from(np.arange(9.0)) == seed_from(np.arange(9, dtype=np.int16))
    assert seed_from(np.arange(9.0)) != seed_from(np.arange(9.0)[::-1])


@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_speed_scales_length_and_pitch(factor):
    played = change_speed(np.sin(2 * np.pi * 500 * np.arange(8000) / 8000), factor)
    assert len(played) == pytest.approx(8000 / factor, abs=1)
    assert abs(np.fft.rfft(played, 8000)).argmax() == round(500 * factor)


@given(samples=st.integers(1, 40000), snr_db=st.integers(0, 40), seed=st.integers(0, 999))
def test_noise_has_the_level_asked_for(samples, snr_db, seed):
    clean = hiss(samples)
    noisy = add_noise(clean, 8000, np.random.default_rng(seed), snr_db=snr_db)
    assert noisy.dtype == np.float32
    ratio = np.linalg.norm(clean) / np.linalg.norm(noisy - clean)
    assert 20 * np.log10(ratio) == pytest.approx(snr_db, abs=0.01)


@given(seed=st.integers(0, 999))
def test_a_channel_is_causal_and_keeps_the_level(seed):
    clean = np.concatenate([np.zeros(3000, np.float32), hiss(11000)])
    heard = through_channel(clean, seed)
    assert heard.dtype == np.float32
    assert np.linalg.norm(heard) == pytest.approx(np.linalg.norm(clean), rel=1e-4)
    np.testing.assert_allclose(heard[:3000], 0, atol=0.05)


def test_some_channels_are_telephone_lines_and_some_are_rooms():
    impulse = np.eye(1, 16000, dtype=np.float32)[0]
    responses = np.array(
        [random_channel(impulse, 16000, np.random.default_rng(n)) for n in range(40)]
    )
    above_4500_hz = (abs(np.fft.rfft(responses)[:, 4500:]) ** 2).mean(axis=1)
    after_50_ms = (responses[:, 800:] ** 2).sum(axis=1)
    assert 4 < (above_4500_hz < 1e-4).sum() < 20
    assert 4 < (after_50_ms > 1e-4).sum() < 24


def test_channels_differ_at_every_frequency_and_add_no_delay():
    responses = np.array([through_channel(np.eye(1, 2048)[0], seed) for seed in range(40)])
    gains_db = 20 * np.log10(abs(np.fft.rfft(responses)))
    assert gains_db.std(axis=0).min() > 2
    assert abs(responses).argmax(axis=1).max() < 16


@pytest.mark.parametrize("samples", [0, 500])
def test_silence_stays_silent(samples):
    silence, rng = np.zeros(samples, np.float32), np.random.default_rng(0)
    heard = add_noise(random_channel(silence, 8000, rng), 8000, rng, snr_db=10)
    np.testing.assert_array_equal(heard, silence)
