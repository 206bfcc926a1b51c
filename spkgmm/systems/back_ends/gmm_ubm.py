"""Speaker GMMs whose means are MAP-adapted from a universal background model."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.models.em import EmOptions
from spkgmm.models.gmm import Gmm, mean_log_likelihoods
from spkgmm.systems.back_ends import base
from spkgmm.systems.labels import Labels


@dataclass(frozen=True)
class GmmUbm(base.AdditiveBackEnd):
    kind: ClassVar[str] = "gmm-ubm"
    ubm: Gmm
    relevance: float

    def sums(self, statistics: base.Statistics) -> Floats:
        return np.column_stack(self.ubm.deviations(np.concatenate(statistics)))

    def model(self, sums: Floats) -> Arrays:
        return {"means": self.ubm.adapted_means(sums[:, 0], sums[:, 1:], self.relevance)}

    def score(self, models: Arrays, probes: Arrays) -> Floats:
        """The mean frame log-likelihood ratio, over all components."""
        adapted = [replace(self.ubm, means=means) for means in models["means"]]
        likelihoods = mean_log_likelihoods([self.ubm, *adapted], base.utterances_of(probes))
        return likelihoods[1:] - likelihoods[0]

    def mixture(self, model: Arrays | None) -> Gmm:
        return self.ubm if model is None else replace(self.ubm, means=model["means"])


@dataclass(frozen=True)
class GmmUbmSettings(base.Settings):
    kind: ClassVar[str] = "gmm-ubm"
    needs_statistics: ClassVar[bool] = False
    em: EmOptions = field(default_factory=EmOptions)
    relevance: float = 16.0

    def __post_init__(self) -> None:
        if not self.relevance > 0:
            raise SpkgmmError(f"relevance is {self.relevance}; give more than 0")

    @property
    def ubm_options(self) -> EmOptions:
        return self.em

    def fit(self, ubm: Gmm | None, statistics: base.Statistics, labels: Labels) -> GmmUbm:
        assert ubm is not None
        return GmmUbm(ubm, self.relevance)
