"""Trial lists: which model meets which test, in Kaldi, VoxCeleb and NIST forms."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from spkgmm.arrays import Bools, Ints
from spkgmm.errors import SpkgmmError
from spkgmm.evaluation.columns import SPACE, Block, ColumnFile, quoted, write_rows
from spkgmm.evaluation.defaults import FORMS
from spkgmm.evaluation.layouts import LABEL, TARGET, TRIAL_LIST, find_layout

BLOCK_TRIALS = 1 << 14
EXAMPLES = 5


@dataclass(frozen=True, eq=False)
class Trials:
    """Trial `i` sets `models[model_index[i]]` against `tests[test_index[i]]`.

    Each id is held once, so a trial costs nine bytes however long its ids are.
    """

    models: list[str]
    tests: list[str]
    model_index: Ints
    test_index: Ints
    is_target: Bools | None = None

    @classmethod
    def from_pairs(
        cls, models: Iterable[str], tests: Iterable[str], is_target: Iterable[bool] | None = None
    ) -> Self:
        """The trials that set each of `models` against the test in the same position."""
        model_ids, test_ids = IdColumn(), IdColumn()
        model_ids.extend(models)
        test_ids.extend(tests)
        labels = None if is_target is None else np.fromiter(is_target, bool)
        return cls(model_ids.names, test_ids.names, model_ids.index, test_ids.index, labels)

    @classmethod
    def all_pairs(cls, model_speakers: Mapping[str, str], test_speakers: Mapping[str, str]) -> Self:
        """Every model against every test: a target where the two have the same speaker."""
        speakers = IdColumn()
        speakers.extend([*model_speakers.values(), *test_speakers.values()])
        of_model, of_test = np.split(speakers.index, [len(model_speakers)])
        models, tests = np.indices((len(of_model), len(of_test)), np.int32).reshape(2, -1)
        is_target = np.equal.outer(of_model, of_test).ravel()
        return cls(list(model_speakers), list(test_speakers), models, tests, is_target)

    def __len__(self) -> int:
        return len(self.model_index)

    def subset(self, chosen: Bools | Ints) -> "Trials":
        """The chosen trials, with only the ids that they use."""
        models, model_index = np.unique(self.model_index[chosen], return_inverse=True)
        tests, test_index = np.unique(self.test_index[chosen], return_inverse=True)
        return Trials(
            [self.models[model] for model in models],
            [self.tests[test] for test in tests],
            model_index.astype(np.int32),
            test_index.astype(np.int32),
            None if self.is_target is None else self.is_target[chosen],
        )

    def labels(self, path: Path | str) -> Bools:
        """`is_target`, for uses that need trials of both kinds. `path` is for the message."""
        if self.is_target is None:
            raise SpkgmmError(
                f"{path} has no labels; add target or nontarget to each trial (under a header, in "
                "a column named targettype)"
            )
        if self.is_target.all() or not self.is_target.any():
            absent = "non-target" if self.is_target[0] else "target"
            raise SpkgmmError(f"{path} has no {absent} trials; error rates need some of each kind")
        return self.is_target

    def numbered_as(self, other: "Trials") -> "Trials":
        """The same trials, with `keys` that can be compared with the other list's."""
        models, tests = IdColumn(other.models), IdColumn(other.tests)
        models.extend(self.models)
        tests.extend(self.tests)
        indices = models.index[self.model_index], tests.index[self.test_index]
        return Trials(models.names, tests.names, *indices, self.is_target)

    def keys(self) -> Ints:
        """One integer for each trial, equal where both model and test are."""
        return self.model_index.astype(np.int64) << 32 | self.test_index

    def describe(self, keys: Ints) -> str:
        """Name the first few of the trials with these keys, for a message."""
        names = (
            f"{self.models[key >> 32]} {self.tests[key & 0xFFFFFFFF]}" for key in keys[:EXAMPLES]
        )
        return ", ".join(names) + (", ..." if len(keys) > EXAMPLES else "")

    def repeated_keys(self) -> Ints:
        keys = self.keys()
        keys.sort()
        return np.unique(keys[1:][keys[1:] == keys[:-1]])

    def id_blocks(self) -> Iterator[tuple[slice, list[str], list[str]]]:
        """Each block of trials, with its model and test ids ready to write."""
        models = np.array([quoted(model) for model in self.models], object)
        tests = np.array([quoted(test) for test in self.tests], object)
        for start in range(0, len(self), BLOCK_TRIALS):
            rows = slice(start, start + BLOCK_TRIALS)
            yield (
                rows,
                models[self.model_index[rows]].tolist(),
                tests[self.test_index[rows]].tolist(),
            )


