"""The kernel's inner loops. In numpy they would take as long as its matrix products."""

import math

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.compiled.loops import compiled

_SMALLEST_EXPONENT = np.float32(-50)  # anything smaller risks denormals, which are slow
_LOG2_E = np.float32(1 / np.log(2))
_TAYLOR = tuple(np.float32(np.log(2) ** n / math.factorial(n)) for n in range(6, -1, -1))


@compiled
def fill_monomials(frames: Floats, centre: Floats, monomials: Floats) -> None:
    """Write [1, x, x²] as the columns of `monomials`, whose height says which x² are wanted."""
    count, dim = frames.shape
    monomials[0] = 1
    for first in range(0, count, 16):  # tiles, because this transposes
        for i in range(dim):
            for t in range(first, min(first + 16, count)):
                monomials[1 + i, t] = frames[t, i] - centre[i]
    is_diagonal = len(monomials) == 1 + 2 * dim
    row = 1 + dim
    for i in range(dim):
        for j in range(i, i + 1 if is_diagonal else dim):
            left, right, product = monomials[1 + i], monomials[1 + j], monomials[row]
            for t in range(count):
                product[t] = left[t] * right[t]
            row += 1


@compiled
def exponentiate(densities: Floats, totals: Floats, peaks: Floats) -> None:
    """Replace log densities (M, C, T) by exp(density - peak), with `peaks` and sums over C."""
    mixtures, components, count = densities.shape
    for m in range(mixtures):
        peak, total = peaks[m], totals[m]
        peak[:], total[:] = -np.inf, 0
        for c in range(components):
            row = densities[m, c]
            for t in range(count):
                peak[t] = max(peak[t], row[t])
        for c in range(components):
            row = densities[m, c]
            for t in range(count):
                row[t] = _exp(max(row[t] - peak[t], _SMALLEST_EXPONENT))
                total[t] += row[t]


@compiled
def _exp(x: np.float32) -> np.float32:
    """Accurate to float32 and, unlike the library's, compiled into vector instructions."""
    power = x * _LOG2_E
    whole = np.rint(power)
    value = _TAYLOR[0]
    for index in range(1, len(_TAYLOR)):
        value = value * (power - whole) + _TAYLOR[index]
    return value * np.int32((np.int32(whole) + 127) << 23).view(np.float32)
