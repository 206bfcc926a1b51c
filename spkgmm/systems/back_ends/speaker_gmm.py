"""Both papers' back end: a maximum-likelihood GMM for each speaker, and no background model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.models.em import EmOptions, fit_gmm
from spkgmm.models.gmm import Gmm, mean_log_likelihoods
from spkgmm.systems.back_ends import base
from spkgmm.systems.labels import Labels


@dataclass(frozen=True)
class SpeakerGmm(base.BackEnd):
    kind: ClassVar[str] = "gmm"
    em: EmOptions

    def enroll(self, statistics: base.Statistics, languages: Sequence[str] | None) -> Arrays:
        return base.gmm_arrays(fit_gmm(np.concatenate(statistics), self.em))

    def score(self, models: Arrays, probes: Arrays) -> Floats:
        mixtures = [base.gmm_from(models, row) for row in range(len(models["weights"]))]
        return mean_log_likelihoods(mixtures, base.utterances_of(probes))

    def mixture(self, model: Arrays | None) -> Gmm:
        return super().mixture(model) if model is None else base.gmm_from(model)


@dataclass(frozen=True)
class SpeakerGmmSettings(base.Settings):
    kind: ClassVar[str] = "gmm"
    needs_statistics: ClassVar[bool] = False
    em: EmOptions = field(default_factory=EmOptions)

    def fit(self, ubm: Gmm | None, statistics: base.Statistics, labels: Labels) -> SpeakerGmm:
        return SpeakerGmm(self.em)
