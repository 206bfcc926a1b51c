"""Gaussian mixtures with diagonal or full covariances, and their sufficient statistics."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.models import kernel


@dataclass(frozen=True)
class Statistics:
    """Sums over frames under each component's posterior. Those of different frames add."""

    counts: Floats  # (C,)
    sums: Floats  # (C, D)
    squares: Floats  # (C, D), or (C, D, D) for full covariance
    log_likelihood: float

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.counts + other.counts,
            self.sums + other.sums,
            self.squares + other.squares,
            self.log_likelihood + other.log_likelihood,
        )


@dataclass(frozen=True)
class Gmm:
    weights: Floats  # (C,)
    means: Floats  # (C, D)
    covariances: Floats  # (C, D), or (C, D, D) for full covariance
    aligned_by: tuple[int, ...] = ()  # if given, densities are the marginals of these columns

    @property
    def is_full(self) -> bool:
        return self.covariances.ndim == 3

    @property
    def variances(self) -> Floats:
        return self.covariances.diagonal(0, 1, 2) if self.is_full else self.covariances

    def log_likelihoods(self, frames: Floats) -> Floats:
        """The log density (T,) of each of the frames (T, D)."""
        result = np.empty(len(frames))
        for rows, values in kernel.log_likelihoods(frames, self.centre, self._coefficients[None]):
            result[rows] = values[0]
        return result

    def statistics(self, frames: Floats, weights: Floats | None = None) -> Statistics:
        """The E step over frames (T, D), each counted `weights` (T,) times."""
        dim, centre = self.means.shape[1], self.centre.astype(np.float64)
        moments, log_likelihood = kernel.accumulate(
            frames, self.centre, self._coefficients, weights=weights
        )
        counts, sums, squares = moments[:, 0], moments[:, 1 : 1 + dim], moments[:, 1 + dim :]
        uncentred = sums + counts[:, None] * centre
        if self.is_full:
            squares = _unpack(squares, dim)
            squares += sums[:, :, None] * centre + centre[:, None] * uncentred[:, None, :]
        else:
            squares = squares + (sums + uncentred) * centre
        return Statistics(counts, uncentred, squares, log_likelihood)

    def deviations(self, frames: Floats, posterior_scale: float = 1.0) -> tuple[Floats, Floats]:
        """Each component's count (C,), and its frames' summed distance from its mean (C, D).

        A `posterior_scale` below 1 scales the log densities, which shares frames among components.
        """
        coefficients = self._coefficients * np.float32(posterior_scale)
        moments, _ = kernel.accumulate(
            frames, self.centre, coefficients, moments=1 + frames.shape[1]
        )
        return moments[:, 0], moments[:, 1:] - moments[:, :1] * (self.means - self.centre)

    def adapted_means(self, counts: Floats, deviations: Floats, relevance: float) -> Floats:
        """MAP means (Reynolds, Quatieri and Dunn, 2000) from the result of `deviations`."""
        return self.means + deviations / (counts + relevance)[:, None]

    def sample(self, count: int, rng: "np.random.Generator") -> Floats:
        chosen = rng.choice(len(self.weights), count, p=self.weights / self.weights.sum())
        noise = rng.standard_normal((count, self.means.shape[1]))
        if not self.is_full:
            return self.means[chosen] + noise * np.sqrt(self.covariances[chosen])
        for component, factor in enumerate(np.linalg.cholesky(self.covariances)):
            noise[chosen == component] @= factor.T
        return self.means[chosen] + noise

    @cached_property
    def centre(self) -> Floats:
        return (self.weights @ self.means).astype(np.float32)

    def coefficients(self, centre: Floats) -> Floats:
        """Each weighted log density as coefficients (C, K) of the kernel's monomials."""
        means = self.means - centre.astype(np.float64)
        dim = means.shape[1]
        if self.aligned_by:
            columns = np.array(self.aligned_by)
            marginal = Gmm(self.weights, self.means[:, columns], self.variances[:, columns])
            widened = np.zeros((len(means), 1 + 2 * dim), np.float32)
            places = np.r_[0, 1 + columns, 1 + dim + columns]
            widened[:, places] = marginal.coefficients(centre[columns])
            return widened
        if self.is_full:
            precisions = np.linalg.inv(self.covariances.astype(np.float64))
            log_volumes = -np.linalg.slogdet(precisions)[1]
            linear = np.einsum("cij,cj->ci", precisions, means)
            rows, columns = np.triu_indices(dim)
            quadratic: Floats = precisions[:, rows, columns] * np.where(rows == columns, -0.5, -1.0)
        else:
            log_volumes = np.log(self.covariances).sum(axis=1, dtype=np.float64)
            linear, quadratic = means / self.covariances, -0.5 / self.covariances
        constant = np.log(np.maximum(self.weights, 1e-30)) - 0.5 * (
            dim * np.log(2 * np.pi) + log_volumes + (linear * means).sum(axis=1)
        )
        return np.ascontiguousarray(np.column_stack([constant, linear, quadratic]), np.float32)

    @cached_property
    def _coefficients(self) -> Floats:
        return self.coefficients(self.centre)


def mean_log_likelihoods(mixtures: Sequence[Gmm], utterances: Sequence[Floats]) -> Floats:
    """The mean frame log likelihood (M, U) of each utterance under mixtures of one shape."""
    first = mixtures[0]
    centre = np.mean([mixture.centre for mixture in mixtures], axis=0)
    coefficients = np.stack([mixture.coefficients(centre) for mixture in mixtures])
    shared = None
    if all(mixture.covariances is first.covariances for mixture in mixtures):
        coefficients, quadratic = np.split(coefficients, [1 + len(centre)], axis=2)
        coefficients, shared = coefficients.copy(), quadratic[0].copy()
    frames = np.concatenate(utterances)
    blocks = kernel.log_likelihoods(frames, centre, coefficients, shared)
    return _average_by_utterance(blocks, len(mixtures), [len(each) for each in utterances])


def _average_by_utterance(
    blocks: Iterable[tuple[slice, Floats]], mixtures: int, lengths: Sequence[int]
) -> Floats:
    owners = np.repeat(np.arange(len(lengths)), lengths)
    totals = np.zeros((mixtures, len(lengths)))
    for rows, values in blocks:
        present, starts = np.unique(owners[rows], return_index=True)
        totals[:, present] += np.add.reduceat(values, starts, axis=1, dtype=np.float64)
    return totals / lengths


def _unpack(triangles: Floats, dim: int) -> Floats:
    rows, columns = np.triu_indices(dim)
    matrices = np.empty((len(triangles), dim, dim))
    matrices[:, rows, columns] = matrices[:, columns, rows] = triangles
    return matrices
