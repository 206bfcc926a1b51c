"""I-vectors: each utterance as a point in a total variability space."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.models.gmm import Gmm
from spkgmm.models.total_variability import TotalVariability, fit_total_variability
from spkgmm.systems.back_ends import base
from spkgmm.systems.back_ends.ubm_vectors import UbmVectors, UbmVectorSettings
from spkgmm.systems.back_ends.vectors import VectorScorer, VectorScoring
from spkgmm.systems.labels import Labels

MAX_DIM = 2000


@dataclass(frozen=True)
class Ivector(UbmVectors):
    kind: ClassVar[str] = "ivector"
    extractor: TotalVariability
    scorer: VectorScorer

    def statistics(self, frames: Floats) -> Floats:
        return _statistics(self.ubm, frames)

    def ivectors(self, statistics: base.Statistics) -> Floats:
        return self.extractor.ivectors(*_counts_and_deviations(statistics))

    def embed(self, statistics: base.Statistics) -> Floats:
        return self.scorer.project(self.ivectors(statistics))

    def sums(self, statistics: base.Statistics) -> Floats:
        return self.scorer.sums(self.ivectors(statistics))

    def model(self, sums: Floats) -> Arrays:
        return self.scorer.model(sums)

    def probes(self, statistics: base.Statistics) -> Arrays:
        return self.scorer.probes(self.ivectors(statistics))


@dataclass(frozen=True)
class IvectorSettings(UbmVectorSettings):
    kind: ClassVar[str] = "ivector"
    dim: int = 100
    iterations: int = 3
    scoring: VectorScoring = field(default_factory=VectorScoring)

    def __post_init__(self) -> None:
        if not 1 <= self.dim <= MAX_DIM:
            raise SpkgmmError(f"dim is {self.dim}; give 1 to {MAX_DIM}")

    def statistics(self, ubm: Gmm | None, frames: Floats) -> Floats:
        assert ubm is not None
        return _statistics(ubm, frames)

    def fit(self, ubm: Gmm | None, statistics: base.Statistics, labels: Labels) -> Ivector:
        assert ubm is not None
        counts, deviations = _counts_and_deviations(statistics)
        extractor = fit_total_variability(counts, deviations, self.dim, self.iterations)
        scorer = self.scoring.fit(extractor.ivectors(counts, deviations), labels.voices)
        return Ivector(ubm, extractor, scorer)


def _statistics(ubm: Gmm, frames: Floats) -> Floats:
    """(C, 1 + D): each component's count, then its deviations in units of its own spread."""
    counts, deviations = ubm.deviations(frames)
    whitened = deviations / np.sqrt(ubm.variances)
    return np.concatenate([counts[:, None], whitened], axis=1, dtype=np.float32)


def _counts_and_deviations(statistics: base.Statistics) -> tuple[Floats, Floats]:
    stacked = np.asarray(statistics)
    return stacked[..., 0], stacked[..., 1:]
