"""I-vectors: each utterance as a point in a total variability space."""

from dataclasses import dataclass, field
from typing import ClassVar

from spkgmm.arrays import Arrays, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.models.gmm import Gmm
from spkgmm.models.total_variability import MAX_RANK, TotalVariability, fit_total_variability
from spkgmm.systems.back_ends import base
from spkgmm.systems.back_ends.ubm_vectors import UbmVectors, UbmVectorSettings, split_statistics
from spkgmm.systems.back_ends.vectors import VectorScorer, VectorScoring
from spkgmm.systems.labels import Labels


@dataclass(frozen=True)
class Ivector(UbmVectors):
    kind: ClassVar[str] = "ivector"
    extractor: TotalVariability
    scorer: VectorScorer

    def ivectors(self, statistics: base.Statistics) -> Floats:
        return self.extractor.ivectors(*split_statistics(statistics))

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
        if not 1 <= self.dim <= MAX_RANK:
            raise SpkgmmError(f"dim is {self.dim}; give 1 to {MAX_RANK}")

    def fit(self, ubm: Gmm | None, statistics: base.Statistics, labels: Labels) -> Ivector:
        assert ubm is not None
        counts, deviations = split_statistics(statistics)
        extractor = fit_total_variability(counts, deviations, self.dim, self.iterations)
        scorer = self.scoring.fit(extractor.ivectors(counts, deviations), labels.voices)
        return Ivector(ubm, extractor, scorer)
