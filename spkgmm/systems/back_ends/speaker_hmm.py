"""Qing and Chen's comparison: a left-to-right HMM for each speaker and word.

The HMM is imported when first used, because it loads numba.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.models.em import EmOptions
from spkgmm.models.gmm import Gmm
from spkgmm.systems.back_ends import base
from spkgmm.systems.labels import Labels


@dataclass(frozen=True)
class SpeakerHmm(base.BackEnd):
    kind: ClassVar[str] = "hmm"
    states: int
    em: EmOptions

    def enroll(self, statistics: base.Statistics, languages: Sequence[str] | None) -> Arrays:
        from spkgmm.models.hmm import fit_hmm

        hmm = fit_hmm(list(statistics), self.states, self.em)
        states = base.stack([base.gmm_arrays(state) for state in hmm.states])
        return {"start": hmm.start, "transitions": hmm.transitions, **states}

    def score(self, models: Arrays, probes: Arrays) -> Floats:
        from spkgmm.models.hmm import Hmm

        utterances, totals = base.utterances_of(probes), []
        for row, start in enumerate(models["start"]):
            states = tuple(base.gmm_from(models, (row, state)) for state in range(self.states))
            totals.append(
                Hmm(start, models["transitions"][row], states).log_likelihoods(utterances)
            )
        return np.stack(totals) / probes["lengths"]


@dataclass(frozen=True)
class SpeakerHmmSettings(base.Settings):
    kind: ClassVar[str] = "hmm"
    needs_statistics: ClassVar[bool] = False
    states: int = 2
    em: EmOptions = field(default_factory=EmOptions)  # for each state

    def __post_init__(self) -> None:
        if self.states < 1:
            raise SpkgmmError(f"states is {self.states}; give 1 or more")

    def fit(self, ubm: Gmm | None, statistics: base.Statistics, labels: Labels) -> SpeakerHmm:
        return SpeakerHmm(self.states, self.em)
