"""Trials among background speakers, for streams that are fitted without those speakers.

Enrolments and tests come in many lengths, so that calibration learns what length is worth.
Augmented copies are left out: they are harder than real trials, and would make it lenient.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.systems.back_ends.base import stack
from spkgmm.systems.calibration import Evidence
from spkgmm.systems.labels import Labels, evenly, groups
from spkgmm.systems.stream import Stream

MIN_SPEAKERS = 8
_FOLDS = 4
_SPEAKERS_PER_FOLD = 30
_TESTS_PER_SPEAKER = 60
_MOST_ENROLLED = 40
_FEWEST_FRAMES = 30


class Excerpt(NamedTuple):
    """A stretch of the segment in one row of the background, in shares of its length."""

    row: int
    start: float = 0.0
    length: float = 1.0

    def of(self, frames: Floats) -> Floats:
        first = int(self.start * len(frames))
        return frames[first : first + max(1, round(self.length * len(frames)))]


@dataclass(frozen=True)
class Fold:
    training: Ints
    enrolments: list[list[Excerpt]]
    tests: list[Excerpt]

    def score(self, stream: Stream, read: Callable[[int], Floats], labels: Labels) -> Floats:
        """Scores (M, U), given a way to read each row's frames."""

        def statistics(excerpts: list[Excerpt]) -> list[Floats]:
            return [stream.back_end.statistics(each.of(read(each.row))) for each in excerpts]

        models = [
            stream.enroll(statistics(excerpts), [labels.languages[each.row] for each in excerpts])
            for excerpts in self.enrolments
        ]
        return stream.score(stack(models), statistics(self.tests))

    def evidence(
        self, scores: Floats, weights: list[float], labels: Labels
    ) -> tuple[Evidence, Bools]:
        def frames(excerpts: list[Excerpt]) -> Ints:
            return np.array([round(each.length * labels.frames[each.row]) for each in excerpts])

        model_frames = np.array([frames(excerpts).sum() for excerpts in self.enrolments])
        claimed = labels.speakers[[excerpts[0].row for excerpts in self.enrolments]]
        is_target = claimed[:, None] == labels.speakers[[each.row for each in self.tests]]
        return Evidence(scores, weights, model_frames, frames(self.tests)), is_target


def plan_folds(labels: Labels) -> list[Fold]:
    """Hold out a quarter of the speakers in turn. There are no folds with too few speakers."""
    originals = (rows[labels.is_original[rows]] for rows in groups(labels.speakers))
    usable = [rows for rows in originals if len(rows) > 1]
    if len(usable) < MIN_SPEAKERS:
        return []
    return [_fold(usable[first::_FOLDS][:_SPEAKERS_PER_FOLD], labels) for first in range(_FOLDS)]


def _fold(speakers: list[Ints], labels: Labels) -> Fold:
    rng = np.random.default_rng(0)

    def cropped(row: int) -> Excerpt:
        length = min(1, _FEWEST_FRAMES / labels.frames[row]) ** rng.random()
        return Excerpt(row, rng.uniform(0, 1 - length), length)

    enrolments, tests = [], []
    for rows in speakers:
        enrolling = _enrolling(rows, labels)
        testing = rng.permutation(rows[~enrolling])[:_TESTS_PER_SPEAKER]
        tests += [*map(Excerpt, testing), *map(cropped, testing)]
        clean = rows[enrolling]
        for spoken in groups(labels.languages[clean]):
            one, another = rng.choice(clean[spoken], 2)
            many = list(map(Excerpt, evenly(clean[spoken], _MOST_ENROLLED)))
            enrolments += [many, many[::2], [Excerpt(one)], [cropped(another)]]
    held = labels.speakers[[rows[0] for rows in speakers]]
    return Fold(np.flatnonzero(~np.isin(labels.speakers, held)), enrolments, tests)


def _enrolling(rows: Ints, labels: Labels) -> Bools:
    """Half of a speaker's sessions, or else every other recording."""
    sessions = labels.sessions[rows]
    units = sessions if len(np.unique(sessions)) > 1 else rows
    return np.unique(units, return_inverse=True)[1] % 2 == 0
