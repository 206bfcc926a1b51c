"""The one likelihood kernel.

A Gaussian's log density is linear in the monomials [1, x, x²] of a frame, and its sufficient
statistics are the sums of those monomials. So frames need one matrix product for their
likelihoods, and one more for their statistics. Full covariance has the upper triangle of x x'
for x². Frames are centred first, which keeps float32 accurate.
"""

from collections.abc import Iterator

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.models import loops
from spkgmm.models.loops import TILE

_BLOCK_FRAMES = 1024  # sums over more than this are kept in float64
_CACHE_LINE = 64  # bytes


def accumulate(
    frames: Floats,
    centre: Floats,
    coefficients: Floats,
    *,
    weights: Floats | None = None,
    moments: int | None = None,
) -> tuple[Floats, float]:
    """Sum the first `moments` monomials under each posterior (C, K), and the log likelihood."""
    components, terms = coefficients.shape
    moments = moments or terms
    weights = np.ones(len(frames), np.float32) if weights is None else weights.astype(np.float32)
    sums = np.zeros((components, -(-moments // TILE) * TILE))
    monomials, scratch = _aligned(TILE, max(terms, sums.shape[1]), 2 * components + 2)
    by_frame, block_sums = _aligned(sums.shape[1], TILE, components)
    log_likelihood = 0.0
    for rows, block in _blocks(frames, centre, terms):
        peaks, totals = results = np.empty((2, 1, len(block)), np.float32)
        buffers = monomials, scratch, by_frame, block_sums, results
        loops.accumulate(block, centre, coefficients, weights[rows], *buffers)
        sums += block_sums
        log_likelihood += float(((peaks + np.log(totals)) * weights[rows]).sum(dtype=np.float64))
    return sums[:, :moments], log_likelihood


def log_likelihoods(
    frames: Floats, centre: Floats, coefficients: Floats, shared: Floats | None = None
) -> Iterator[tuple[slice, Floats]]:
    """Yield the rows of each block, and their log likelihoods (M, rows) under M mixtures.

    `coefficients` is (M, C, K). Mixtures with the same covariances give the coefficients of
    x² once, in `shared`, which halves the work.
    """
    mixtures, components, terms = coefficients.shape
    shared = np.empty((components, 0), np.float32) if shared is None else shared
    monomials, scratch = _aligned(TILE, terms + shared.shape[1], 2 * components + 2)
    for rows, block in _blocks(frames, centre, terms + shared.shape[1]):
        peaks, totals = results = np.empty((2, mixtures, len(block)), np.float32)
        loops.likelihoods(block, centre, coefficients, shared, monomials, scratch, results)
        yield rows, peaks + np.log(totals)


def _blocks(frames: Floats, centre: Floats, terms: int) -> Iterator[tuple[slice, Floats]]:
    dim = len(centre)  # the loops trust these sizes
    if frames.shape[1:] != (dim,) or terms - 1 - dim not in (dim, dim * (dim + 1) // 2):
        raise ValueError(f"frames {frames.shape} do not fit {terms} terms in {dim} dimensions")
    for start in range(0, len(frames), _BLOCK_FRAMES):
        rows = slice(start, min(start + _BLOCK_FRAMES, len(frames)))
        yield rows, np.ascontiguousarray(frames[rows], np.float32)


def _aligned(columns: int, first: int, second: int) -> tuple[Floats, Floats]:
    """Two arrays of zeros, with so many rows, each of which starts on a cache line."""
    size = (first + second) * columns
    spare = np.zeros(size + _CACHE_LINE, np.float32)
    rows = spare[-spare.ctypes.data % _CACHE_LINE // spare.itemsize :][:size].reshape(-1, columns)
    return rows[:first], rows[first:]
