"""Mel-frequency cepstra that match Kaldi's compute-mfcc-feats."""

from functools import lru_cache

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.features import filters
from spkgmm.features.augment import seed_from
from spkgmm.features.framing import Signal, blocks
from spkgmm.features.options import MfccOptions
from spkgmm.features.spectra import power_spectra, windowed_frames

EPSILON = float(np.finfo(np.float32).eps)  # Kaldi's floor under every logarithm
NORMALISED_RMS = 1000.0  # any level would do: it only offsets C0


def compute_mfcc(signal: Signal, options: MfccOptions) -> Floats:
    """Cepstra (T, num_ceps), float32, of a signal at the options' sample frequency."""
    grid = options.grid
    cepstra = np.empty((grid.count(len(signal)), options.num_ceps), np.float32)
    for block in blocks(len(cepstra)):
        samples = grid.span(signal, block, grid.length)
        if options.dither:
            samples = _dithered(samples, options.dither, block.start)
        _fill(cepstra[block], samples, options)
    if options.subtract_mean and len(cepstra):
        cepstra -= cepstra.mean(axis=0, dtype=np.float64)
    return cepstra


def _fill(cepstra: Floats, samples: Floats, options: MfccOptions) -> None:
    window, filterbank, transform = _matrices(options)
    count = len(cepstra)
    frames, raw_energy = windowed_frames(
        samples,
        options.grid.shift,
        window,
        options.fft_size,
        preemphasis=options.preemphasis_coefficient,
        remove_dc=options.remove_dc_offset,
    )
    if options.use_energy:
        energy = raw_energy if options.raw_energy else np.square(frames).sum(axis=0)[:count]
    bands = filterbank @ power_spectra(frames)
    if options.normalise_frames:
        bands[:, :count] *= NORMALISED_RMS**2 * len(window) / np.maximum(raw_energy, EPSILON)
    np.log(np.maximum(bands, EPSILON, out=bands), out=bands)
    np.matmul(bands[:, :count].T, transform, out=cepstra)
    if options.use_energy:
        floor = max(options.energy_floor, EPSILON)
        cepstra[:, options.energy_column] = np.log(np.maximum(energy, floor))


def _dithered(samples: Floats, level: float, position: int) -> Floats:
    rng = np.random.default_rng([seed_from(samples), position])
    return samples + level * rng.standard_normal(len(samples), np.float32)


@lru_cache(maxsize=32)
def _matrices(options: MfccOptions) -> tuple[Floats, Floats, Floats]:
    grid = options.grid
    transform = filters.cepstral_transform(
        options.num_mel_bins, options.num_ceps, options.cepstral_lifter
    )
    if options.htk_compat:
        transform[:, 0] *= np.sqrt(2)
        transform = np.roll(transform, -1, axis=1)
    return (
        filters.window(options.window_type, grid.length, options.blackman_coeff),
        options.filterbank.weights(grid.rate, options.fft_size),
        transform,
    )
