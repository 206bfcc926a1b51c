"""Scoring for short vectors, whether our i-vectors or a user's embeddings."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from spkgmm.arrays import Arrays, Floats, Ints
from spkgmm.errors import SpkgmmError
from spkgmm.models import projections
from spkgmm.models.plda import Plda, fit_plda
from spkgmm.models.projections import unit_length
from spkgmm.systems.back_ends.base import count_and_sum


@dataclass(frozen=True)
class VectorScorer:
    mean: Floats  # (D,)
    projection: Floats  # (D, P)
    plda: Plda | None  # None for cosine scoring

    def sums(self, vectors: Floats) -> Floats:
        return count_and_sum(self.project(vectors))

    def model(self, sums: Floats) -> Arrays:
        count, average = round(sums[0]), sums[1:] / sums[0]
        vector = self.plda.model(average, count) if self.plda else unit_length(average)
        return {"vectors": vector}

    def probes(self, vectors: Floats) -> Arrays:
        projected = self.project(vectors)
        return {"vectors": self.plda.probes(projected) if self.plda else projected}

    def project(self, vectors: Floats) -> Floats:
        return unit_length((unit_length(vectors) - self.mean) @ self.projection)


@dataclass(frozen=True)
class VectorScoring:
    nuisance_rank: int = 0
    projection: Literal["none", "wccn", "lda"] = "wccn"
    lda_dim: int = 150
    shrinkage: float = 0.1
    scorer: Literal["cosine", "plda"] = "cosine"

    def __post_init__(self) -> None:
        if self.nuisance_rank < 0 or self.lda_dim < 1 or not 0 <= self.shrinkage <= 1:
            raise SpkgmmError(
                "give a nuisance_rank of 0 or more, an lda_dim of 1 or more, "
                "and a shrinkage from 0 to 1"
            )

    def fit(self, vectors: Floats, voices: Ints) -> VectorScorer:
        units = unit_length(vectors.astype(np.float64))
        mean = units.mean(axis=0)
        rank = min(self.nuisance_rank, len(mean) - 1)
        projection = projections.nuisance_projection(units, voices, rank)
        cleaned = (units - mean) @ projection
        if self.projection == "wccn":
            projection = projection @ projections.wccn(cleaned, voices, self.shrinkage)
        elif self.projection == "lda":
            projection = projection @ projections.lda(cleaned, voices, self.lda_dim, self.shrinkage)
        cosine = VectorScorer(mean, projection, None)
        if self.scorer == "cosine":
            return cosine
        plda = fit_plda(cosine.project(units), voices, self.shrinkage)
        return VectorScorer(mean, projection, plda)
