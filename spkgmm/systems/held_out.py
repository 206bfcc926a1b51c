"""Trials among background speakers, scored by streams that were fitted without them."""

from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.systems.back_ends.base import Summaries, stack, take
from spkgmm.systems.calibration import Evidence
from spkgmm.systems.labels import Labels, evenly, groups
from spkgmm.systems.stream import Stream

MIN_SPEAKERS = 9
_FOLDS = 3
_SPEAKERS_PER_FOLD = 40
_TESTS_PER_SPEAKER = 100
_ENROLMENT_SIZES = (1, 4, 24)


@dataclass(frozen=True)
class Fold:
    """Rows of the background: to fit on, to enrol each model from, and to test."""

    training: Ints
    enrolments: list[Ints]
    tests: Ints

    def score(self, stream: Stream, summaries: Summaries, labels: Labels) -> Floats:
        models = [
            stream.enroll(take(summaries, rows), list(labels.languages[rows]))
            for rows in self.enrolments
        ]
        return stream.score(stack(models), take(summaries, self.tests))

    def evidence(self, scores: Floats, labels: Labels) -> tuple[Evidence, Bools]:
        model_frames = np.array([labels.frames[rows].sum() for rows in self.enrolments])
        claimed = labels.speakers[[rows[0] for rows in self.enrolments]]
        is_target = claimed[:, None] == labels.speakers[self.tests]
        return Evidence(scores, model_frames, labels.frames[self.tests]), is_target


def plan_folds(labels: Labels) -> list[Fold]:
    """Hold out a third of the speakers in turn. There are no folds with too few speakers."""
    own_speed = [rows[labels.speeds[rows] == 1] for rows in groups(labels.speakers)]
    usable = [rows for rows in own_speed if len(np.unique(labels.origins[rows])) > 1]
    if len(usable) < MIN_SPEAKERS:
        return []
    return [_fold(usable[first::_FOLDS][:_SPEAKERS_PER_FOLD], labels) for first in range(_FOLDS)]


def _fold(speakers: list[Ints], labels: Labels) -> Fold:
    enrolments, tests = [], []
    for rows in speakers:
        enrolling = _enrolling(rows, labels)
        tests.append(evenly(rows[~enrolling], _TESTS_PER_SPEAKER))
        clean = rows[enrolling & ~labels.degraded[rows]]
        for spoken in groups(labels.languages[clean]):
            sizes = sorted({min(size, len(spoken)) for size in _ENROLMENT_SIZES})
            enrolments += [evenly(clean[spoken], size) for size in sizes]
    held = labels.speakers[[rows[0] for rows in speakers]]
    return Fold(np.flatnonzero(~np.isin(labels.speakers, held)), enrolments, np.concatenate(tests))


def _enrolling(rows: Ints, labels: Labels) -> Bools:
    """Half of a speaker's sessions, or else every other recording. Copies stay together."""
    sessions = labels.sessions[rows]
    units = sessions if len(np.unique(sessions)) > 1 else labels.origins[rows]
    return np.unique(units, return_inverse=True)[1] % 2 == 0
