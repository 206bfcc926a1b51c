"""One trained stream of a system: a back end, and the cohort that normalises its scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.systems.back_ends.base import AdditiveBackEnd, Statistics
from spkgmm.systems.back_ends.registry import AnyBackEnd
from spkgmm.systems.cohort import MIN_SPEAKERS, Cohort, CohortOptions, fit_cohort
from spkgmm.systems.labels import Labels

SUMS = "sums"  # the array of a model that lets more speech be added


@dataclass(frozen=True)
class Stream:
    back_end: AnyBackEnd
    cohort: Cohort | None

    def enroll(
        self, statistics: Statistics, languages: Sequence[str] | None, earlier: Arrays | None = None
    ) -> Arrays:
        if isinstance(self.back_end, AdditiveBackEnd):
            sums = self.back_end.sums(statistics) + (earlier[SUMS] if earlier else 0)
            model = self.back_end.model(sums) | {SUMS: sums}
        else:
            model = self.back_end.enroll(statistics, languages)
        if self.cohort:
            model["impostors"] = self.cohort.model_moments(self.back_end, model)
        return model

    def score(self, models: Arrays, statistics: Statistics) -> Floats:
        """Scores (M, U) of stacked models against test utterances."""
        probes = self.back_end.probes(statistics)
        scores = self.back_end.score(models, probes)
        if self.cohort:
            return self.cohort.normalise(self.back_end, scores, models["impostors"], probes)
        return scores


def with_cohort(
    back_end: AnyBackEnd, options: CohortOptions, statistics: Statistics, labels: Labels
) -> Stream:
    if options.method == "none" or len(np.unique(labels.speakers)) < MIN_SPEAKERS:
        return Stream(back_end, None)
    return Stream(back_end, fit_cohort(options, back_end, statistics, labels))
