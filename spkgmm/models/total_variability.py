"""The total variability model behind i-vectors (Dehak et al., 2011).

Statistics are `counts` (U, C) and `deviations` (U, C, D), the latter already divided by the
components' standard deviations.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.models.projections import principal_axes

MAX_RANK = 2000
_BLOCK = 256
_START_RELEVANCE = 4.0


@dataclass(frozen=True)
class TotalVariability:
    loadings: Floats  # (C, D, R)

    def ivectors(self, counts: Floats, deviations: Floats) -> Floats:
        """The posterior means (U, R) of the latent factors."""
        return np.concatenate(
            [
                np.linalg.solve(precisions, projections[..., None])[..., 0]
                for _, precisions, projections in self._posteriors(counts, deviations)
            ]
        )

    def improved(self, counts: Floats, deviations: Floats) -> "TotalVariability":
        """One EM iteration, with the minimum-divergence step that speeds up convergence."""
        loadings, spread = self.maximised(counts, deviations, deviations)
        return TotalVariability((loadings @ np.linalg.cholesky(spread)).astype(np.float32))

    def maximised(
        self, counts: Floats, deviations: Floats, targets: Floats
    ) -> tuple[Floats, Floats]:
        """The loadings by which the factors best explain `targets`, and their moments (R, R)."""
        components, dim, rank = self.loadings.shape
        by_component = np.zeros((components, rank * rank))
        cross, overall = np.zeros((components * dim, rank)), np.zeros((rank, rank))
        for rows, precisions, projections in self._posteriors(counts, deviations):
            moments = np.linalg.inv(precisions)
            means = moments @ projections[..., None]
            moments += means * means.transpose(0, 2, 1)
            by_component += counts[rows].T @ moments.reshape(len(moments), -1)
            cross += targets[rows].reshape(len(moments), -1).T @ means[..., 0]
            overall += moments.sum(axis=0)
        left = by_component.reshape(components, rank, rank) + 1e-3 * np.eye(rank)
        right = cross.reshape(components, dim, rank).transpose(0, 2, 1)
        return np.linalg.solve(left, right).transpose(0, 2, 1), overall / len(counts)

    def _posteriors(
        self, counts: Floats, deviations: Floats
    ) -> Iterator[tuple[slice, Floats, Floats]]:
        rank = self.loadings.shape[2]
        for start in range(0, len(counts), _BLOCK):
            rows = slice(start, start + _BLOCK)
            precisions = (counts[rows] @ self._products).reshape(-1, rank, rank)
            precisions += np.eye(rank, dtype=np.float32)
            stacked = deviations[rows].reshape(len(precisions), -1)
            yield rows, precisions, stacked @ self.loadings.reshape(-1, rank)

    @cached_property
    def _products(self) -> Floats:
        return (self.loadings.transpose(0, 2, 1) @ self.loadings).reshape(len(self.loadings), -1)


def fit_total_variability(
    counts: Floats, deviations: Floats, rank: int, iterations: int
) -> TotalVariability:
    """Start from the principal axes of MAP supervectors, so that a few EM iterations suffice."""
    scale = np.sqrt(counts.mean(axis=0) + 1e-3)[:, None]
    supervectors = deviations * (scale / (counts[..., None] + _START_RELEVANCE))
    axes, variances = principal_axes(supervectors.reshape(len(counts), -1), rank)
    loadings = (axes.T * np.sqrt(variances)).reshape(*deviations.shape[1:], -1) / scale[..., None]
    model = TotalVariability(loadings.astype(np.float32))
    for _ in range(iterations):
        model = model.improved(counts, deviations)
    return model
