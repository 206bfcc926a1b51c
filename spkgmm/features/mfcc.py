"""Mel cepstra and filter banks that match Kaldi's compute-mfcc-feats and compute-fbank-feats."""

from functools import lru_cache

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.features import filters
from spkgmm.features.framing import Signal, blocks
from spkgmm.features.options import MfccOptions
from spkgmm.features.spectra import RAW_ENERGY, WINDOWED_ENERGY, Analyser

EPSILON = float(np.finfo(np.float32).eps)  # Kaldi's floor under every logarithm
NORMALISED_RMS = 1000.0  # any level would do: it only offsets C0


def compute_mfcc(signal: Signal, options: MfccOptions) -> Floats:
    """Cepstra (T, num_ceps), float32, of a signal at the options' sample frequency."""
    transform = _cepstral_transform(options)
    cepstra = np.empty((options.grid.count(len(signal)), options.num_ceps), np.float32)
    for block in blocks(len(cepstra)):
        np.matmul(_log_energies(signal, block, options, 1.0).T, transform, out=cepstra[block])
    if options.subtract_mean and len(cepstra):
        cepstra -= cepstra.mean(axis=0, dtype=np.float64)
    return cepstra


def compute_fbank(signal: Signal, options: MfccOptions, *, gain: float = 1.0) -> Floats:
    """Log mel energies (T, num_mel_bins), float32, of the signal times `gain`."""
    fbank = np.empty((options.grid.count(len(signal)), options.num_mel_bins), np.float32)
    for block in blocks(len(fbank)):
        fbank[block] = _log_energies(signal, block, options, gain)[:RAW_ENERGY].T
    return fbank


def _log_energies(signal: Signal, block: slice, options: MfccOptions, gain: float) -> Floats:
    """The logarithms of the analyser's rows, for one block of frames."""
    analyser, floors = _analyser(options, gain)
    samples = options.grid.span(signal, block, analyser.length)
    if options.dither:
        samples = _dithered(samples, options.dither, block.start)
    energies = analyser(samples)
    if options.normalise_frames:
        wanted = NORMALISED_RMS**2 * analyser.length
        energies[:RAW_ENERGY] *= wanted / np.maximum(energies[RAW_ENERGY], EPSILON)
    return np.log(np.maximum(energies, floors))


def _dithered(samples: Floats, level: float, position: int) -> Floats:
    from spkgmm.features.augment import seed_from  # it loads numpy.random and the resampler

    rng = np.random.default_rng([seed_from(samples), position])
    return samples + level * rng.standard_normal(len(samples), np.float32)


@lru_cache(maxsize=32)
def _analyser(options: MfccOptions, gain: float) -> tuple[Analyser, Floats]:
    """With the least value of each of its rows."""
    grid = options.grid
    analyser = Analyser(
        grid.shift,
        gain * filters.window(options.window_type, grid.length, options.blackman_coeff),
        options.fft_size,
        options.filterbank.weights(grid.rate, options.fft_size),
        preemphasis=options.preemphasis_coefficient,
        remove_dc=options.remove_dc_offset,
    )
    floors = np.full((options.num_mel_bins + 2, 1), EPSILON, np.float32)
    floors[RAW_ENERGY:] = max(options.energy_floor, EPSILON)
    return analyser, floors


@lru_cache(maxsize=32)
def _cepstral_transform(options: MfccOptions) -> Floats:
    """From the analyser's rows to the cepstra, with one of the energies in C0's place if asked."""
    bins = options.num_mel_bins
    transform = np.zeros((bins + 2, options.num_ceps), np.float32)
    transform[:bins] = filters.cepstral_transform(bins, options.num_ceps, options.cepstral_lifter)
    if options.use_energy:
        transform[:, 0] = 0
        transform[RAW_ENERGY if options.raw_energy else WINDOWED_ENERGY, 0] = 1
    if options.htk_compat:
        transform[:bins, 0] *= np.sqrt(2)
        transform = np.roll(transform, -1, axis=1)
    return transform
