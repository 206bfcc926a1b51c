"""Short-time power spectra, shared by MFCC, pitch and the spectral VAD.

Sixteen frames at a time lie side by side as the columns of a tile, which stays in the first-level
cache. Each step of the FFT then treats all of them in one instruction, which makes it many times
faster than a library's, called frame by frame.
"""

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.compiled.loops import LANES, compiled, load, store, transpose

RAW_ENERGY, WINDOWED_ENERGY = -2, -1  # the rows after the bands


class Analyser:
    """Each frame's power in `bands` (B, fft_size // 2), which weigh the bins below Nyquist."""

    def __init__(
        self,
        shift: int,
        window: Floats,
        fft_size: int,
        bands: Floats,
        *,
        preemphasis: float = 0.0,
        remove_dc: bool = True,
    ) -> None:
        self.shift, self.length = shift, len(window)
        self._rows, self._scratch_size = len(bands) + 2, (2 * fft_size + LANES + 1) * LANES
        angles = -2 * np.pi * np.arange(fft_size) / fft_size
        turns = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
        rows, bins = np.nonzero(bands)
        self._tables = (
            np.array([shift, preemphasis, remove_dc], np.float32),
            window.astype(np.float32),
            turns,
            _bit_reversed(fft_size // 2),
            np.searchsorted(rows, np.arange(len(bands) + 1)),
            bins * LANES,
            bands[rows, bins].astype(np.float32),
        )

    def __call__(self, samples: Floats) -> Floats:
        """(B + 2, T): the bands, then the energies before and after pre-emphasis and the window."""
        count = 1 + (len(samples) - self.length) // self.shift
        result = np.empty((self._rows, max(count, LANES)), np.float32)
        _analyse(samples, *self._tables, np.empty(self._scratch_size, np.float32), result)
        return result[:, :count]


def _bit_reversed(points: int) -> Ints:
    order = np.zeros(1, np.int64)
    while len(order) < points:
        order = np.concatenate([2 * order, 2 * order + 1])
    return order


@compiled
def _analyse(
    samples: Floats,
    settings: Floats,
    window: Floats,
    turns: Floats,
    order: Ints,
    bounds: Ints,
    places: Ints,
    weights: Floats,
    scratch: Floats,
    result: Floats,
) -> None:
    """Between two `bounds` lie one band's `weights`, and their `places` in a tile of power."""
    size, shift, preemphasis, remove_dc = len(turns), int(settings[0]), settings[1], settings[2]
    aligned = scratch[-(np.intp(scratch.ctypes.data) // scratch.itemsize) % LANES :]
    power, tile = aligned[: size // 2 * LANES], aligned[size // 2 * LANES :]
    for start in range(0, result.shape[1], LANES):
        first = min(start, result.shape[1] - LANES)  # the last tile overlaps the one before
        _gather(samples[first * shift :], shift, len(window), tile)
        raw_energy, energy = _window(tile[: size * LANES], window, preemphasis, remove_dc)
        store(result[RAW_ENERGY], first, raw_energy)
        store(result[WINDOWED_ENERGY], first, energy)
        if size == 2 * len(order):
            _complex_fft(tile[: size * LANES], order, turns)
            _real_power(tile, order, turns, power)
        else:
            _plain_power(tile, turns, power)
        for band in range(len(bounds) - 1):
            total = energy - energy
            for n in range(bounds[band], bounds[band + 1]):
                total = total + weights[n] * load(power, places[n])
            store(result[band], first, total)


@compiled
def _gather(samples: Floats, shift: int, length: int, tile: Floats) -> None:
    """Row n of the tile gets sample n of each frame."""
    for first in range(0, length, LANES):
        if (LANES - 1) * shift + first + LANES <= len(samples):
            transpose(samples, first, shift, tile, first * LANES, LANES)
            continue
        for n in range(first, first + LANES):
            for lane in range(LANES):
                tile[n * LANES + lane] = samples[min(lane * shift + n, len(samples) - 1)]


@compiled
def _window(
    tile: Floats, window: Floats, preemphasis: np.float32, remove_dc: np.float32
) -> tuple[Floats, Floats]:
    """Prepare the frames in place, and return their energies before and after."""
    origin = remove_dc * load(tile, 0)  # taken off first, so that a constant cancels exactly
    total = raw_energy = energy = zero = origin - origin
    for n in range(len(window)):
        total = total + (load(tile, n * LANES) - origin)
    mean = np.float32(remove_dc / len(window)) * total
    before = load(tile, 0) - origin - mean
    for n in range(len(window)):
        value = load(tile, n * LANES) - origin - mean
        weighted = window[n] * (value - preemphasis * before)
        store(tile, n * LANES, weighted)
        raw_energy, energy, before = raw_energy + value * value, energy + weighted * weighted, value
    for at in range(len(window) * LANES, len(tile), LANES):
        store(tile, at, zero)
    return raw_energy, energy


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
def _real_power(tile: Floats, order: Ints, turns: Floats, power: Floats) -> None:
    """Untangle the transforms of the even and the odd samples, and combine them."""
    for k in range(len(order)):
        a, b = 2 * LANES * order[k], 2 * LANES * order[-k]
        a_re, a_im = load(tile, a), load(tile, a + LANES)
        b_re, b_im = load(tile, b), load(tile, b + LANES)
        cos, sin, odd_re, odd_im = turns[k, 0], turns[k, 1], a_im + b_im, b_re - a_re
        re = a_re + b_re + cos * odd_re - sin * odd_im
        im = a_im - b_im + cos * odd_im + sin * odd_re
        store(power, k * LANES, np.float32(0.25) * (re * re + im * im))


@compiled
def _plain_power(tile: Floats, turns: Floats, power: Floats) -> None:
    """The transform by its definition, for sizes that are not a power of two."""
    for k in range(len(turns) // 2):
        re = im = np.float32(0) * load(tile, 0)
        for n in range(len(turns)):
            turn, value = turns[k * n % len(turns)], load(tile, n * LANES)
            re, im = re + turn[0] * value, im + turn[1] * value
        store(power, k * LANES, re * re + im * im)
