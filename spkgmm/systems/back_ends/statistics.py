"""What `isv` and `ivector` share: an utterance is summarised by its statistics under a UBM."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.models.em import EmOptions
from spkgmm.models.gmm import Gmm
from spkgmm.systems.back_ends import base
from spkgmm.systems.back_ends.vectors import dot_products


@dataclass(frozen=True)
class StatisticsBackEnd(base.BackEnd):
    scores_vectors: ClassVar[bool] = True
    ubm: Gmm

    def summarise(self, frames: Floats) -> Floats:
        return _summarise(self.ubm, frames)

    def score(self, models: Arrays, probes: Arrays) -> Floats:
        return dot_products(models, probes)

    def mixture(self, model: Arrays | None) -> Gmm:
        return self.ubm if model is None else super().mixture(model)


@dataclass(frozen=True)
class StatisticsSettings(base.Settings):
    em: EmOptions = field(default_factory=EmOptions)

    @property
    def ubm_options(self) -> EmOptions:
        return self.em

    def summarise(self, ubm: Gmm | None, frames: Floats) -> Floats:
        assert ubm is not None
        return _summarise(ubm, frames)


def counts_and_deviations(summaries: base.Summaries) -> tuple[Floats, Floats]:
    """Counts (U, C), and deviations (U, C, D) in units of each component's own spread."""
    stacked = np.asarray(summaries)
    return stacked[..., 0], stacked[..., 1:]


def _summarise(ubm: Gmm, frames: Floats) -> Floats:
    counts, deviations = ubm.deviations(frames)
    whitened = deviations / np.sqrt(ubm.variances)
    return np.concatenate([counts[:, None], whitened], axis=1, dtype=np.float32)
