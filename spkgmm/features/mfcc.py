"""Mel cepstra and filter banks that match Kaldi's compute-mfcc-feats and compute-fbank-feats."""

from functools import lru_cache

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.features import filters
from spkgmm.features.framing import Signal, blocks
from spkgmm.features.options import MfccOptions
from spkgmm.features.spectra import power_spectra

EPSILON = float(np.finfo(np.float32).eps)  # Kaldi's floor under every logarithm
NORMALISED_RMS = 1000.0  # any level would do: it only offsets C0


def compute_mfcc(signal: Signal, options: MfccOptions) -> Floats:
    """Cepstra (T, num_ceps), float32, of a signal at the options' sample frequency."""
    cepstra = np.empty((options.grid.count(len(signal)), options.num_ceps), np.float32)
    transform = _cepstral_transform(options)
    for block in blocks(len(cepstra)):
        log_bands, energy = _analyse(signal, block, options)
        np.matmul(log_bands, transform, out=cepstra[block])
        if options.use_energy:
            floor = max(options.energy_floor, EPSILON)
            cepstra[block, options.energy_column] = np.log(np.maximum(energy, floor))
    if options.subtract_mean and len(cepstra):
        cepstra -= cepstra.mean(axis=0, dtype=np.float64)
    return cepstra


def compute_fbank(signal: Signal, options: MfccOptions, *, gain: float = 1.0) -> Floats:
    """Log mel energies (T, num_mel_bins), float32, of the signal times `gain`."""
    fbank = np.empty((options.grid.count(len(signal)), options.num_mel_bins), np.float32)
    for block in blocks(len(fbank)):
        fbank[block], _ = _analyse(signal, block, options, gain)
    return fbank


def _analyse(
    signal: Signal, block: slice, options: MfccOptions, gain: float = 1.0
) -> tuple[Floats, Floats]:
    """The log mel energies (T, num_mel_bins) and the energies (T,) of a block of frames."""
    window, filterbank = _filters(options)
    samples = options.grid.span(signal, block, len(window))
    if options.dither:
        samples = _dithered(samples, options.dither, block.start)
    power, (raw_energy, energy) = power_spectra(
        samples,
        options.grid.shift,
        window * gain,
        options.fft_size,
        preemphasis=options.preemphasis_coefficient,
        remove_dc=options.remove_dc_offset,
    )
    count = len(raw_energy)
    bands = filterbank @ power
    if options.normalise_frames:
        bands[:, :count] *= NORMALISED_RMS**2 * len(window) / np.maximum(raw_energy, EPSILON)
    np.log(np.maximum(bands, EPSILON, out=bands), out=bands)
    return bands[:, :count].T, raw_energy if options.raw_energy else energy


def _dithered(samples: Floats, level: float, position: int) -> Floats:
    from spkgmm.features.augment import seed_from  # it loads numpy.random and the resampler

    rng = np.random.default_rng([seed_from(samples), position])
    return samples + level * rng.standard_normal(len(samples), np.float32)


@lru_cache(maxsize=32)
def _filters(options: MfccOptions) -> tuple[Floats, Floats]:
    window = filters.window(options.window_type, options.grid.length, options.blackman_coeff)
    return window, options.filterbank.weights(options.grid.rate, options.fft_size)


@lru_cache(maxsize=32)
def _cepstral_transform(options: MfccOptions) -> Floats:
    transform = filters.cepstral_transform(
        options.num_mel_bins, options.num_ceps, options.cepstral_lifter
    )
    if options.htk_compat:
        transform[:, 0] *= np.sqrt(2)
        transform = np.roll(transform, -1, axis=1)
    return transform
