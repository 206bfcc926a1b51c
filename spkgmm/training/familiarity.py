"""Learning what the background's audio is like, and how far held-out speakers stray from it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.models import projections
from spkgmm.models.sounds import Sounds, fit_sounds
from spkgmm.systems.labels import Labels, classes, evenly
from spkgmm.systems.reliability import KnownConditions, KnownSounds
from spkgmm.training.background import Background
from spkgmm.training.held_out import FOLDS, Fold

_WITHIN_SPEAKER_SHARE = 0.5
_DIAGONAL_SHARE = 0.1
_NOVEL_SHARE = 0.02  # of held-out claims
_FAR_BEYOND = 2  # one side alone misleads less than two, so it must be this much more novel
_UNFAMILIAR_SHARE = 0.04
_SEGMENTS_FOR_SOUNDS = 1000


def known_conditions(labels: Labels, folds: Sequence[Fold]) -> KnownConditions | None:
    if not labels.conditions.size:
        return None
    shared, own = [], []
    for fold in folds:
        known = _fit_conditions(labels.take(fold.training))
        enrolled = fold.enrolment_averages(labels.conditions, labels)
        tested = labels.conditions[fold.tests]
        shared.append(known.novelty(enrolled[:, None], tested)[fold.is_target & fold.is_typical])
        own.append(known.novelty(tested, tested)[labels.is_original[fold.tests]])
    return replace(
        _fit_conditions(labels),
        shared_limit=_quantile(shared, 1 - _NOVEL_SHARE),
        own_limit=_FAR_BEYOND * _quantile(own, 1 - _NOVEL_SHARE),
    )


def known_sounds(background: Background, folds: Sequence[Fold]) -> KnownSounds | None:
    if (stream := background.config.sounds_stream) is None:
        return None
    labels, claims = background.labels, []
    for fold in folds[:FOLDS]:
        sounds, familiarity = _fit_sounds(background, fold.training, stream), np.zeros(len(labels))
        familiarity[fold.rows] = list(map(sounds.familiarity, background.read(fold.rows, stream)))
        enrolled = fold.enrolment_averages(familiarity, labels)[:, None]
        frames = fold.enrolment_frames(labels)[:, None]
        share = frames / (frames + labels.frames[fold.tests])
        both = share * enrolled + (1 - share) * familiarity[fold.tests]
        claims.append(both[fold.is_target & fold.is_typical])
    return KnownSounds(
        _fit_sounds(background, np.arange(len(labels)), stream),
        _quantile(claims, _UNFAMILIAR_SHARE),
    )


def _fit_conditions(labels: Labels) -> KnownConditions:
    """What varies between the background's speakers counts for little as novelty."""
    conditions = labels.conditions[labels.is_original]
    speakers = classes(labels.speakers[labels.is_original])
    means = projections.class_means(conditions, speakers)
    within = projections.covariance(projections.within_class(conditions, speakers))
    spread = projections.covariance(means - means.mean(axis=0)) + _WITHIN_SPEAKER_SHARE * within
    spread += _DIAGONAL_SHARE * (np.diag(np.diag(spread) + 1e-3) - spread)
    return KnownConditions(means.mean(axis=0), projections.whitening(spread * len(spread)))


def _fit_sounds(background: Background, rows: Ints, stream: int) -> Sounds:
    """Copies at other speeds keep an unusual voice from passing for unusual words."""
    clean = rows[~(background.labels.degraded | background.labels.cropped)[rows]]
    return fit_sounds(background.read(evenly(clean, _SEGMENTS_FOR_SOUNDS), stream))


def _quantile(values: Sequence[Floats], share: float) -> float:
    return float(np.quantile(np.concatenate(values), share))
