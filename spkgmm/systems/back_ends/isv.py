"""Supervectors compensated for within-speaker variability: language, session and channel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.models.compensation import Compensation, fit_compensation
from spkgmm.models.gmm import Gmm
from spkgmm.systems.back_ends import base, statistics
from spkgmm.systems.labels import Labels, classes


@dataclass(frozen=True)
class Supervectors:
    relevance: float = 3.0
    sharpness: float = 0.5  # of the posteriors; soft ones depend less on which sounds were said

    def __post_init__(self) -> None:
        if not (self.relevance > 0 and 0 < self.sharpness <= 1):
            raise SpkgmmError("give a relevance above 0, and a sharpness above 0 and up to 1")

    def of(self, ubm: Gmm, frames: Floats) -> Floats:
        """The MAP shifts (C, D) of the means, compressed so that no component dominates."""
        counts, deviations = ubm.deviations(frames, self.sharpness)
        shifts = ubm.adapted_means(counts, deviations, self.relevance) - ubm.means
        shifts *= np.sqrt(ubm.weights[:, None] / ubm.variances)
        lengths = np.linalg.norm(shifts, axis=1, keepdims=True)
        return (shifts / np.sqrt(lengths + 1e-3)).astype(np.float32)


@dataclass(frozen=True)
class Isv(statistics.StatisticsBackEnd):
    kind: ClassVar[str] = "isv"
    is_symmetric: ClassVar[bool] = True
    supervectors: Supervectors
    compensation: Compensation

    def summarise(self, frames: Floats) -> Floats:
        return self.supervectors.of(self.ubm, frames)

    def enroll(self, summaries: base.Summaries, languages: Sequence[str] | None) -> Arrays:
        return {"vectors": self.compensation.apply(np.mean(summaries, axis=0)[None])[0]}

    def probes(self, summaries: base.Summaries) -> Arrays:
        return {"vectors": self.compensation.apply(np.asarray(summaries))}


@dataclass(frozen=True)
class IsvSettings(statistics.StatisticsSettings):
    kind: ClassVar[str] = "isv"
    supervectors: Supervectors = field(default_factory=Supervectors)
    rank: int = 150
    language_weight: float = 1.5

    def __post_init__(self) -> None:
        if self.rank < 0 or not 0 <= self.language_weight <= 100:
            raise SpkgmmError("give a rank of 0 or more, and a language_weight from 0 to 100")

    def summarise(self, ubm: Gmm | None, frames: Floats) -> Floats:
        assert ubm is not None
        return self.supervectors.of(ubm, frames)

    def fit(self, ubm: Gmm | None, summaries: base.Summaries, labels: Labels) -> Isv:
        assert ubm is not None
        compensation = fit_compensation(
            np.asarray(summaries),
            labels.voices,
            classes(labels.voices, labels.languages),
            rank=self.rank,
            language_weight=self.language_weight,
        )
        return Isv(ubm, self.supervectors, compensation)
