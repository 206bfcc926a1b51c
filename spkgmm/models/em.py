"""Maximum-likelihood mixtures by EM, grown from one Gaussian by splitting.

Splitting needs no random numbers, so a mixture does not depend on the order of its frames.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.errors import SpkgmmError
from spkgmm.models.gmm import Gmm, Statistics

MAX_COMPONENTS = 65536
_FLOOR_SHARE = 0.01
_EMPTY_COUNT = 0.5
_ITERATIONS_PER_SPLIT = 3


@dataclass(frozen=True)
class EmOptions:
    components: int = 64
    covariance: Literal["diagonal", "full"] = "diagonal"
    tolerance: float = 1e-3  # converged once an iteration gains less than this per frame
    max_iterations: int = 100
    aligned_by: tuple[int, ...] = ()  # the only columns that posteriors hear; -1 is the last

    def __post_init__(self) -> None:
        if not 1 <= self.components <= MAX_COMPONENTS:
            raise SpkgmmError(f"components is {self.components}; give 1 to {MAX_COMPONENTS}")
        if not (self.tolerance >= 0 and self.max_iterations >= 0):
            raise SpkgmmError("give a tolerance and a max_iterations of 0 or more")
        if self.aligned_by and self.covariance == "full":
            raise SpkgmmError("aligned_by needs a diagonal covariance; set aligned_by=[]")


def fit_gmm(frames: Floats, options: EmOptions) -> Gmm:
    """Fit a mixture to frames (T, D) that are in memory."""
    if len(frames) < options.components:
        raise SpkgmmError(
            f"{len(frames)} frames of speech cannot fit {options.components} components; "
            "add speech, or train the system with fewer (--set components=N)"
        )
    floor = variance_floor(frames)
    if options.aligned_by:
        return _fit_aligned(frames, floor, options)
    gmm = Gmm(np.ones(1), frames.mean(axis=0, dtype=np.float64)[None], floor[None] / _FLOOR_SHARE)
    while len(gmm.weights) < options.components:
        gmm = _split(gmm, _widest(gmm, options.components - len(gmm.weights)))
        for _ in range(_ITERATIONS_PER_SPLIT):
            gmm = maximise(gmm, gmm.statistics(frames), floor)
    if options.covariance == "full":  # only now, as a full Gaussian can straddle two clusters
        gmm = Gmm(gmm.weights, gmm.means, gmm.variances[:, None] * np.eye(frames.shape[1]))
    return converge(gmm, lambda current: current.statistics(frames), floor, options)


def converge(
    gmm: Gmm, expect: Callable[[Gmm], Statistics], floor: Floats, options: EmOptions
) -> Gmm:
    """Alternate `expect`, which may stream its frames, with the M step."""
    previous = -np.inf
    for _ in range(options.max_iterations):
        statistics = expect(gmm)
        gmm = replace(maximise(gmm, statistics, floor), aligned_by=gmm.aligned_by)
        average = statistics.log_likelihood / statistics.counts.sum()
        if abs(average - previous) < options.tolerance:
            break
        previous = average
    return gmm


def maximise(gmm: Gmm, statistics: Statistics, floor: Floats) -> Gmm:
    """The M step. An empty component is replaced by half of a wide one."""
    alive = statistics.counts >= min(_EMPTY_COUNT, statistics.counts.max())
    counts = statistics.counts[alive]
    means = statistics.sums[alive] / counts[:, None]
    if gmm.is_full:
        scatter = statistics.squares[alive] / counts[:, None, None]
        covariances = _floor_full(scatter - means[:, :, None] * means[:, None, :], floor)
    else:
        covariances = np.maximum(statistics.squares[alive] / counts[:, None] - means**2, floor)
    updated = Gmm(counts / counts.sum(), means, covariances)
    while missing := len(alive) - len(updated.weights):
        updated = _split(updated, _widest(updated, missing))
    places = np.argsort(np.argsort(~alive, kind="stable"))  # survivors keep their numbers
    return Gmm(updated.weights[places], updated.means[places], updated.covariances[places])


def variance_floor(frames: Floats) -> Floats:
    """The least variance (D,) that a component may have: a share of all the frames' own."""
    return np.maximum(_FLOOR_SHARE * frames.var(axis=0, dtype=np.float64), 1e-10)


def mixture_floor(gmm: Gmm) -> Floats:
    """`variance_floor` of the frames that a mixture describes, when they are not at hand."""
    variances = gmm.weights @ (gmm.variances + (gmm.means - gmm.centre) ** 2)
    return _FLOOR_SHARE * variances


def _fit_aligned(frames: Floats, floor: Floats, options: EmOptions) -> Gmm:
    """A mixture of some columns, and the moments of all columns under its posteriors."""
    columns = np.unique(np.mod(options.aligned_by, frames.shape[1]))
    marginal = fit_gmm(frames[:, columns], replace(options, aligned_by=()))
    means, variances = np.ones((2, options.components, frames.shape[1]))
    means[:, columns], variances[:, columns] = marginal.means, marginal.variances
    gmm = Gmm(marginal.weights, means, variances, tuple(columns.tolist()))
    return converge(
        gmm, lambda current: current.statistics(frames), floor, EmOptions(max_iterations=1)
    )


def _floor_full(covariances: Floats, floor: Floats) -> Floats:
    """Raise each covariance to at least diag(floor) in every direction."""
    scale = np.sqrt(np.outer(floor, floor))
    values, vectors = np.linalg.eigh(covariances / scale)
    return (vectors * np.maximum(values, 1)[:, None, :]) @ vectors.transpose(0, 2, 1) * scale


def _widest(gmm: Gmm, most: int) -> Ints:
    """The components worth splitting: those that hold much of the remaining distortion."""
    distortions = gmm.weights * gmm.variances.sum(axis=1)
    worthy = max(int((distortions > 0.7 * distortions.max()).sum()), len(distortions) // 4)
    return np.argsort(-distortions, kind="stable")[: min(worthy, most)]


def _split(gmm: Gmm, chosen: Ints) -> Gmm:
    """Part each chosen component in two, along its widest dimension."""
    variances = gmm.variances[chosen]
    # Normalised features tie in variance; prefer the earlier dimension to rounding noise.
    axes = (variances * np.linspace(1, 0.9, variances.shape[1])).argmax(axis=1)
    shifts = 0.8 * np.sqrt(variances) * np.eye(variances.shape[1])[axes]
    weights, means = gmm.weights.copy(), gmm.means.copy()
    weights[chosen] /= 2
    means[chosen] -= shifts
    return Gmm(
        np.concatenate([weights, weights[chosen]]),
        np.concatenate([means, means[chosen] + 2 * shifts]),
        np.concatenate([gmm.covariances, gmm.covariances[chosen]]),
    )
