"""What the back ends share that turn statistics under a UBM into a vector."""

from dataclasses import dataclass, field

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.models.em import EmOptions
from spkgmm.models.gmm import Gmm
from spkgmm.systems.back_ends import base


@dataclass(frozen=True)
class UbmVectors(base.VectorBackEnd):
    ubm: Gmm

    def statistics(self, frames: Floats) -> Floats:
        return _baum_welch_statistics(self.ubm, frames)

    def mixture(self, model: Arrays | None) -> Gmm:
        return self.ubm if model is None else super().mixture(model)


@dataclass(frozen=True)
class UbmVectorSettings(base.Settings):
    em: EmOptions = field(default_factory=EmOptions)

    @property
    def ubm_options(self) -> EmOptions:
        return self.em

    def statistics(self, ubm: Gmm | None, frames: Floats) -> Floats:
        assert ubm is not None
        return _baum_welch_statistics(ubm, frames)


def split_statistics(statistics: base.Statistics) -> tuple[Floats, Floats]:
    """The counts (..., C) and the deviations (..., C, D)."""
    stacked = np.asarray(statistics)
    return stacked[..., 0], stacked[..., 1:]


def _baum_welch_statistics(ubm: Gmm, frames: Floats) -> Floats:
    """(C, 1 + D): each component's count, then its deviations in units of its own spread."""
    counts, deviations = ubm.deviations(frames)
    whitened = deviations / np.sqrt(ubm.variances)
    return np.concatenate([counts[:, None], whitened], axis=1, dtype=np.float32)
