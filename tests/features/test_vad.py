import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spkgmm.features.augment import add_noise
from spkgmm.features.ltsd import ltsd_vad
from spkgmm.features.mfcc import compute_mfcc
from spkgmm.features.options import EnergyVadOptions, LevelVadOptions, LtsdOptions, MfccOptions
from spkgmm.features.vad import energy_vad, holds_speech, level_vad

TELEPHONE = MfccOptions(sample_frequency=8000, energy_floor=1)
TIME = np.arange(24000) / 8000
HISS = np.random.default_rng(0).normal(0, 300, len(TIME))
NOT_SPEECH = {
    "nothing": np.zeros(0),
    "silence": np.zeros(len(TIME)),
    "hum": 3000 * np.sin(2 * np.pi * 50 * TIME),
    "hiss": HISS,
    "rumble": np.convolve(HISS, np.ones(20), "valid"),
    "hiss after silence": np.pad(HISS, (16000, 0)),
}


def detect(signal):
    return ltsd_vad(signal, TELEPHONE.grid, LtsdOptions())


def log_energy(signal):
    return compute_mfcc(signal, TELEPHONE)[:, 0]


def trimmed(signal):
    """From the first to the last frame within 25 dB of the loudest."""
    energy = log_energy(signal)
    loud = np.flatnonzero(energy > energy.max() - 2.5 * np.log(10))
    return signal[80 * loud[0] : 80 * loud[-1] + 200]


def hits_and_false_alarms(speech, snr_db, lead_in, rng):
    """Shares kept of frames within 20 dB of the loudest, and of those 150 ms outside speech."""
    clean = np.pad(speech, (lead_in, 8000))
    diluted_snr_db = snr_db - 10 * np.log10(len(clean) / len(speech))
    kept = detect(add_noise(clean, 8000, rng, snr_db=diluted_snr_db))
    energy, centres = log_energy(clean), 100 + 80 * np.arange(len(kept))
    outside = (centres < lead_in - 1200) | (centres > lead_in + len(speech) + 1200)
    return kept[energy > energy.max() - 2 * np.log(10)].mean(), kept[outside].mean()


@pytest.mark.parametrize("lead_in", [0, 8000])
@pytest.mark.parametrize(("snr_db", "least"), [(30, 0.99), (10, 0.97), (5, 0.93)])
def test_ltsd_finds_real_speech_in_noise(snr_db, least, lead_in, real_speech):
    rng = np.random.default_rng(0)
    results = [hits_and_false_alarms(trimmed(x), snr_db, lead_in, rng) for x in real_speech]
    hits, false_alarms = np.mean(results, axis=0)
    assert hits > least
    assert false_alarms < 0.01


@pytest.mark.parametrize("lead_in", [0, 8000])
def test_ltsd_finds_generated_speech_in_noise(lead_in, babble):
    hits, false_alarms = hits_and_false_alarms(babble(), 5, lead_in, np.random.default_rng(0))
    assert hits > 0.95
    assert false_alarms < 0.01


def test_ltsd_ignores_gain_and_digital_silence(babble):
    signal = np.pad(babble(1), 8000) + HISS
    np.testing.assert_array_equal(detect(signal / 16), detect(signal))
    padded = detect(np.pad(signal, 16000))
    assert padded[305:395].all()
    assert not padded[:285].any() and not padded[415:].any()


def test_ltsd_keeps_speech_between_digital_silences(buzz):
    syllable = buzz(np.full(4000, 150.0)) * np.hanning(4000)
    kept = detect(np.pad(syllable, 8000))
    assert kept[110:140].all()
    assert not kept[:95].any() and not kept[155:].any()


def test_ltsd_follows_the_noise_through_a_long_recording(babble):
    clean = np.tile(np.pad(babble(1), 8000), 20)
    noise = np.random.default_rng(0).normal(0, np.geomspace(100, 250, len(clean)))
    kept = np.pad(detect(clean + noise), 1).reshape(20, 300)
    assert kept[:, 105:195].mean() > 0.97
    assert kept[:, :85].mean() + kept[:, 215:].mean() < 0.02


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_steady_sounds_are_not_speech(name):
    assert not holds_speech(log_energy(NOT_SPEECH[name]))
    assert not detect(NOT_SPEECH[name]).any()


def test_a_click_is_not_speech_but_syllables_are(babble):
    assert not holds_speech(log_energy(HISS + 30000 * (TIME == 1)))
    assert holds_speech(log_energy(HISS + babble()))


def test_real_speech_holds_speech_even_in_noise(real_speech):
    rng = np.random.default_rng(0)
    assert all(holds_speech(log_energy(add_noise(x, 8000, rng, snr_db=10))) for x in real_speech)


@given(st.floats(0, 8), st.integers(0, 200))
def test_the_level_vad_ignores_gain_and_digital_silence(gain, silent_frames):
    noise, speech = np.full(60, 9.0), np.full(40, 16.0)
    log_energy = np.concatenate(
        [np.zeros(silent_frames), gain + np.concatenate([noise, speech, noise])]
    )
    kept = np.flatnonzero(level_vad(log_energy, LevelVadOptions()))
    assert list(kept - silent_frames) == list(range(60, 100))


@pytest.mark.parametrize("energy_floor", [0, 1])
def test_digital_silence_does_not_let_noise_pass_the_energy_vad(energy_floor):
    burst = HISS / 30 * np.where(abs(TIME - 1.5) < 0.5, 100, 1)
    mfcc = MfccOptions(sample_frequency=8000, energy_floor=energy_floor)
    plain, padded = (compute_mfcc(np.pad(burst, (0, zeros)), mfcc)[:, 0] for zeros in (0, 80000))
    speech = energy_vad(plain, EnergyVadOptions())
    assert speech.sum() == pytest.approx(100, abs=3)
    assert energy_vad(padded, EnergyVadOptions()).sum() == speech.sum()
    assert energy_vad(padded, EnergyVadOptions(vad_ignore_silence=False)).sum() > 290
