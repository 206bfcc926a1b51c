"""Short-time power spectra, shared by MFCC, pitch and the spectral VAD.

Sixteen frames at a time lie side by side as the columns of a tile, which stays in the first-level
cache. Each step of the FFT then treats all of them in one instruction, which makes it many times
faster than a library's, called frame by frame.
"""

from functools import cache

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.compiled.loops import LANES, compiled, load, store


def power_spectra(
    samples: Floats,
    shift: int,
    window: Floats,
    fft_size: int,
    *,
    preemphasis: float = 0.0,
    remove_dc: bool = True,
) -> tuple[Floats, Floats]:
    """The frames' power (fft_size // 2, T or a few more), without the Nyquist bin.

    Also their energies (2, T), before and after pre-emphasis and the window.
    """
    count = 1 + (len(samples) - len(window)) // shift
    width = -(-count // LANES) * LANES
    is_radix_2 = fft_size.bit_count() == 1
    result = np.empty((fft_size // 2 if is_radix_2 else fft_size, width), np.float32)
    energies = np.empty((2, width), np.float32)
    phases = np.zeros((shift, width + len(window) // shift), np.float32)
    scratch = np.empty((fft_size + 1) * LANES, np.float32)
    settings = np.float32(preemphasis), remove_dc, *_fft_tables(fft_size // 2)
    _analyse(samples, window, *settings, phases, scratch, result, energies)
    if not is_radix_2:
        result = np.abs(np.fft.rfft(result, axis=0)[: fft_size // 2]) ** 2
    return result, energies[:, :count]


@cache
def _fft_tables(points: int) -> tuple[Ints, Floats]:
    """The bit-reversed order of so many points, and the cosines and sines of a half turn."""
    order = np.zeros(1, np.int64)
    while len(order) < points:
        order = np.concatenate([2 * order, 2 * order + 1])
    angles = -np.pi * np.arange(points) / points
    return order, np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)


@compiled
def _analyse(
    samples: Floats,
    window: Floats,
    preemphasis: np.float32,
    remove_dc: bool,
    order: Ints,
    turns: Floats,
    phases: Floats,
    scratch: Floats,
    result: Floats,
    energies: Floats,
) -> None:
    """Fill `result` with power spectra or, if it has a row for every sample, with the frames."""
    _deinterleave(samples, phases)
    skipped = -(np.intp(scratch.ctypes.data) // scratch.itemsize) % LANES  # to a whole cache line
    tile = scratch[skipped : skipped + len(scratch) - LANES]
    for first in range(0, result.shape[1], LANES):
        _window(phases, first, window, preemphasis, remove_dc, tile, energies)
        if len(result) == len(turns):
            _complex_fft(tile, order, turns)
            _real_power(tile, order, turns, result, first)
        else:
            for n in range(len(result)):
                store(result[n], first, load(tile, n * LANES))


@compiled
def _deinterleave(samples: Floats, phases: Floats) -> None:
    """Row p gets samples p, p + shift, ...: the same position in successive frames."""
    shift, width = phases.shape
    for t in range(width):
        hop = samples[t * shift : (t + 1) * shift]
        for phase in range(len(hop)):
            phases[phase, t] = hop[phase]


@compiled
def _window(
    phases: Floats,
    first: int,
    window: Floats,
    preemphasis: np.float32,
    remove_dc: bool,
    tile: Floats,
    energies: Floats,
) -> None:
    """Put the frames from `first` on into the tile, and note their energies."""
    length, share = len(window), np.float32(remove_dc)
    origin = share * load(phases[0], first)  # taken off first, so that a constant cancels exactly
    total = raw_energy = energy = zero = origin - origin
    for start in range(0, length, len(phases)):
        for phase in range(min(len(phases), length - start)):
            value = load(phases[phase], first + start // len(phases)) - origin
            store(tile, (start + phase) * LANES, value)
            total = total + value
    mean = np.float32(share / length) * total
    before = load(tile, 0) - mean
    for n in range(length):
        value = load(tile, n * LANES) - mean
        weighted = window[n] * (value - preemphasis * before)
        store(tile, n * LANES, weighted)
        raw_energy, energy, before = raw_energy + value * value, energy + weighted * weighted, value
    for at in range(length * LANES, len(tile), LANES):
        store(tile, at, zero)
    store(energies[0], first, raw_energy)
    store(energies[1], first, energy)


@compiled
def _complex_fft(tile: Floats, order: Ints, turns: Floats) -> None:
    """Radix-2 FFT in place, even rows being real and odd ones imaginary; output bit-reversed."""
    groups, half = 1, len(tile) // 2
    while half > LANES:
        for group in range(groups):
            cos, sin = turns[order[group], 0], turns[order[group], 1]
            for a in range(2 * group * half, (2 * group + 1) * half, 2 * LANES):
                a_re, a_im = load(tile, a), load(tile, a + LANES)
                b_re, b_im = load(tile, a + half), load(tile, a + half + LANES)
                re, im = cos * b_re - sin * b_im, cos * b_im + sin * b_re
                store(tile, a, a_re + re)
                store(tile, a + LANES, a_im + im)
                store(tile, a + half, a_re - re)
                store(tile, a + half + LANES, a_im - im)
        groups, half = 2 * groups, half // 2


@compiled
def _real_power(tile: Floats, order: Ints, turns: Floats, power: Floats, first: int) -> None:
    """Untangle the transforms of the even and the odd samples, and combine them."""
    for k in range(len(order)):
        a, b = 2 * LANES * order[k], 2 * LANES * order[-k]
        a_re, a_im = load(tile, a), load(tile, a + LANES)
        b_re, b_im = load(tile, b), load(tile, b + LANES)
        cos, sin, odd_re, odd_im = turns[k, 0], turns[k, 1], a_im + b_im, b_re - a_re
        re = a_re + b_re + cos * odd_re - sin * odd_im
        im = a_im - b_im + cos * odd_im + sin * odd_re
        store(power[k], first, np.float32(0.25) * (re * re + im * im))
