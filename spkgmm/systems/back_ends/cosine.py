"""Embeddings compared as they are, with nothing to train."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.models.gmm import Gmm
from spkgmm.models.projections import unit_length
from spkgmm.systems.back_ends import base
from spkgmm.systems.labels import Labels


@dataclass(frozen=True)
class Cosine(base.VectorBackEnd):
    kind: ClassVar[str] = "cosine"
    is_symmetric: ClassVar[bool] = True

    def embed(self, statistics: base.Statistics) -> Floats:
        """An embedding arrives as an utterance of one frame."""
        return unit_length(np.stack([frames.mean(axis=0) for frames in statistics]))

    def sums(self, statistics: base.Statistics) -> Floats:
        return self.embed(statistics).sum(axis=0)

    def model(self, sums: Floats) -> Arrays:
        return {"vectors": unit_length(sums)}


@dataclass(frozen=True)
class CosineSettings(base.Settings):
    kind: ClassVar[str] = "cosine"
    needs_statistics: ClassVar[bool] = False

    def fit(self, ubm: Gmm | None, statistics: base.Statistics, labels: Labels) -> Cosine:
        return Cosine()
