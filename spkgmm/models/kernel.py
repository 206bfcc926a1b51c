"""The one likelihood kernel.

A Gaussian's log density is linear in the monomials [1, x, x²] of a frame, and its sufficient
statistics are the sums of those monomials. So a block of frames needs one matrix product for
its likelihoods, and one more for its statistics. Blocks are float32 and fit in the cache.
"""

from collections.abc import Iterator

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.models import loops

_CELLS_PER_BLOCK = 1 << 17


def blocks(
    frames: Floats, centre: Floats, *, full: bool, gaussians: int
) -> Iterator[tuple[slice, Floats]]:
    """Yield the rows of each block, and the monomials (K, rows) of those frames less `centre`.

    Centring keeps float32 accurate. Full covariance needs the upper triangle of x x' for x².
    """
    total, dim = frames.shape
    size = _block_size(gaussians, full)
    height = 1 + dim + (dim * (dim + 1) // 2 if full else dim)
    for start in range(0, total, size):
        rows = slice(start, min(start + size, total))
        monomials = np.empty((height, rows.stop - start), np.float32)
        loops.fill_monomials(np.ascontiguousarray(frames[rows], np.float32), centre, monomials)
        yield rows, monomials


def exponentiate(log_densities: Floats) -> tuple[Floats, Floats]:
    """Turn log densities (M, C, T) into unnormalised posteriors, in place.

    Returns their sums over the components, and the mixtures' log likelihoods, both (M, T).
    """
    totals, peaks = np.empty((2, *log_densities.shape[::2]), np.float32)
    loops.exponentiate(log_densities, totals, peaks)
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
    sums = np.zeros(coefficients.T[:moments].shape)
    log_likelihood = 0.0
    for rows, monomials in blocks(frames, centre, full=full, gaussians=len(coefficients)):
        posteriors = coefficients @ monomials
        totals, likelihoods = exponentiate(posteriors[None])
        shares = 1 if weights is None else weights[rows].astype(np.float32)
        smaller = min(posteriors, monomials[:moments], key=len)  # normalising either will do
        smaller *= shares / totals
        sums += monomials[:moments] @ posteriors.T
        log_likelihood += float((likelihoods * shares).sum(dtype=np.float64))
    return sums.T, log_likelihood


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
    step = max(1, _CELLS_PER_BLOCK // (_block_size(components, full) * components))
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


def _block_size(gaussians: int, full: bool) -> int:
    """Not a power of two, as rows of that length collide in the cache."""
    return 240 if full or gaussians > 1024 else 496 if gaussians > 128 else 1008
