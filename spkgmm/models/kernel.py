"""The one likelihood kernel.

A Gaussian's log density is linear in the monomials [1, x, x²] of a frame, and its sufficient
statistics are the sums of those monomials. So a block of frames needs one matrix product for
its likelihoods, and one more for its statistics. Blocks are float32 and fit in the cache.
"""

from collections.abc import Iterator

import numpy as np

from spkgmm.arrays import Floats

_CELLS_PER_BLOCK = 1 << 17
_SMALLEST_EXPONENT = np.float32(-50)  # anything smaller risks denormals, which are slow


def blocks(
    frames: Floats, centre: Floats, *, full: bool, gaussians: int
) -> Iterator[tuple[slice, Floats]]:
    """Yield the rows of each block, and the monomials (K, rows) of those frames less `centre`.

    Centring keeps float32 accurate. Full covariance needs the upper triangle of x x' for x².
    """
    total, dim = frames.shape
    size = min(max(_CELLS_PER_BLOCK // gaussians, 256), 256 if full else 512)
    if full:
        buffer = np.empty((1 + dim + dim * (dim + 1) // 2, min(size, total)), np.float32)
    else:
        buffer = np.empty((min(size, total), 1 + 2 * dim), np.float32).T
    buffer[0] = 1
    for start in range(0, total, size):
        rows = slice(start, min(start + size, total))
        monomials = buffer[:, : rows.stop - start]
        centred = frames[rows] - centre
        linear, quadratic = monomials[1 : 1 + dim], monomials[1 + dim :]
        linear[:] = centred.T
        if full:
            for row in range(dim):
                np.multiply(linear[row:], linear[row], out=quadratic[: dim - row])
                quadratic = quadratic[dim - row :]
        else:
            quadratic[:] = np.square(centred, out=centred).T
        yield rows, monomials


def exponentiate(log_densities: Floats) -> tuple[Floats, Floats]:
    """Turn log densities (..., C, T) into unnormalised posteriors, in place.

    Returns their sums over the components, and the mixture's log likelihoods, both (..., T).
    """
    peaks = log_densities.max(axis=-2)
    log_densities -= peaks[..., None, :]
    np.maximum(log_densities, _SMALLEST_EXPONENT, out=log_densities)
    np.exp(log_densities, out=log_densities)
    totals = np.ones(log_densities.shape[-2], np.float32) @ log_densities
    return totals, peaks + np.log(totals)


def accumulate(
    frames: Floats,
    centre: Floats,
    coefficients: Floats,
    *,
    full: bool,
    weights: Floats | None = None,
    moments: int | None = None,
) -> tuple[Floats, float]:
    """Sum the first `moments` monomials under each posterior (C, K), and the log likelihood."""
    sums = np.zeros(coefficients[:, :moments].shape)
    log_likelihood = 0.0
    for rows, monomials in blocks(frames, centre, full=full, gaussians=len(coefficients)):
        posteriors = coefficients @ monomials
        totals, likelihoods = exponentiate(posteriors)
        shares = 1 if weights is None else weights[rows].astype(np.float32)
        posteriors *= shares / totals
        sums += posteriors @ monomials[:moments].T
        log_likelihood += float((likelihoods * shares).sum(dtype=np.float64))
    return sums, log_likelihood


def log_likelihoods(
    frames: Floats,
    centre: Floats,
    coefficients: Floats,
    *,
    full: bool,
    shared: Floats | None = None,
) -> Iterator[tuple[slice, Floats]]:
    """Yield the rows of each block, and their log likelihoods (M, rows) under M mixtures.

    `coefficients` is (M, C, K). Mixtures with the same covariances give the coefficients of
    x² once, in `shared`, which halves the work.
    """
    mixtures, components, terms = coefficients.shape
    step = max(1, _CELLS_PER_BLOCK // (512 * components))
    for rows, monomials in blocks(frames, centre, full=full, gaussians=components):
        result = np.empty((mixtures, monomials.shape[1]), np.float32)
        common = None if shared is None else shared @ monomials[terms:]
        for first in range(0, mixtures, step):
            group = coefficients[first : first + step]
            densities = group.reshape(-1, terms) @ monomials[:terms]
            densities = densities.reshape(len(group), components, -1)
            if common is not None:
                densities += common
            result[first : first + step] = exponentiate(densities)[1]
        yield rows, result