class IdColumn:
    """A growing column of ids, numbered in order of first appearance after the `known` ones."""

    def __init__(self, known: Sequence[str] = ()) -> None:
        self._numbers = defaultdict(count(len(known)).__next__, zip(known, count()))
        self._blocks = [np.empty(0, np.int32)]

    def extend(self, names: Iterable[str]) -> None:
        self._blocks.append(np.fromiter(map(self._numbers.__getitem__, names), np.int32))

    @property
    def names(self) -> list[str]:
        return list(self._numbers)

    @property
    def index(self) -> Ints:
        return np.concatenate(self._blocks)


def read_trials(path: Path, columns: str | None = None) -> Trials:
    """Read a list, labelled or not. `columns` names them where the file does not show which."""
    file = ColumnFile(path)
    layout = find_layout(file, TRIAL_LIST, columns)
    labelled = "label" in layout.columns
    models, tests, labels = IdColumn(), IdColumn(), array("b")
    for block in file.blocks(layout):
        models.extend(block.columns["model"])
        tests.extend(block.tests)
        if labelled:
            labels.extend(_labels(file, block))
    file.raise_complaints(f"Keep to one form throughout: {TRIAL_LIST.remedy}.")
    is_target = np.array(labels, bool) if labelled else None
    names = tests.names
    if "side" in layout.columns and all(name.endswith(":a") for name in names):
        names = [name.removesuffix(":a") for name in names]  # as since SRE16: one side to a file
    trials = Trials(models.names, names, models.index, tests.index, is_target)
    if not len(trials):
        raise SpkgmmError(f"{path} holds no trials; {TRIAL_LIST.remedy}")
    if len(repeated := trials.repeated_keys()):
        raise SpkgmmError(
            f"{path} has {len(repeated)} duplicate trial(s): {trials.describe(repeated)}; "
            "list each pair of model and test once"
        )
    return trials


def write_trials(path: Path, trials: Trials, form: str = "kaldi") -> None:
    """Write a list in the form `kaldi`, `voxceleb` or `nist`."""
    if form not in FORMS:
        raise SpkgmmError(f"{form!r} is not a form of trial list; choose from {', '.join(FORMS)}")
    words = np.array(["0", "1"] if form == "voxceleb" else ["nontarget", "target"], object)
    with path.open("w", encoding="utf-8") as file:
        if form == "nist":
            label_heading = "" if trials.is_target is None else "\ttargettype"
            file.write(f"modelid\tsegmentid{label_heading}\n")
        for rows, *columns in trials.id_blocks():
            if trials.is_target is not None:
                labels = words[trials.is_target[rows].astype(int)].tolist()
                columns.insert(0 if form == "voxceleb" else 2, labels)
            write_rows(file, columns, "\t" if form == "nist" else SPACE)


def _labels(file: ColumnFile, block: Block) -> Iterator[bool]:
    words = block.columns["label"]
    distinct = set(words)
    if unknown := {word for word in distinct if not LABEL.fullmatch(word)}:
        for number, word in zip(block.line_numbers, words, strict=True):
            if word in unknown:
                file.complain(number, f"{word[:200]!r} is not a label")
    meanings = {word: bool(TARGET.fullmatch(word)) for word in distinct}
    return map(meanings.__getitem__, words)
