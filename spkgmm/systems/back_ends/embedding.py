"""Embeddings from another tool, such as x-vectors, scored as i-vectors are."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.models.gmm import Gmm
from spkgmm.systems.back_ends import base
from spkgmm.systems.back_ends.vectors import VectorScorer, VectorScoring, dot_products
from spkgmm.systems.labels import Labels


@dataclass(frozen=True)
class Embedding(base.BackEnd):
    kind: ClassVar[str] = "embedding"
    scores_vectors: ClassVar[bool] = True
    scorer: VectorScorer

    def enroll(self, summaries: base.Summaries, languages: Sequence[str] | None) -> Arrays:
        return self.scorer.enroll(_vectors(summaries))

    def probes(self, summaries: base.Summaries) -> Arrays:
        return self.scorer.probes(_vectors(summaries))

    def score(self, models: Arrays, probes: Arrays) -> Floats:
        return dot_products(models, probes)


@dataclass(frozen=True)
class EmbeddingSettings(base.Settings):
    kind: ClassVar[str] = "embedding"
    scoring: VectorScoring = field(default_factory=VectorScoring)

    def fit(self, ubm: Gmm | None, summaries: base.Summaries, labels: Labels) -> Embedding:
        return Embedding(self.scoring.fit(_vectors(summaries), labels.voices))


def _vectors(summaries: base.Summaries) -> Floats:
    """An embedding arrives as an utterance of one frame."""
    return np.stack([frames.mean(axis=0) for frames in summaries])
