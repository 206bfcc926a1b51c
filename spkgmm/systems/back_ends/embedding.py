"""A network's embeddings or another tool's, such as x-vectors, scored as i-vectors are."""

from dataclasses import dataclass, field
from typing import ClassVar

from spkgmm.arrays import Arrays, Floats
from spkgmm.models.gmm import Gmm
from spkgmm.models.projections import class_means, within_class
from spkgmm.systems.back_ends import base
from spkgmm.systems.back_ends.cosine import Cosine
from spkgmm.systems.back_ends.vectors import VectorScorer, VectorScoring
from spkgmm.systems.labels import Labels, classes


@dataclass(frozen=True)
class Embedding(base.VectorBackEnd):
    kind: ClassVar[str] = "embedding"
    scorer: VectorScorer

    def embed(self, statistics: base.Statistics) -> Floats:
        return Cosine().embed(statistics)

    def sums(self, statistics: base.Statistics) -> Floats:
        return self.scorer.sums(self.embed(statistics))

    def model(self, sums: Floats) -> Arrays:
        return self.scorer.model(sums)

    def probes(self, statistics: base.Statistics) -> Arrays:
        return self.scorer.probes(self.embed(statistics))


@dataclass(frozen=True)
class EmbeddingSettings(base.Settings):
    kind: ClassVar[str] = "embedding"
    scoring: VectorScoring = field(default_factory=VectorScoring)
    language_weight: float = 0.0

    def fit(self, ubm: Gmm | None, statistics: base.Statistics, labels: Labels) -> Embedding:
        vectors, cells = Cosine().embed(statistics), classes(labels.voices, labels.languages)
        shifts = class_means(within_class(vectors, labels.voices), cells)[cells]
        return Embedding(self.scoring.fit(vectors + self.language_weight * shifts, labels.voices))
