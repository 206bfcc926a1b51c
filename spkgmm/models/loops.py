"""The kernel's inner loops. They take a tile of frames at a time, which stays in the cache."""

import math

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.compiled.loops import LANES, WIDE, compiled, load, maximum, store, transpose

TILE = 64  # frames, as the columns of an array

_SMALLEST_EXPONENT = np.float32(-50)  # anything smaller risks denormals, which are slow
_LOG2_E = np.float32(1 / np.log(2))
_TAYLOR = tuple(np.float32(np.log(2) ** n / math.factorial(n)) for n in range(6, -1, -1))


@compiled
def likelihoods(
    frames: Floats,
    centre: Floats,
    coefficients: Floats,
    shared: Floats,
    monomials: Floats,
    scratch: Floats,
    results: Floats,
) -> None:
    """Fill `results` (2, M, T) with each frame's peak log density, and sum of exp(each - peak)."""
    mixtures, components, terms = coefficients.shape
    densities, common = scratch[:components], scratch[components:-2]
    peak, total = scratch[-2], scratch[-1]
    for first in range(0, len(frames), TILE):
        _fill_monomials(frames[first : first + TILE], centre, monomials)
        common[:] = 0
        _multiply(shared, monomials[terms:], common, common)
        for m in range(mixtures):
            _multiply(coefficients[m], monomials, common, densities)
            _exponentiate(densities, peak, total)
            for t in range(min(TILE, len(frames) - first)):
                results[0, m, first + t], results[1, m, first + t] = peak[t], total[t]


@compiled
def accumulate(
    frames: Floats,
    centre: Floats,
    coefficients: Floats,
    weights: Floats,
    monomials: Floats,
    scratch: Floats,
    by_frame: Floats,
    sums: Floats,
    results: Floats,
) -> None:
    """As `likelihoods` for one mixture, and fill `sums` (C, K) with its weighted monomials."""
    posteriors, zeros = scratch[: len(sums)], scratch[len(sums) : -2]
    peak, total = scratch[-2], scratch[-1]
    sums[:], width = 0, sums.shape[1]
    for first in range(0, len(frames), TILE):
        count = min(TILE, len(frames) - first)
        _fill_monomials(frames[first : first + count], centre, monomials[: coefficients.shape[1]])
        _multiply(coefficients, monomials, zeros, posteriors)
        _exponentiate(posteriors, peak, total)
        for t in range(count):
            results[0, 0, first + t], results[1, 0, first + t] = peak[t], total[t]
            total[t] = weights[first + t] / total[t]
        for c in range(len(posteriors)):
            store(posteriors[c], 0, load(posteriors[c], 0, TILE) * load(total, 0, TILE))
        for k in range(0, width, LANES):
            for t in range(0, TILE, LANES):
                transpose(monomials, k * TILE + t, TILE, by_frame, t * width + k, width)
        _multiply(posteriors, by_frame[:count], sums, sums)


@compiled
def _multiply(left: Floats, right: Floats, base: Floats, result: Floats) -> None:
    """result = base + left @ right, over the columns of `left` that `right` has rows for.

    Four rows of sums stay in registers. Unlike BLAS, this need not first copy such small arrays.
    """
    last = len(left) - 1
    for column in range(0, result.shape[1], WIDE):
        for a in range(0, len(left), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            sum_a, sum_b = load(base[a], column, WIDE), load(base[b], column, WIDE)
            sum_c, sum_d = load(base[c], column, WIDE), load(base[d], column, WIDE)
            for k in range(min(left.shape[1], len(right))):
                values = load(right[k], column, WIDE)
                sum_a, sum_b = sum_a + left[a, k] * values, sum_b + left[b, k] * values
                sum_c, sum_d = sum_c + left[c, k] * values, sum_d + left[d, k] * values
            store(result[a], column, sum_a)
            store(result[b], column, sum_b)
            store(result[c], column, sum_c)
            store(result[d], column, sum_d)


@compiled
def _fill_monomials(frames: Floats, centre: Floats, monomials: Floats) -> None:
    """Write [1, x, x²] as the columns of `monomials`, whose height says which x² are wanted."""
    count, dim = frames.shape
    monomials[0] = 1
    for i in range(dim):
        row, offset = monomials[1 + i], centre[i]
        for t in range(count):
            row[t] = frames[t, i] - offset
    is_diagonal = len(monomials) == 1 + 2 * dim
    k = 1 + dim
    for i in range(dim):
        for j in range(i, i + 1 if is_diagonal else dim):
            product = load(monomials[1 + i], 0, TILE) * load(monomials[1 + j], 0, TILE)
            store(monomials[k], 0, product)
            k += 1


@compiled
def _exponentiate(densities: Floats, peak: Floats, total: Floats) -> None:
    """Replace log densities (C, T) by exp(density - peak), and sum those over C."""
    highest = load(densities[0], 0, TILE)
    for c in range(len(densities)):
        highest = maximum(highest, load(densities[c], 0, TILE))
    for c in range(len(densities)):
        store(densities[c], 0, load(densities[c], 0, TILE) - highest)
    cells = densities.flat
    for n in range(len(cells)):
        cells[n] = _exp(max(cells[n], _SMALLEST_EXPONENT))
    added = highest - highest
    for c in range(len(densities)):
        added = added + load(densities[c], 0, TILE)
    store(peak, 0, highest)
    store(total, 0, added)


@compiled
def _exp(x: np.float32) -> np.float32:
    """Accurate to float32 and, unlike the library's, compiled into vector instructions."""
    power = x * _LOG2_E
    whole = np.rint(power)
    value = _TAYLOR[0]
    for index in range(1, len(_TAYLOR)):
        value = value * (power - whole) + _TAYLOR[index]
    return value * np.int32((np.int32(whole) + 127) << 23).view(np.float32)
