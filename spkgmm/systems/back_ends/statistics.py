"""What `isv` and `ivector` share: each turns statistics under a UBM into a vector."""

from dataclasses import dataclass, field
from typing import ClassVar

from spkgmm.arrays import Arrays, Floats
from spkgmm.models.em import EmOptions
from spkgmm.models.gmm import Gmm
from spkgmm.systems.back_ends import base
from spkgmm.systems.back_ends.vectors import dot_products


@dataclass(frozen=True)
class StatisticsBackEnd(base.BackEnd):
    scores_vectors: ClassVar[bool] = True
    ubm: Gmm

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
