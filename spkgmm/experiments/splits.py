"""Divide each speaker's speech into subsets, which take turns to enrol, develop and test."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from statistics import median_high

from spkgmm.experiments.corpus import Unavailable, Utterance, group

MOST_SUBSETS = 4

Label = Callable[[Utterance], str]
Subsets = list[list[Utterance]]


@dataclass(frozen=True)
class Rotation:
    """One assignment of roles. No subset has two."""

    number: int
    enrolment: list[list[Utterance]]  # by subset
    development: list[Utterance]
    test: list[Utterance]

    @property
    def all_enrolment(self) -> list[Utterance]:
        return [utterance for subset in self.enrolment for utterance in subset]


@dataclass(frozen=True)
class Partition:
    subsets: list[list[Utterance]]
    are_sessions: bool

    def rotations(self, most: int) -> list[Rotation]:
        """The last subset tests, the one before develops, and the rest enrol; then all move on."""
        count = len(self.subsets)
        enrolling = max(1, count - 2)
        turns = [self.subsets[turn:] + self.subsets[:turn] for turn in range(min(most, count))]
        return [
            Rotation(number, turn[:enrolling], turn[-2] if count > 2 else [], turn[-1])
            for number, turn in enumerate(turns, 1)
        ]

    def incomplete_speakers(self) -> list[str]:
        """Those who have a language in some subsets and not in others."""
        talks = [{(each.speaker, each.language) for each in subset} for subset in self.subsets]
        return sorted({speaker for speaker, _ in set.union(*talks) - set.intersection(*talks)})

    def describe(self, rotations: int) -> str:
        count = len(self.subsets)
        roles = f"{max(1, count - 2)} to enrol, {'1 to develop, ' * (count > 2)}1 to test"
        split = (
            f"Each speaker's sessions form {count} groups ({roles})."
            if self.are_sessions
            else "The speakers have no repeated sessions (utt2session), so this is a disjoint "
            f"split into {count} subsets ({roles}), of whole recordings where there are several."
        )
        if rotations >= count:
            return f"{split} All {count} rotations were run."
        return f"{split} {rotations} of {count} rotations run, to save time; --full runs them all."


def divide(utterances: Sequence[Utterance], *, by_text: bool = False) -> Partition:
    """Divide by session, or else by recording, where most speakers have several; or else in time.

    `by_text` spreads the repetitions of each text over the subsets.
    """

    def kind(utterance: Utterance) -> str:
        return f"{utterance.language} {utterance.text if by_text else ''}"

    if sessions := by_session(utterances):
        return Partition(sessions, are_sessions=True)
    if recordings := _deal(utterances, lambda each: each.recording, kind):
        return Partition(recordings, are_sessions=False)
    if (count := _subsets_wanted(utterances, _moment, kind)) < 2:
        raise Unavailable(
            "most speakers have one utterance in a language, and it takes one to enrol and "
            "another to test; add recordings, or cut long ones with a segments file"
        )
    return Partition(cut(utterances, count, kind), are_sessions=False)


def by_session(utterances: Sequence[Utterance]) -> Subsets:
    """Subsets made of whole sessions, or none if most speakers have one session in a language."""
    return _deal(utterances, lambda each: each.session, _language)


def _language(utterance: Utterance) -> str:
    return utterance.language


def cut(utterances: Sequence[Utterance], count: int, kind: Label = _language) -> Subsets:
    """Cut each speaker's speech of each kind into consecutive runs."""
    subsets: Subsets = [[] for _ in range(count)]
    for spoken in group(utterances, lambda each: (each.speaker, kind(each))).values():
        moments = sorted(group(spoken, _moment).items())
        places = _places(len(moments), count)
        for position, (_, copies) in enumerate(moments):
            subsets[places[position * len(places) // len(moments)]] += copies
    return subsets


def natural(name: str) -> list[tuple[str, int, str]]:
    """A sort key that puts session2 before session10."""
    runs = re.findall(r"([^0-9]*)0*([0-9]*)", name)
    return [(letters, len(digits), digits) for letters, digits in runs]


def _deal(utterances: Sequence[Utterance], unit: Label, kind: Label) -> Subsets:
    """Give each whole unit, such as a session, to the subset with least of its kinds so far."""
    if (count := _subsets_wanted(utterances, unit, kind)) < 2:
        return []
    subsets: Subsets = [[] for _ in range(count)]
    for spoken in group(utterances, lambda each: each.speaker).values():
        units = group(spoken, unit)
        kinds = {name: set(map(kind, own)) for name, own in units.items()}
        spread = Counter(each for found in kinds.values() for each in found)
        held = {place: Counter[str]() for place in _places(max(spread.values()), count)}
        for name in sorted(units, key=natural):
            load = {place: sum(held[place][each] for each in kinds[name]) for place in held}
            place = min(load, key=load.__getitem__)
            held[place].update(kinds[name])
            subsets[place] += units[name]
    return subsets


def _subsets_wanted(
    utterances: Sequence[Utterance], unit: Callable[[Utterance], Hashable], kind: Label
) -> int:
    talks = group(utterances, lambda each: (each.speaker, kind(each))).values()
    return min(median_high(len(set(map(unit, talk))) for talk in talks), MOST_SUBSETS)


def _moment(utterance: Utterance) -> tuple[str, float]:
    return utterance.recording, utterance.start


def _places(items: int, count: int) -> list[int]:
    """The subsets that a few items go to: first and last at least, so as to enrol and to test."""
    return [0] if items == 1 else [*range(min(items, count) - 1), count - 1]
