"""Random channels, noise and speed changes, to teach a system what is not the speaker."""

import zlib

import numpy as np
import soxr

from spkgmm.arrays import Floats

FILTER_SECONDS = 0.032
LOWEST_HZ = 60.0  # noise colours level off here
RIPPLES = 12
BAND_LIMIT_CHANCE = 0.25  # for each end of the band
ROOM_CHANCE = 0.35
TELEPHONE_CHANCE = 0.25
NOISE_LOOP = 1 << 14  # noise repeats after this many samples


def seed_from(samples: Floats) -> int:
    """A seed that depends on the sound alone, never on an id or a job."""
    return zlib.crc32(np.ascontiguousarray(samples, np.float32).data)


def change_speed(samples: Floats, factor: float) -> Floats:
    """Play `factor` times as fast, which scales pitch and formants too (Ko et al., 2015)."""
    return soxr.resample(np.asarray(samples, np.float32), factor, 1.0)


def random_channel(samples: Floats, rate: int, rng: np.random.Generator) -> Floats:
    """Pass through a random room, microphone and line, keeping the length and the level."""
    from scipy.signal import oaconvolve

    hz = np.fft.rfftfreq(round(FILTER_SECONDS * rate), 1 / rate)
    gains_db = _equaliser_db(hz, rng) + _band_limits_db(hz, rng)
    is_call = rng.random() < TELEPHONE_CHANCE
    response = _minimum_phase(gains_db + _telephone_db(hz, rng) if is_call else gains_db)
    if rng.random() < ROOM_CHANCE:
        response = oaconvolve(response, _room_response(rate, rng))
    sent = _coded(samples, rng) if is_call else samples
    heard = oaconvolve(sent, response.astype(np.float32))[: len(samples)]
    return _at_level(heard, _rms(samples))


def add_noise(samples: Floats, rate: int, rng: np.random.Generator, *, snr_db: float) -> Floats:
    """Add steady noise of a random colour, from brown to blue, `snr_db` below the mean power."""
    size = min(NOISE_LOOP, 2 << (len(samples) // 2).bit_length())
    hz = np.fft.rfftfreq(size, 1 / rate).astype(np.float32)
    amplitudes = np.maximum(hz, LOWEST_HZ) ** rng.uniform(-1, 0.5)
    spectrum = rng.standard_normal(2 * len(hz), np.float32).view(np.complex64) * amplitudes
    noise = np.resize(np.fft.irfft(spectrum), len(samples))
    return samples + _at_level(noise, _rms(samples) * 10 ** (-snr_db / 20))


def _equaliser_db(hz: Floats, rng: np.random.Generator) -> Floats:
    """A smooth random curve: ripples that weaken as they narrow, on a randomly warped axis."""
    orders = np.arange(1, RIPPLES + 1)
    position = (hz / hz[-1]) ** rng.uniform(0.5, 1)
    heights = rng.normal(0, 6, RIPPLES) / orders**0.8
    return np.polynomial.chebyshev.chebval(np.cos(np.pi * position), np.append(0, heights))


def _band_limits_db(hz: Floats, rng: np.random.Generator) -> Floats:
    """Butterworth slopes at neither, either or both ends of the band."""
    attenuation = np.ones_like(hz)
    if rng.random() < BAND_LIMIT_CHANCE:
        attenuation += (rng.uniform(50, 300) / np.maximum(hz, 20)) ** (2 * rng.integers(1, 4))
    if rng.random() < BAND_LIMIT_CHANCE:
        attenuation += (hz / (hz[-1] * rng.uniform(0.75, 1))) ** (2 * rng.integers(2, 9))
    return -10 * np.log10(attenuation)


def _telephone_db(hz: Floats, rng: np.random.Generator) -> Floats:
    below = (rng.uniform(20, 350) / np.maximum(hz, 20)) ** 6
    above = (hz / rng.uniform(3200, 4000)) ** rng.uniform(20, 100)
    return -10 * np.log10(np.minimum(1 + below + above, 1e8))


def _coded(samples: Floats, rng: np.random.Generator) -> Floats:
    """A codec's error grows with the signal, as in ITU-T P.810's modulated noise."""
    error = 10 ** (-rng.uniform(15, 35) / 20) * rng.standard_normal(len(samples), np.float32)
    return samples * (1 + error)


def _room_response(rate: int, rng: np.random.Generator) -> Floats:
    """The direct sound, and a tail of decaying noise that is up to 15 dB weaker."""
    size = round(rate * rng.uniform(0.1, 0.7))  # by when the tail has fallen 60 dB
    response = rng.standard_normal(size) * 1000 ** (-np.arange(size) / size)
    response *= 10 ** (-rng.uniform(0, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    return response


def _minimum_phase(gains_db: Floats) -> Floats:
    """The causal response with these gains and the least delay, so that frames stay aligned."""
    cepstrum = np.fft.irfft(gains_db * (np.log(10) / 20))
    half = len(cepstrum) // 2
    cepstrum[1:half] *= 2
    cepstrum[half + 1 :] = 0
    return np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))


def _rms(samples: Floats) -> float:
    return float(np.linalg.norm(samples)) / max(len(samples), 1) ** 0.5


def _at_level(samples: Floats, rms: float) -> Floats:
    return samples * (rms / (_rms(samples) or 1))
