"""What `supervector` and `ivector` share: each turns statistics under a UBM into a vector."""

from dataclasses import dataclass, field

from spkgmm.arrays import Arrays
from spkgmm.models.em import EmOptions
from spkgmm.models.gmm import Gmm
from spkgmm.systems.back_ends import base


@dataclass(frozen=True)
class UbmVectors(base.VectorBackEnd):
    ubm: Gmm

    def mixture(self, model: Arrays | None) -> Gmm:
        return self.ubm if model is None else super().mixture(model)


@dataclass(frozen=True)
class UbmVectorSettings(base.Settings):
    em: EmOptions = field(default_factory=EmOptions)

    @property
    def ubm_options(self) -> EmOptions:
        return self.em
