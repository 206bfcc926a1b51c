"""Short-time power spectra, shared by MFCC, pitch and the spectral VAD.

Frames lie side by side as columns, so every loop runs along a row and compiles to vector
instructions. That makes this FFT many times faster than a library's, called frame by frame.
"""

from functools import cache

import numpy as np
from numba import njit

from spkgmm.arrays import Floats, Ints

LANES = 16  # rows are padded to whole vectors

kernel = njit(cache=True, fastmath={"contract"}, error_model="numpy")


def windowed_frames(
    samples: Floats,
    shift: int,
    window: Floats,
    fft_size: int,
    *,
    preemphasis: float = 0.0,
    remove_dc: bool = True,
) -> tuple[Floats, Floats]:
    """Frames as columns (fft_size, T or a few more), and their energies (T,) before windowing."""
    count = 1 + (len(samples) - len(window)) // shift
    width = -(-count // LANES) * LANES
    phases = _deinterleave(samples, shift, width + len(window) // shift)
    frames = np.empty((fft_size, width), np.float32)
    energies = _window(phases, window, np.float32(preemphasis), remove_dc, frames)
    return frames, energies[:count]


def power_spectra(frames: Floats) -> Floats:
    """The power (N // 2, T) of columns (N, T), without the Nyquist bin. Overwrites `frames`."""
    size = len(frames)
    if size & (size - 1):
        return np.abs(np.fft.rfft(frames, axis=0)[: size // 2]) ** 2
    order, twiddles, turns = _fft_tables(size // 2)
    _complex_fft(frames, twiddles)
    return _real_power(frames, order, turns)


@cache
def _fft_tables(points: int) -> tuple[Ints, Floats, Floats]:
    order = np.zeros(1, np.int64)
    while len(order) < points:
        order = np.concatenate([2 * order, 2 * order + 1])
    angles = -np.pi * np.arange(points) / points
    turns = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    return order, turns[order], turns


@kernel
def _deinterleave(samples: Floats, shift: int, width: int) -> Floats:
    """Row p holds samples p, p + shift, ...: the same position in successive frames."""
    phases = np.zeros((shift, width), np.float32)
    for phase in range(shift):
        source, row = samples[phase::shift], phases[phase]
        for t in range(min(len(source), width)):
            row[t] = source[t]
    return phases


@kernel
def _window(
    phases: Floats, window: Floats, preemphasis: np.float32, remove_dc: bool, frames: Floats
) -> Floats:
    shift, length, width = len(phases), len(window), frames.shape[1]
    mean, energy = np.zeros(width, np.float32), np.zeros(width, np.float32)
    if remove_dc:
        total = np.zeros(width)  # double precision, so that a constant cancels exactly
        for n in range(length):
            now = phases[n % shift, n // shift :]
            for t in range(width):
                total[t] += now[t]
        for t in range(width):
            mean[t] = total[t] / length
    before = phases[0, 0:]
    for n in range(length):
        now, row, weight = phases[n % shift, n // shift :], frames[n], window[n]
        for t in range(width):
            value = now[t] - mean[t]
            energy[t] += value * value
            row[t] = weight * (value - preemphasis * (before[t] - mean[t]))
        before = now
    for n in range(length, len(frames)):
        for t in range(width):
            frames[n, t] = 0
    return energy


@kernel
def _complex_fft(frames: Floats, twiddles: Floats) -> None:
    """Radix-2 FFT in place, even rows being real and odd ones imaginary; output bit-reversed."""
    groups, rows = 1, len(frames) // 2
    while rows > 1:
        for group in range(groups):
            cos, sin = twiddles[group, 0], twiddles[group, 1]
            for top in range(2 * group * rows, (2 * group + 1) * rows, 2):
                a_re, a_im = frames[top], frames[top + 1]
                b_re, b_im = frames[top + rows], frames[top + rows + 1]
                for t in range(frames.shape[1]):
                    re, im = cos * b_re[t] - sin * b_im[t], cos * b_im[t] + sin * b_re[t]
                    x, y = a_re[t], a_im[t]
                    a_re[t], a_im[t], b_re[t], b_im[t] = x + re, y + im, x - re, y - im
        groups, rows = 2 * groups, rows // 2


@kernel
def _real_power(packed: Floats, order: Ints, turns: Floats) -> Floats:
    """Untangle the transforms of the even and the odd samples, and combine them."""
    points, width = len(order), packed.shape[1]
    power = np.empty((points, width), np.float32)
    for k in range(points):
        a, b = 2 * order[k], 2 * order[-k]
        a_re, a_im, b_re, b_im = packed[a], packed[a + 1], packed[b], packed[b + 1]
        cos, sin, row = turns[k, 0], turns[k, 1], power[k]
        for t in range(width):
            odd_re, odd_im = a_im[t] + b_im[t], b_re[t] - a_re[t]
            re = a_re[t] + b_re[t] + cos * odd_re - sin * odd_im
            im = a_im[t] - b_im[t] + cos * odd_im + sin * odd_re
            row[t] = np.float32(0.25) * (re * re + im * im)
    return power
