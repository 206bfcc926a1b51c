"""Supervectors with the within-speaker subspace (language, session, channel) taken out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.models.gmm import Gmm
from spkgmm.models.projections import principal_axes, unit_length, within_class
from spkgmm.systems.back_ends import base, statistics
from spkgmm.systems.labels import Labels


@dataclass(frozen=True)
class Isv(statistics.StatisticsBackEnd):
    kind: ClassVar[str] = "isv"
    relevance: float
    mean: Floats  # (C * D,)
    nuisance: Floats  # (R, C * D)

    def enroll(self, summaries: base.Summaries, languages: Sequence[str] | None) -> Arrays:
        return {"vectors": unit_length(self.probes(summaries)["vectors"].mean(axis=0))}

    def probes(self, summaries: base.Summaries) -> Arrays:
        vectors = _supervectors(self.ubm, summaries, self.relevance) - self.mean
        return {"vectors": unit_length(vectors - (vectors @ self.nuisance.T) @ self.nuisance)}


@dataclass(frozen=True)
class IsvSettings(statistics.StatisticsSettings):
    kind: ClassVar[str] = "isv"
    relevance: float = 4.0
    rank: int = 100

    def __post_init__(self) -> None:
        if not self.relevance > 0 or self.rank < 0:
            raise SpkgmmError("give a relevance above 0 and a rank of 0 or more")

    def fit(self, ubm: Gmm | None, summaries: base.Summaries, labels: Labels) -> Isv:
        assert ubm is not None
        vectors = _supervectors(ubm, summaries, self.relevance)
        axes, _ = principal_axes(within_class(vectors, labels.voices), self.rank)
        return Isv(ubm, self.relevance, vectors.mean(axis=0), axes)


def _supervectors(ubm: Gmm, summaries: base.Summaries, relevance: float) -> Floats:
    counts, deviations = statistics.counts_and_deviations(summaries)
    scales = np.sqrt(ubm.weights).astype(np.float32) / (counts + relevance)
    return (deviations * scales[..., None]).reshape(len(counts), -1)
