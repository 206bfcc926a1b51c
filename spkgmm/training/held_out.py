"""Trials among background speakers, for streams that are fitted without those speakers.

Both sides come whole, cropped and degraded, so that calibration learns what each is worth.
A target trial crosses sessions: real ones where enough speakers have them, and otherwise two
recordings, or two segments of one recording with a simulated channel between them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.features.conditions import lacks_top_band
from spkgmm.systems.labels import Labels, classes, evenly, groups

MIN_SPEAKERS = 8
FOLDS = 3
_SPEAKERS_PER_FOLD = 40
_SESSIONS_PER_SPEAKER = 3
_TESTS_PER_SESSION = 8  # of each kind: whole, cropped and degraded
_MOST_ENROLLED = 24


@dataclass(frozen=True)
class Fold:
    """Rows of the background, and which pairs (M, U) of enrolments and tests are trials."""

    training: Ints
    enrolments: list[Ints]
    tests: Ints
    is_target: Bools
    is_impostor: Bools
    is_typical: Bools  # of whole segments as recorded, with several enrolled where there are any

    @cached_property
    def rows(self) -> Ints:
        """All that are enrolled or tested."""
        return np.unique(np.concatenate([self.tests, *self.enrolments]))

    @property
    def has_typical_trials(self) -> bool:
        return all((each & self.is_typical).any() for each in (self.is_target, self.is_impostor))

    def enrolment_frames(self, labels: Labels) -> Ints:
        return np.array([labels.frames[rows].sum() for rows in self.enrolments])

    def enrolment_averages(self, values: Floats, labels: Labels) -> Floats:
        """The rows' values, weighted by their speech."""
        shares = (labels.frames[rows] / labels.frames[rows].sum() for rows in self.enrolments)
        return np.array(
            [each @ values[rows] for each, rows in zip(shares, self.enrolments, strict=True)]
        )


def plan_folds(labels: Labels, rounds: int = 1) -> list[Fold]:
    """Hold out each speaker once in each round. There are no folds with too few speakers."""
    speakers = [rows[labels.speeds[rows] == 1] for rows in groups(labels.speakers)]
    speakers = [rows for rows in speakers if len(np.unique(labels.origins[rows])) > 1]
    if len(speakers) < MIN_SPEAKERS:
        return []
    rng, folds = np.random.default_rng(0), []
    needs_sessions = has_sessions(labels)
    for _ in range(rounds):
        rng.shuffle(speakers)
        speakers.sort(key=lambda rows: len(np.unique(labels.sessions[rows])) < 2)
        for first in range(FOLDS):
            held_out = speakers[first::FOLDS][:_SPEAKERS_PER_FOLD]
            folds.append(_fold(held_out, labels, needs_sessions, rng))
    return folds if all(fold.has_typical_trials for fold in folds) else []


def has_sessions(labels: Labels) -> bool:
    """Whether enough speakers were recorded in several sessions to calibrate on those alone."""
    counts = [len(np.unique(labels.sessions[rows])) for rows in groups(labels.speakers)]
    return sum(count > 1 for count in counts) >= MIN_SPEAKERS


def _fold(
    speakers: list[Ints], labels: Labels, needs_sessions: bool, rng: np.random.Generator
) -> Fold:
    enrolments, tests, sides = [], [], np.zeros(len(labels), int)
    kinds = classes(labels.degraded, labels.cropped)
    is_narrow = np.zeros(len(labels), bool)
    for rows in speakers:
        is_narrow[rows] = lacks_top_band(labels.conditions[rows[labels.is_original[rows]]])
        for number, side in enumerate(_sides(rows, labels)):
            sides[side] = number
            for kind in (rng.permutation(side[each]) for each in groups(kinds[side])):
                tests += list(kind[:_TESTS_PER_SESSION])
                for spoken in groups(labels.languages[kind]):
                    enrolments += _enrolments(kind[spoken], labels)
    claims, tested = np.array([rows[0] for rows in enrolments])[:, None], np.array(tests)
    is_same = labels.speakers[claims] == labels.speakers[tested]
    if needs_sessions:
        crosses = labels.sessions[claims] != labels.sessions[tested]
    else:
        is_simulated = labels.degraded[claims] | labels.degraded[tested]
        crosses = (labels.recordings[claims] != labels.recordings[tested]) | is_simulated
    is_target = is_same & crosses & (sides[claims] != sides[tested])
    training = np.flatnonzero(~np.isin(labels.speakers, labels.speakers[tested]))
    is_typical = labels.is_original[claims] & labels.is_original[tested]
    if not (is_typical & is_target).any():  # all are simulated
        is_typical = ~labels.cropped[claims] & ~labels.cropped[tested]
    is_several = np.array([len(rows) > 1 for rows in enrolments])[:, None]
    is_typical &= is_several | ~is_several.any()
    # Or calibration would learn that another bandwidth means another speaker.
    is_impostor = ~is_same & (is_narrow[claims] == is_narrow[tested])
    is_impostor = is_impostor if is_impostor.any() else ~is_same
    return Fold(training, enrolments, tested, is_target, is_impostor, is_typical)


def _sides(rows: Ints, labels: Labels) -> list[Ints]:
    """A speaker's sessions, or else every other recording, or else every other segment."""
    if len(sessions := groups(labels.sessions[rows])) > 1:
        return [
            rows[sessions[at]] for at in evenly(np.arange(len(sessions)), _SESSIONS_PER_SPEAKER)
        ]
    recordings = classes(labels.recordings[rows])
    halves = (recordings if recordings.any() else classes(labels.origins[rows])) % 2
    return [rows[halves == 0], rows[halves == 1]]


def _enrolments(rows: Ints, labels: Labels) -> list[Ints]:
    """One segment alone and, of whole ones, many."""
    if labels.cropped[rows[0]] or labels.degraded[rows[0]] or len(rows) == 1:
        return [rows[:1]]
    return [rows[:1], rows[-4:], rows[:_MOST_ENROLLED]]
