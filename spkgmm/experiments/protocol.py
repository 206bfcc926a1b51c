"""What a protocol yields: folds of background, enrolment, development and test sets."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

import numpy as np

from spkgmm.arrays import Bools
from spkgmm.evaluation.trials import Trials
from spkgmm.experiments.corpus import Utterance


@dataclass(frozen=True)
class Enrolment:
    """The speech behind one model."""

    speaker: str
    languages: tuple[str, ...]
    rotation: int
    utterances: tuple[Utterance, ...]
    words: str = ""  # what sets the model apart from the speaker's others in this language

    @property
    def language(self) -> str:
        return "+".join(self.languages)

    @cached_property
    def id(self) -> str:
        fields = filter(None, [self.speaker, self.language, self.words, f"r{self.rotation}"])
        return ":".join(re.sub(r"[\s:%]", lambda found: quote(found[0]), each) for each in fields)


def copies(name: str, utterances: Sequence[Utterance]) -> dict[str, Utterance]:
    """The ids that a model's utterances have in a data directory, where others may share them."""
    width = len(str(len(utterances)))
    return {f"{name}-{number:0{width}}": each for number, each in enumerate(utterances)}


@dataclass(frozen=True)
class Block:
    """Every one of these models is tried against every one of these utterances."""

    enrolments: Sequence[Enrolment]
    tests: Sequence[Utterance]
    development: bool = False

    def among(self, speakers: Collection[str]) -> "Block":
        return Block(
            [each for each in self.enrolments if each.speaker in speakers],
            [each for each in self.tests if each.speaker in speakers],
            self.development,
        )


@dataclass(frozen=True)
class TrialList:
    """Trials, with what is known of the models and utterances that they index."""

    enrolments: list[Enrolment]
    tests: list[Utterance]
    trials: Trials
    is_target: Bools

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> "TrialList":
        enrolments = {each.id: each for block in blocks for each in block.enrolments}
        tests = {each.id: each for block in blocks for each in block.tests}
        model_number = {name: number for number, name in enumerate(enrolments)}
        test_number = {name: number for number, name in enumerate(tests)}
        pairs = [np.empty((3, 0), np.int32)]
        for block in blocks:
            models = [model_number[each.id] for each in block.enrolments]
            tried = [test_number[each.id] for each in block.tests]
            claimed = np.array([each.speaker for each in block.enrolments])
            is_target = claimed[:, None] == np.array([each.speaker for each in block.tests])
            grid = np.stack([*np.meshgrid(models, tried, indexing="ij"), is_target])
            pairs.append(grid.reshape(3, -1).astype(np.int32))
        model_index, test_index, targets = np.concatenate(pairs, axis=1)
        trials = Trials(list(enrolments), list(tests), model_index, test_index, targets == 1)
        return cls(list(enrolments.values()), list(tests.values()), trials, targets == 1)


@dataclass(frozen=True)
class Fold:
    """Speakers who are evaluated together, and other speakers' utterances to fit systems on."""

    name: str
    blocks: list[Block]
    background: Sequence[Utterance]

    @property
    def enrolments(self) -> dict[str, Enrolment]:
        return {each.id: each for block in self.blocks for each in block.enrolments}

    @property
    def can_be_measured(self) -> bool:
        """Whether it has both target and non-target trials."""
        return len(np.unique(self.trial_list(development=False).is_target)) == 2

    def trial_list(self, *, development: bool) -> TrialList:
        return TrialList.of([each for each in self.blocks if each.development == development])


@dataclass(frozen=True)
class Protocol:
    name: str
    stamp: str  # of the data and settings that it follows from
    folds: list[Fold]
    notes: list[str]
    no_background: str  # why systems that need background speakers cannot run, if they cannot

    @cached_property
    def enrolments(self) -> dict[str, Enrolment]:
        return {name: each for fold in self.folds for name, each in fold.enrolments.items()}

    @cached_property
    def test(self) -> TrialList:
        return TrialList.of([each for each in self._blocks if not each.development])

    @cached_property
    def development(self) -> TrialList:
        return TrialList.of([each for each in self._blocks if each.development])

    @property
    def _blocks(self) -> list[Block]:
        return [block for fold in self.folds for block in fold.blocks]
