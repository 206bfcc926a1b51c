"""Scored trials that can be sliced by their labels and measured, with intervals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.evaluation import metrics
from spkgmm.evaluation.cells import cell_masks, shares_value
from spkgmm.evaluation.jackknife import Estimate, Jackknife
from spkgmm.experiments.corpus import Utterance
from spkgmm.experiments.protocol import Enrolment, TrialList

Item = TypeVar("Item")


class Speakers:
    """Numbers for a corpus's speakers, each of whom is left out in turn for its intervals."""

    def __init__(self, names: Sequence[str]) -> None:
        self._numbers = {name: number for number, name in enumerate(names)}
        self.jackknife = Jackknife(len(names))

    def numbers(self, names: Sequence[str]) -> Ints:
        return np.array([self._numbers[name] for name in names], np.int32)

    def mean(self, values: dict[str, float], ceiling: float = 100) -> Estimate:
        """The mean of one value for each of some speakers."""
        return self.jackknife.mean(np.array([*values.values()]), self.numbers([*values]), ceiling)


@dataclass(frozen=True)
class _Labels:
    """One value for each trial of a whole list."""

    listed: TrialList
    speakers: Speakers
    model_speaker: Ints
    test_speaker: Ints
    same_language: Bools
    contest: Ints  # shared by the trials among which a test is identified


@dataclass(frozen=True)
class Scored:
    """Some of a list's trials, and their scores."""

    labels: _Labels
    chosen: Ints
    scores: Floats

    @classmethod
    def of(cls, listed: TrialList, scores: Floats, speakers: Speakers) -> "Scored":
        """The trials whose score is not NaN."""
        models, tests = listed.trials.model_index, listed.trials.test_index
        same_language = shares_value(
            listed.trials,
            [each.languages for each in listed.enrolments],
            [each.language for each in listed.tests],
        )
        kinds = _codes([(each.languages, each.words) for each in listed.enrolments])
        labels = _Labels(
            listed,
            speakers,
            speakers.numbers([each.speaker for each in listed.enrolments])[models],
            speakers.numbers([each.speaker for each in listed.tests])[tests],
            same_language,
            kinds[models] * len(listed.tests) + tests,
        )
        return cls(labels, np.arange(len(scores)), scores).where(~np.isnan(scores))

    @property
    def is_target(self) -> Bools:
        return self.labels.listed.is_target[self.chosen]

    @property
    def same_language(self) -> Bools:
        return self.labels.same_language[self.chosen]

    @property
    def sides(self) -> tuple[Floats, Floats]:
        """The scores of the targets, and of the non-targets."""
        return self.scores[self.is_target], self.scores[~self.is_target]

    def where(self, keep: Bools | Ints) -> "Scored":
        return replace(self, chosen=self.chosen[keep], scores=self.scores[keep])

    def by_model(self, label: Callable[[Enrolment], str]) -> Iterator[tuple[str, "Scored"]]:
        listed = self.labels.listed
        return self._by(listed.enrolments, listed.trials.model_index, label)

    def by_test(self, label: Callable[[Utterance], str]) -> Iterator[tuple[str, "Scored"]]:
        listed = self.labels.listed
        return self._by(listed.tests, listed.trials.test_index, label)

    def language_pairs(self) -> Iterator[tuple[str, str, "Scored"]]:
        for enrolment, row in self.by_model(lambda each: each.language):
            for test, cell in row.by_test(lambda each: each.language):
                yield enrolment, test, cell

    def cells(self) -> dict[str, "Scored"]:
        masks = cell_masks(self.is_target, self.same_language)
        return {name: self.where(mask) for name, mask in masks.items()}

    def measure(self, metric: Callable[[Floats, Floats], float]) -> float | None:
        """A metric of targets and non-targets, or None without some of each."""
        targets, nontargets = self.sides
        return metric(targets, nontargets) if len(targets) and len(nontargets) else None

    def eer(self) -> Estimate | None:
        if not all(map(len, self.sides)):
            return None
        labels = self.labels
        return labels.speakers.jackknife.equal_error_rate(
            self.scores,
            self.is_target,
            labels.model_speaker[self.chosen],
            labels.test_speaker[self.chosen],
        )

    def identification(self) -> Estimate | None:
        """The percentage of tests won by their own speaker, among models enrolled alike."""
        _, first, contests = np.unique(
            self.labels.contest[self.chosen], return_index=True, return_inverse=True
        )
        decided, right = metrics.identifications(self.scores, self.is_target, contests)
        speakers = self.labels.test_speaker[self.chosen[first[decided]]]
        return (
            self.labels.speakers.jackknife.mean(100.0 * right, speakers, 100)
            if len(right)
            else None
        )

    def _by(
        self, items: Sequence[Item], index: Ints, label: Callable[[Item], str]
    ) -> Iterator[tuple[str, "Scored"]]:
        present, of_trial = np.unique(index[self.chosen], return_inverse=True)
        names = [label(items[number]) for number in present]
        codes = _codes(names)[of_trial]
        groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum())
        return zip(sorted(set(names)), map(self.where, groups), strict=False)


def gap(first: Estimate | None, second: Estimate | None) -> Estimate | None:
    """The paired difference, where both figures exist."""
    return first - second if first and second else None


def _codes(labels: Sequence[Any]) -> Ints:
    """Each label's rank among the distinct ones."""
    ranks = {label: rank for rank, label in enumerate(sorted(set(labels)))}
    return np.array([ranks[label] for label in labels], np.int64)
