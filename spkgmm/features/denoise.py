"""Cepstra from which steady noise and late echoes have been subtracted."""

import numpy as np

from spkgmm.arrays import Bools, Floats
from spkgmm.features.filters import cepstral_transform
from spkgmm.features.options import MfccOptions

_POOLED_FRAMES = 4
_QUIET_SHARE = 0.08  # of the speech, whose level in each band is taken for the noise
_ECHO_DELAY = 4  # frames
_ECHO = 0.045 * 0.85 ** np.arange(16, dtype=np.float32)  # what each earlier frame leaves behind
_FLOOR = 0.1  # of a band's power; subtracting more leaves holes that vary by chance


def denoised_cepstra(log_bands: Floats, is_speech: Bools, options: MfccOptions) -> Floats:
    """(T, num_ceps), from a filter bank (T, bins). The first column is the log of their power."""
    power = np.exp(log_bands, out=log_bands)
    _subtract(power, _noise(power[is_speech]))
    _subtract(power, _echoes(power))
    log_power = np.log(power.sum(axis=1))
    transform = cepstral_transform(options.num_mel_bins, options.num_ceps, options.cepstral_lifter)
    cepstra = np.log(power, out=power) @ transform
    cepstra[:, 0] = log_power
    return cepstra


def _subtract(power: Floats, unwanted: Floats) -> None:
    np.maximum(power - unwanted, _FLOOR * power, out=power)


def _noise(power: Floats) -> Floats:
    count, bins = len(power) // _POOLED_FRAMES, power.shape[1]
    if not count:
        return np.zeros(bins, np.float32)
    pooled = power[: count * _POOLED_FRAMES].reshape(count, -1, bins).mean(axis=1)
    return np.sort(pooled, axis=0)[: 1 + int(_QUIET_SHARE * count)].mean(axis=0)


def _echoes(power: Floats) -> Floats:
    """Lebart, Boucher and Denbigh's (2001) estimate: the earlier power, delayed and decaying."""
    echoes = np.zeros_like(power)
    for delay, share in enumerate(_ECHO, _ECHO_DELAY):
        echoes[delay:] += share * power[:-delay]
    return echoes
