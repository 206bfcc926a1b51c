"""A GMM for each speaker and language, chosen by a language detector.

This is the remedy of Akbacak and Hansen (2007) as the Basque/Spanish study describes it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.models.em import EmOptions, fit_gmm
from spkgmm.models.gmm import Gmm, mean_log_likelihoods
from spkgmm.systems.back_ends import base
from spkgmm.systems.labels import Labels

_DETECTOR_FRAMES = 50_000


@dataclass(frozen=True)
class LanguageGmm(base.BackEnd):
    kind: ClassVar[str] = "language-gmm"
    em: EmOptions
    languages: tuple[str, ...]
    detector: tuple[Gmm, ...]

    def enroll(self, statistics: base.Statistics, languages: Sequence[str] | None) -> Arrays:
        """For a language that the speaker did not enrol in, all their speech stands in."""
        if languages is None:
            raise SpkgmmError("a model per language needs the enrolment data's utt2lang")
        mixtures = []
        for language in self.languages:
            spoken = np.flatnonzero(np.array(languages) == language)
            frames = np.concatenate(base.take(statistics, spoken) if len(spoken) else statistics)
            mixtures.append(base.gmm_arrays(fit_gmm(frames, self.em)))
        return base.stack(mixtures)

    def score(self, models: Arrays, probes: Arrays) -> Floats:
        utterances = base.utterances_of(probes)
        detected = mean_log_likelihoods(self.detector, utterances).argmax(axis=0)
        scores = np.empty((len(models["weights"]), len(utterances)))
        for language in np.unique(detected):
            columns = np.flatnonzero(detected == language)
            mixtures = [base.gmm_from(models, (row, language)) for row in range(len(scores))]
            scores[:, columns] = mean_log_likelihoods(mixtures, [utterances[c] for c in columns])
        return scores


@dataclass(frozen=True)
class LanguageGmmSettings(base.Settings):
    kind: ClassVar[str] = "language-gmm"
    em: EmOptions = field(default_factory=EmOptions)

    def fit(self, ubm: Gmm | None, statistics: base.Statistics, labels: Labels) -> LanguageGmm:
        if not all(labels.languages):
            raise SpkgmmError("a language detector needs the background data's utt2lang")
        languages = tuple(np.unique(labels.languages).tolist())
        detector = []
        for language in languages:
            spoken = np.flatnonzero(labels.languages == language)
            frames = np.concatenate(base.take(statistics, spoken))
            detector.append(fit_gmm(frames[:: 1 + len(frames) // _DETECTOR_FRAMES], self.em))
        return LanguageGmm(self.em, languages, tuple(detector))
