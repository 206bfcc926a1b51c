"""Supervectors compensated for within-speaker variability: language, session and channel."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.models.compensation import Compensation, fit_compensation
from spkgmm.models.gmm import Gmm
from spkgmm.systems.back_ends import base
from spkgmm.systems.back_ends.ubm_vectors import UbmVectors, UbmVectorSettings
from spkgmm.systems.labels import Labels, classes


@dataclass(frozen=True)
class Supervectors:
    relevance: float = 3.0
    posterior_scale: float = 0.5  # soft posteriors depend less on which sounds were said

    def __post_init__(self) -> None:
        if not (self.relevance > 0 and 0 < self.posterior_scale <= 1):
            raise SpkgmmError("give a relevance above 0, and a posterior_scale above 0 and up to 1")

    def of(self, ubm: Gmm, frames: Floats) -> Floats:
        """The MAP shifts (C, D) of the means, compressed so that no component dominates."""
        counts, deviations = ubm.deviations(frames, self.posterior_scale)
        shifts = ubm.adapted_means(counts, deviations, self.relevance) - ubm.means
        shifts *= np.sqrt(ubm.weights[:, None] / ubm.variances)
        lengths = np.linalg.norm(shifts, axis=1, keepdims=True)
        return (shifts / np.sqrt(lengths + 1e-3)).astype(np.float32)


@dataclass(frozen=True)
class Supervector(UbmVectors):
    kind: ClassVar[str] = "supervector"
    is_symmetric: ClassVar[bool] = True
    supervectors: Supervectors
    compensation: Compensation

    def statistics(self, frames: Floats) -> Floats:
        return self.supervectors.of(self.ubm, frames)

    def embed(self, statistics: base.Statistics) -> Floats:
        return self.compensation.apply(np.asarray(statistics))

    def sums(self, statistics: base.Statistics) -> Floats:
        return base.count_and_sum(np.reshape(statistics, (len(statistics), -1)))

    def model(self, sums: Floats) -> Arrays:
        average = (sums[1:] / sums[0]).reshape(self.ubm.means.shape)
        return {"vectors": self.embed([average])[0]}


@dataclass(frozen=True)
class SupervectorSettings(UbmVectorSettings):
    kind: ClassVar[str] = "supervector"
    supervectors: Supervectors = field(default_factory=Supervectors)
    rank: int = 150
    language_weight: float = 1.5
    floor: float = 6.0

    def __post_init__(self) -> None:
        if self.rank < 0 or not (0 <= self.language_weight <= 100 and self.floor > 0):
            raise SpkgmmError(
                "give a rank of 0 or more, a language_weight from 0 to 100, and a floor above 0"
            )

    def statistics(self, ubm: Gmm | None, frames: Floats) -> Floats:
        assert ubm is not None
        return self.supervectors.of(ubm, frames)

    def fit(self, ubm: Gmm | None, statistics: base.Statistics, labels: Labels) -> Supervector:
        assert ubm is not None
        compensation = fit_compensation(
            np.asarray(statistics),
            labels.voices,
            classes(labels.voices, labels.languages),
            rank=self.rank,
            language_weight=self.language_weight,
            floor=self.floor,
        )
        return Supervector(ubm, self.supervectors, compensation)
