"""Voice activity from long-term spectral divergence.

Ramírez, Segura, Benítez, de la Torre and Rubio (2004), "Efficient voice activity detection
algorithms using long-term speech information". They learn the noise from the opening frames.
Here it comes from the quietest frames of each stretch, so a recording may start with speech.
"""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from spkgmm.arrays import Bools, Floats
from spkgmm.features import filters
from spkgmm.features.framing import FrameGrid, Signal
from spkgmm.features.options import LtsdOptions
from spkgmm.features.spectra import RAW_ENERGY, Analyser

STRETCH_FRAMES = 1500  # the noise is taken to be steady for up to this long
QUIET_SHARE = 0.1  # of a stretch's frames, taken as noise
BANDS = 32
CLEAN_SNR_DB, NOISY_SNR_DB = 30.0, 5.0  # where each of the two thresholds applies in full
RANGE_DB = 50.0  # the noise counts as no further than this below the loudest speech
SILENT_ENERGY = 0.01  # per sample; digital silence says nothing about the noise


def ltsd_vad(signal: Signal, grid: FrameGrid, options: LtsdOptions) -> Bools:
    """Which frames (T,) hold speech."""
    count = grid.count(len(signal))
    speech, audible = np.zeros(count, bool), np.zeros(count, bool)
    edges = np.linspace(0, count, 1 - (-count // STRETCH_FRAMES)).astype(int).tolist()
    for first, stop in pairwise(edges):
        padded = slice(max(first - options.order, 0), min(stop + options.order, count))
        bands, heard = _band_powers(grid.span(signal, padded, grid.length), grid)
        inner = slice(first - padded.start, stop - padded.start)
        audible[first:stop] = heard[inner]
        if heard.any():
            speech[first:stop] = _divergent(bands, heard, options)[inner]
    held = speech.copy()
    for delay in range(1, options.hangover + 1):
        held[delay:] |= speech[:-delay]
    return held & audible


def _band_powers(samples: Floats, grid: FrameGrid) -> tuple[Floats, Bools]:
    """Power (bands, T) in bands of equal width, and which frames are not digital silence."""
    powers = _analyser(grid)(samples)
    return powers[:BANDS], powers[RAW_ENERGY] > SILENT_ENERGY * grid.length


@lru_cache(maxsize=8)
def _analyser(grid: FrameGrid) -> Analyser:
    size = max(2 * BANDS, 1 << (grid.length - 1).bit_length())
    bands = np.eye(BANDS).repeat(size // 2 // BANDS, axis=1)
    return Analyser(grid.shift, filters.window("hanning", grid.length), size, bands)


def _divergent(bands: Floats, audible: Bools, options: LtsdOptions) -> Bools:
    levels = bands.sum(axis=0)
    envelope = _running_maximum(bands, options.order)
    quiet = _quietest(envelope.sum(axis=0), audible)
    floor = levels.max() / BANDS * 10 ** (-RANGE_DB / 10)
    noise = np.maximum(bands[:, quiet].mean(axis=1), floor)
    divergence = (1 / noise) @ envelope / BANDS
    # An envelope lies above the mean even in pure noise; the paper subtracts a fixed bias.
    bias = max(divergence[quiet].mean(), 1)
    snr_db = 10 * np.log10(levels[audible].mean() / noise.sum())
    threshold_db = np.interp(
        snr_db, [NOISY_SNR_DB, CLEAN_SNR_DB], [options.noisy_threshold, options.clean_threshold]
    )
    return divergence > bias * 10 ** (threshold_db / 10)


def _quietest(levels: Floats, audible: Bools) -> Bools:
    heard = levels[audible]
    rank = int(QUIET_SHARE * len(heard))
    return audible & (levels <= np.partition(heard, rank)[rank])


def _running_maximum(bands: Floats, order: int) -> Floats:
    """The long-term spectral envelope: each band's maximum over `order` frames either side."""
    envelope = bands.copy()
    for step in range(1, order + 1):
        np.maximum(envelope[:, step:], bands[:, :-step], out=envelope[:, step:])
        np.maximum(envelope[:, :-step], bands[:, step:], out=envelope[:, :-step])
    return envelope
