"""Divide each speaker's speech into subsets, which take turns to enrol, develop and test."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from spkgmm.experiments.corpus import Unavailable, Utterance, group

MOST_SUBSETS = 4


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
            f"split of utterances into {count} subsets ({roles}). Enrolment and test may share a "
            "sitting, which makes the results optimistic."
        )
        if rotations >= count:
            return f"{split} All {count} rotations were run."
        return f"{split} {rotations} of {count} rotations run, to save time; --full runs them all."


def divide(utterances: Sequence[Utterance], *, by_text: bool = False) -> Partition:
    """Divide by session where most speakers have several, and otherwise into runs of utterances.

    `by_text` spreads the repetitions of each text over the subsets.
    """
    if sessions := by_session(utterances):
        return Partition(sessions, are_sessions=True)
    runs = group(utterances, lambda each: (each.speaker, each.language, each.text * by_text))
    count = min(median_high(map(len, runs.values())), MOST_SUBSETS)
    if count < 2:
        raise Unavailable(
            "most speakers have one utterance in a language, and it takes one to enrol and "
            "another to test; add recordings, or cut long ones with a segments file"
        )
    subsets: list[list[Utterance]] = [[] for _ in range(count)]
    for run in runs.values():
        places = _places(len(run), count)
        for position, utterance in enumerate(sorted(run, key=lambda each: natural(each.id))):
            subsets[places[position * len(places) // len(run)]].append(utterance)
    return Partition(subsets, are_sessions=False)


def by_session(utterances: Sequence[Utterance]) -> list[list[Utterance]]:
    """Subsets made of whole sessions, or none if most speakers have one session in a language."""
    talks = group(utterances, lambda each: (each.speaker, each.language))
    count = median_high(len({each.session for each in talk}) for talk in talks.values())
    return _deal_sessions(utterances, min(count, MOST_SUBSETS)) if count > 1 else []


def halves(utterances: Sequence[Utterance]) -> tuple[list[Utterance], list[Utterance]]:
    """Two halves of each speaker's speech in each language."""
    talks = group(sorted(utterances), lambda each: (each.speaker, each.language)).values()
    first = [each for talk in talks for each in talk[: (len(talk) + 1) // 2]]
    return first, [each for talk in talks for each in talk[(len(talk) + 1) // 2 :]]


def natural(name: str) -> list[tuple[str, int, str]]:
    """A sort key that puts session2 before session10."""
    runs = re.findall(r"([^0-9]*)0*([0-9]*)", name)
    return [(letters, len(digits), digits) for letters, digits in runs]


def _deal_sessions(utterances: Sequence[Utterance], count: int) -> list[list[Utterance]]:
    """Give each whole session to the subset that has least of its languages so far."""
    subsets: list[list[Utterance]] = [[] for _ in range(count)]
    for spoken in group(utterances, lambda each: each.speaker).values():
        sessions = group(spoken, lambda each: each.session)
        languages = {name: {each.language for each in sessions[name]} for name in sessions}
        spread = Counter(language for found in languages.values() for language in found)
        held: dict[int, Counter[str]] = {
            place: Counter() for place in _places(max(spread.values()), count)
        }
        for name in sorted(sessions, key=natural):
            load = {place: sum(held[place][each] for each in languages[name]) for place in held}
            place = min(load, key=load.__getitem__)
            held[place].update(languages[name])
            subsets[place] += sessions[name]
    return subsets


def _places(items: int, count: int) -> list[int]:
    """The subsets that a few items go to: first and last at least, so as to enrol and to test."""
    return [0] if items == 1 else [*range(min(items, count) - 1), count - 1]
