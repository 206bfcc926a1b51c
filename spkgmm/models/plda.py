"""Two-covariance probabilistic LDA (Ioffe, 2006), scored as a dot product."""

from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.models.projections import class_means, covariance, whitening, within_class


@dataclass(frozen=True)
class Plda:
    mean: Floats  # (D,)
    transform: Floats  # (D, D): makes the within-class covariance I, and the between diagonal
    between: Floats  # (D,)

    def model(self, average: Floats, count: int) -> Floats:
        """For a class seen in `count` vectors: times `probes`, the log-likelihood ratio."""
        uncertainty = self.between / (count * self.between + 1)
        mean = count * uncertainty * ((average - self.mean) @ self.transform)
        same, other = 1 + uncertainty, 1 + self.between
        constant = -0.5 * (mean**2 / same + np.log(same / other)).sum()
        return np.concatenate([[constant], mean / same, 0.5 / other - 0.5 / same])

    def probes(self, vectors: Floats) -> Floats:
        projected = (vectors - self.mean) @ self.transform
        return np.hstack([np.ones((len(vectors), 1)), projected, projected**2])


def fit_plda(vectors: Floats, classes: Ints, shrinkage: float, iterations: int = 10) -> Plda:
    """Fit by EM, then pull both covariances towards a sphere by `shrinkage`."""
    mean = vectors.mean(axis=0)
    counts = np.bincount(classes)[:, None]
    averages = class_means(vectors, classes) - mean
    scatter = covariance(within_class(vectors, classes))
    within = between = covariance(vectors - mean) / 2
    for _ in range(iterations):
        transform, spread = _diagonalise(within, between)
        back = np.linalg.inv(transform)
        uncertainty = spread / (counts * spread + 1)
        centres = (counts * uncertainty * (averages @ transform)) @ back
        misses = (averages - centres) * np.sqrt(counts)
        between = covariance(centres) + (back.T * uncertainty.mean(axis=0)) @ back
        doubt = (back.T * (counts * uncertainty).sum(axis=0)) @ back
        within = scatter + (misses.T @ misses + doubt) / len(vectors)
    within, between = (
        (1 - shrinkage) * each + shrinkage * each.diagonal().mean() * np.eye(len(each))
        for each in (within, between)
    )
    return Plda(mean, *_diagonalise(within, between))


def _diagonalise(within: Floats, between: Floats) -> tuple[Floats, Floats]:
    whiten = whitening(within)
    spread, axes = np.linalg.eigh(whiten.T @ between @ whiten)
    return whiten @ axes, np.maximum(spread, 0)
