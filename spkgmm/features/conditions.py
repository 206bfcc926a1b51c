"""Recording conditions: what a stretch of speech shows of its microphone, line, room and noise."""

import numpy as np

from spkgmm.arrays import Floats

BANDS = 20
SIZE = 3 * BANDS
_RANGE = 14.0  # nats, or 60 dB, under the loudest band; an empty band rests on this floor
_HALF_SPREAD = 1.5  # nats


def measure_conditions(log_bands: Floats) -> Floats:
    """(SIZE,), from frames (T, BANDS): each band's level, its spread, and how fast it changes."""
    if len(log_bands) < 2:
        return np.zeros(SIZE, np.float32)
    floored = np.logaddexp(log_bands, np.log(np.exp(log_bands).mean(axis=0).max()) - _RANGE)
    levels = floored.mean(axis=0)
    changes = np.abs(np.diff(floored, axis=0)).mean(axis=0)
    return np.concatenate([levels - levels.mean(), floored.std(axis=0), changes])


def degradation(conditions: Floats) -> Floats:
    """(..., 2), from 0 to 1: how little the middle and the top bands rise and fall with speech.

    Noise and echo fill the troughs of both. A telephone line leaves nothing at the top.
    """
    spreads = conditions[..., BANDS : 2 * BANDS]
    middle, top = spreads[..., 3:12].mean(axis=-1), spreads[..., -4:].mean(axis=-1)
    return 1 / (1 + (np.stack([middle, top], axis=-1) / _HALF_SPREAD) ** 2)


def lacks_top_band(conditions: Floats) -> bool:
    """Whether most of these recordings (N, SIZE) have no speech in the top bands."""
    return bool(conditions.size and np.median(degradation(conditions)[:, 1]) > 0.95)
