"""Random channels, noise and speed changes, to teach a system what is not the speaker."""

import zlib

import numpy as np
import soxr

from spkgmm.arrays import Floats

RESPONSE_SECONDS = 0.256  # holds the longest reverberation below
LOWEST_HZ = 60.0  # noise colours level off here
RIPPLES = 12
BAND_LIMIT_CHANCE = 0.25  # for each end of the band
REVERBERATION_CHANCE = 0.3
NOISE_LOOP = 1 << 14  # noise repeats after this many samples


def seed_from(samples: Floats) -> int:
    """A seed that depends on the sound alone, never on an id or a job."""
    return zlib.crc32(np.ascontiguousarray(samples, np.float32).data)


def change_speed(samples: Floats, factor: float) -> Floats:
    """Play `factor` times as fast, which scales pitch and formants too (Ko et al., 2015)."""
    return soxr.resample(np.asarray(samples, np.float32), factor, 1.0)


def random_channel(
    samples: Floats, rate: int, rng: np.random.Generator, *, gain_db: float = 6.0
) -> Floats:
    """Pass through a random microphone, line and room, keeping the length and the level.

    `gain_db` is the standard deviation of the response's broadest ripple.
    """
    size = 1 << (round(RESPONSE_SECONDS * rate) - 1).bit_length()
    hz = np.fft.rfftfreq(size, 1 / rate)
    spectrum = _minimum_phase(_equaliser_db(hz, rng, gain_db) + _band_limits_db(hz, rng))
    if rng.random() < REVERBERATION_CHANCE:
        spectrum *= np.fft.rfft(_room_response(size, rate, rng))
    filtered = _convolve(samples, np.fft.irfft(spectrum).astype(np.float32))
    return _at_level(filtered, _rms(samples))


def add_noise(samples: Floats, rate: int, rng: np.random.Generator, *, snr_db: float) -> Floats:
    """Add steady noise of a random colour, from brown to blue, `snr_db` below the mean power."""
    size = min(NOISE_LOOP, 2 << (len(samples) // 2).bit_length())
    hz = np.fft.rfftfreq(size, 1 / rate).astype(np.float32)
    amplitudes = np.maximum(hz, LOWEST_HZ) ** rng.uniform(-1, 0.5)
    spectrum = rng.standard_normal(2 * len(hz), np.float32).view(np.complex64) * amplitudes
    noise = np.resize(np.fft.irfft(spectrum), len(samples))
    return samples + _at_level(noise, _rms(samples) * 10 ** (-snr_db / 20))


def _equaliser_db(hz: Floats, rng: np.random.Generator, gain_db: float) -> Floats:
    """A smooth random curve: ripples that weaken as they narrow, on a randomly warped axis."""
    orders = np.arange(1, RIPPLES + 1)
    position = (hz / hz[-1]) ** rng.uniform(0.5, 1)
    heights = rng.normal(0, gain_db, RIPPLES) / orders**0.8
    return np.polynomial.chebyshev.chebval(np.cos(np.pi * position), np.append(0, heights))


def _band_limits_db(hz: Floats, rng: np.random.Generator) -> Floats:
    """Butterworth slopes at neither, either or both ends of the band."""
    attenuation = np.ones_like(hz)
    if rng.random() < BAND_LIMIT_CHANCE:
        attenuation += (rng.uniform(50, 300) / np.maximum(hz, 20)) ** (2 * rng.integers(1, 4))
    if rng.random() < BAND_LIMIT_CHANCE:
        attenuation += (hz / (hz[-1] * rng.uniform(0.75, 1))) ** (2 * rng.integers(2, 9))
    return -10 * np.log10(attenuation)


def _room_response(size: int, rate: int, rng: np.random.Generator) -> Floats:
    """The direct sound, and a tail of decaying noise 3 to 15 dB weaker."""
    sixty_db_seconds = rng.uniform(0.05, RESPONSE_SECONDS)
    response = rng.standard_normal(size) * 1000 ** (-np.arange(size) / (rate * sixty_db_seconds))
    response *= 10 ** (-rng.uniform(3, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    return response


def _minimum_phase(response_db: Floats) -> np.ndarray:
    """The causal spectrum with these gains and the least delay, so that frames stay aligned."""
    cepstrum = np.fft.irfft(response_db * (np.log(10) / 20))
    half = len(cepstrum) // 2
    cepstrum[1:half] *= 2
    cepstrum[half + 1 :] = 0
    return np.exp(np.fft.rfft(cepstrum))


def _convolve(samples: Floats, response: Floats) -> Floats:
    """Overlap-add convolution, cut to the length of `samples`."""
    taps = len(response)
    step, size = 3 * taps, 4 * taps
    pieces = np.pad(samples, (0, -len(samples) % step)).reshape(-1, step)
    filtered = np.fft.irfft(np.fft.rfft(pieces, size) * np.fft.rfft(response, size))
    filtered[1:, :taps] += filtered[:-1, step:]
    return filtered[:, :step].ravel()[: len(samples)]


def _rms(samples: Floats) -> float:
    return float(np.linalg.norm(samples)) / max(len(samples), 1) ** 0.5


def _at_level(samples: Floats, rms: float) -> Floats:
    return samples * (rms / (_rms(samples) or 1))
