"""GMM-UBM with inter-session variability modelling, and linear scoring (Glembek et al., 2009)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.models.gmm import Gmm
from spkgmm.models.projections import unit_length
from spkgmm.models.session_variability import compensated, fit_session_variability
from spkgmm.models.total_variability import MAX_RANK, TotalVariability
from spkgmm.systems.back_ends import base
from spkgmm.systems.back_ends.ubm_vectors import UbmVectors, UbmVectorSettings, split_statistics
from spkgmm.systems.labels import Labels


@dataclass(frozen=True)
class Isv(UbmVectors):
    kind: ClassVar[str] = "isv"
    sessions: TotalVariability
    relevance: float

    def embed(self, statistics: base.Statistics) -> Floats:
        offsets = self._offsets(*self._compensated(statistics)) * np.sqrt(self.ubm.weights)[:, None]
        return unit_length(offsets.reshape(len(offsets), -1))

    def sums(self, statistics: base.Statistics) -> Floats:
        return np.column_stack([each.sum(axis=0) for each in self._compensated(statistics)])

    def model(self, sums: Floats) -> Arrays:
        return {"vectors": self._offsets(*split_statistics(sums)).ravel()}

    def probes(self, statistics: base.Statistics) -> Arrays:
        counts, deviations = self._compensated(statistics)
        return {"vectors": deviations.reshape(len(counts), -1) / counts.sum(axis=1, keepdims=True)}

    def _compensated(self, statistics: base.Statistics) -> tuple[Floats, Floats]:
        counts, deviations = split_statistics(statistics)
        return counts, compensated(self.sessions, counts, deviations)

    def _offsets(self, counts: Floats, deviations: Floats) -> Floats:
        return deviations / (counts + self.relevance)[..., None]


@dataclass(frozen=True)
class IsvSettings(UbmVectorSettings):
    kind: ClassVar[str] = "isv"
    rank: int = 50
    relevance: float = 4.0
    iterations: int = 5

    def __post_init__(self) -> None:
        if not (1 <= self.rank <= MAX_RANK and self.relevance > 0):
            raise SpkgmmError(f"give a rank from 1 to {MAX_RANK}, and a relevance above 0")

    def fit(self, ubm: Gmm | None, statistics: base.Statistics, labels: Labels) -> Isv:
        assert ubm is not None
        sessions = fit_session_variability(
            *split_statistics(statistics),
            labels.voices,
            rank=self.rank,
            relevance=self.relevance,
            iterations=self.iterations,
        )
        return Isv(ubm, sessions, self.relevance)
