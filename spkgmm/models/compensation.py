"""Within-speaker compensation of supervectors: shrink whatever varies inside one voice.

Each component's block is whitened on its own. The directions that still vary most across all
components, the within-speaker subspace, are then shrunk in proportion. Removing them outright,
as nuisance attribute projection does, would also remove what they say about the speaker.
"""

from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.models.projections import class_means, principal_axes, unit_length, within_class

_OWN_COVARIANCE = 0.9  # the rest of a block's covariance is the average over components
_SPHERE_SHARE = 0.02


@dataclass(frozen=True)
class Compensation:
    mean: Floats  # (C, D)
    blocks: Floats  # (C, D, D)
    axes: Floats  # (R, C * D)
    shrinkage: Floats  # (R,), from 0 to 1

    def apply(self, supervectors: Floats) -> Floats:
        """From (U, C, D) to vectors (U, C * D) of unit length."""
        vectors = _by_block(supervectors - self.mean, self.blocks)
        vectors -= (vectors @ self.axes.T * self.shrinkage) @ self.axes
        return unit_length(vectors)


def fit_compensation(
    supervectors: Floats,
    voices: Ints,
    cells: Ints,
    *,
    rank: int,
    language_weight: float,
    floor: float,
) -> Compensation:
    """`cells` number each voice's languages. Shifts between them get `language_weight` extra.

    Directions that vary less than `floor` times the average are barely shrunk.
    """
    within = within_class(supervectors, voices)
    blocks = _whitening_blocks(within)
    within += (language_weight * class_means(within, cells))[cells]
    within = _by_block(within, blocks)
    axes, variances = principal_axes(within, rank)
    average = np.einsum("ud,ud->", within, within, dtype=np.float64) / within.size + 1e-12
    shrinkage = 1 - (1 + variances / (floor * average)) ** -0.5
    mean = class_means(supervectors, voices).mean(axis=0)
    return Compensation(mean, blocks, axes, shrinkage.astype(np.float32))


def _whitening_blocks(within: Floats) -> Floats:
    dim = within.shape[2]
    scatter = within.transpose(1, 2, 0) @ within.transpose(1, 0, 2)
    scatter = scatter / (np.trace(scatter, axis1=1, axis2=2)[:, None, None] + 1e-12)
    scatter = _OWN_COVARIANCE * scatter + (1 - _OWN_COVARIANCE) * scatter.mean(axis=0)
    variances, axes = np.linalg.eigh(scatter + _SPHERE_SHARE / dim * np.eye(dim))
    return (axes / np.sqrt(variances)[:, None]).astype(np.float32)


def _by_block(supervectors: Floats, blocks: Floats) -> Floats:
    result = np.empty_like(supervectors)
    np.matmul(supervectors.transpose(1, 0, 2), blocks, out=result.transpose(1, 0, 2))
    return result.reshape(len(result), -1)
