"""Score normalisation against a cohort of background speakers: Z, T, S and adaptive S-norm."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.systems.back_ends import base
from spkgmm.systems.labels import Labels, classes, evenly, groups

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
    floors: Floats | None = None  # (2, 2): the least moments of a model, and of a test

    def model_moments(self, back_end: base.BackEnd, model: Arrays) -> Floats:
        """The mean and deviation (2,) of the scores that impostors get against one model."""
        moments = self._moments(back_end.score(base.stack([model]), self.probes or self.models))[0]
        return moments if self.floors is None else np.maximum(moments, self.floors[0])

    def test_moments(self, back_end: base.BackEnd, probes: Arrays) -> Floats:
        """Likewise (U, 2), of the scores that each test gets against impostors' models."""
        moments = self._moments(back_end.score(self.models, probes).T)
        return moments if self.floors is None else np.maximum(moments, self.floors[1])

    def normalise(
        self, back_end: base.BackEnd, scores: Floats, model_moments: Floats, probes: Arrays
    ) -> Floats:
        z_normalised = (scores - model_moments[:, :1]) / model_moments[:, 1:]
        if self.options.method == "z":
            return z_normalised
        mean, deviation = self.test_moments(back_end, probes).T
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


def with_floors(
    cohort: Cohort, back_end: base.BackEnd, statistics: base.Statistics, labels: Labels
) -> Cohort:
    """For a cohort of a few speakers who were recorded otherwise than the background.

    That raises everyone's scores, but the cohort shows it only for voices like its own, and ten
    speakers may all be of one sex. So nobody's moments may be less than theirs typically are.
    """
    in_half = classes(labels.speakers) % 2 == 0
    options, rows = (
        replace(cohort.options, closest=max(2, cohort.options.closest // 2)),
        np.flatnonzero(in_half),
    )
    half = fit_cohort(options, back_end, base.take(statistics, rows), labels.take(rows))
    others = np.flatnonzero(~in_half & labels.is_original)
    models = [
        back_end.enroll(base.take(statistics, others[each]), list(labels.languages[others[each]]))
        for each in groups(labels.speakers[others], labels.languages[others])
    ]
    of_models = [half.model_moments(back_end, model) for model in models]
    of_tests = half.test_moments(back_end, back_end.probes(base.take(statistics, others)))
    floors = np.stack([np.median(of_models, axis=0), np.median(of_tests, axis=0)])
    return replace(cohort, floors=floors)
