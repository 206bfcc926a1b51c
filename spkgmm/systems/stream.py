"""One trained stream of a system: a back end, and the cohort that normalises its scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.models.gmm import Gmm
from spkgmm.systems.back_ends.base import Summaries
from spkgmm.systems.back_ends.registry import AnyBackEnd, AnySettings
from spkgmm.systems.cohort import MIN_SPEAKERS, Cohort, CohortOptions, fit_cohort
from spkgmm.systems.labels import Labels


@dataclass(frozen=True)
class Stream:
    back_end: AnyBackEnd
    cohort: Cohort | None

    def enroll(self, summaries: Summaries, languages: Sequence[str] | None) -> Arrays:
        model = self.back_end.enroll(summaries, languages)
        if self.cohort:
            model["impostors"] = self.cohort.model_moments(self.back_end, model)
        return model

    def score(self, models: Arrays, summaries: Summaries) -> Floats:
        """Scores (M, U) of stacked models against test utterances."""
        probes = self.back_end.probes(summaries)
        scores = self.back_end.score(models, probes)
        if self.cohort:
            return self.cohort.normalise(self.back_end, scores, models["impostors"], probes)
        return scores


def fit_stream(
    settings: AnySettings,
    cohort: CohortOptions,
    ubm: Gmm | None,
    summaries: Summaries,
    labels: Labels,
) -> Stream:
    back_end = settings.fit(ubm, summaries, labels)
    if cohort.method == "none" or len(np.unique(labels.speakers)) < MIN_SPEAKERS:
        return Stream(back_end, None)
    return Stream(back_end, fit_cohort(cohort, back_end, summaries, labels))
