"""Score normalisation against a cohort of background speakers: Z, T, S and adaptive S-norm."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.systems.back_ends import base
from spkgmm.systems.labels import Labels, evenly, groups

MIN_SPEAKERS = 3


@dataclass(frozen=True)
class CohortOptions:
    method: Literal["none", "z", "t", "s", "adaptive-s"] = "none"
    size: int = 400  # at most this many models, and as many utterances
    closest: int = 100  # how many of them adaptive S-norm uses

    def __post_init__(self) -> None:
        if min(self.size, self.closest) < 2:
            raise SpkgmmError("a cohort's size and closest must be 2 or more")


@dataclass(frozen=True)
class Cohort:
    options: CohortOptions
    models: Arrays
    probes: Arrays | None  # None where the models serve

    def model_moments(self, back_end: base.BackEnd, model: Arrays) -> Floats:
        """The mean and deviation (2,) of the scores that impostors get against one model."""
        return self._moments(back_end.score(base.stack([model]), self.probes or self.models))[0]

    def normalise(
        self, back_end: base.BackEnd, scores: Floats, model_moments: Floats, probes: Arrays
    ) -> Floats:
        z_normalised = (scores - model_moments[:, :1]) / model_moments[:, 1:]
        if self.options.method == "z":
            return z_normalised
        mean, deviation = self._moments(back_end.score(self.models, probes).T).T
        t_normalised = (scores - mean) / deviation
        return t_normalised if self.options.method == "t" else (z_normalised + t_normalised) / 2

    def _moments(self, scores: Floats) -> Floats:
        if self.options.method == "adaptive-s":
            scores = np.sort(scores, axis=1)[:, -self.options.closest :]
        return np.column_stack([scores.mean(axis=1), np.maximum(scores.std(axis=1), 1e-6)])


def fit_cohort(
    options: CohortOptions, back_end: base.BackEnd, statistics: base.Statistics, labels: Labels
) -> Cohort:
    """Enrol a model for each voice and language, and sample utterances from them all."""
    members = groups(labels.voices, labels.languages)
    models = [
        back_end.enroll(base.take(statistics, members[each]), list(labels.languages[members[each]]))
        for each in evenly(np.arange(len(members)), options.size)
    ]
    if back_end.is_symmetric:
        return Cohort(options, base.stack(models), None)
    sampled = evenly(np.concatenate(members), options.size)
    return Cohort(options, base.stack(models), back_end.probes(base.take(statistics, sampled)))
