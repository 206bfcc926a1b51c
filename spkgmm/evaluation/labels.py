"""What the data directories say of each trial, such as its test's gender or duration."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError, examples
from spkgmm.evaluation.cells import shares_value
from spkgmm.evaluation.names import utterances_named
from spkgmm.evaluation.trials import Trials

ABSENT = "(none)"

_SYNONYMS = {"duration": "dur", "language": "lang", "speaker": "spk"}
_LENGTHS = ("dur", "num_frames")
_IDS = ("spk", "session", "lang")  # never numbers, whatever they look like
_MOST_UNBINNED = 8


@dataclass(frozen=True, eq=False)
class Label:
    """Trial `i` has the value `values[index[i]]`."""

    values: list[str] | Floats
    index: Ints
    is_length: bool = False
    edges: tuple[float, ...] = ()

    def groups(self) -> Iterator[tuple[str, Ints]]:
        """The trial numbers of each value or, for many numbers, of each range: quartiles."""
        distinct, codes = np.unique(self.values, return_inverse=True)
        if isinstance(self.values, list):
            names = distinct.tolist()
        elif len(distinct) <= _MOST_UNBINNED and not self.edges:
            names = [f"{value:g}" for value in distinct]
        else:
            quartiles = np.quantile(self.values, [0.25, 0.5, 0.75], method="higher")
            edges = np.unique(self.edges or quartiles)
            codes = np.searchsorted(edges, self.values, side="right")
            ranges = (f"{low:g} to <{high:g}" for low, high in pairwise(edges))
            names = [f"<{edges[0]:g}", *ranges, f"{edges[-1]:g} or more"]
        of_trial = codes.astype(np.min_scalar_type(len(names)))[self.index]
        ends = np.bincount(of_trial, minlength=len(names)).cumsum()
        return zip(names, np.split(np.argsort(of_trial, kind="stable"), ends[:-1]), strict=True)


class TrialData:
    """A list with the data of its tests and models. One directory serves a list of pairs."""

    def __init__(self, trials: Trials, enroll: Path | str | None, test: Path | str | None) -> None:
        self._trials = trials
        self._test = DataDir.read(test) if test else None
        self._enrolment = DataDir.read(enroll) if enroll else None

    def inputs(self) -> Iterator[Path | str]:
        for data in filter(None, (self._enrolment, self._test)):
            yield from data.inputs()

    def speakers(self) -> Iterator[list[str]]:
        """The speaker that utt2spk gives each model and then each test, if there is any data."""
        if self._test:
            models = self._values("enroll", "spk") if self._enrolment else None
            named = [each[0] for each in models] if models else self._trials.models
            yield named + [each[0] for each in self._values("test", "spk")]

    @property
    def has_languages(self) -> bool:
        return all(data and "utt2lang" in data.tables for data in (self._enrolment, self._test))

    def label(self, spec: str, *, complete: bool = False) -> Label:
        """`NAME` is the test's, `enroll:NAME` the model's, and `same:NAME` whether they agree.

        `NAME=2,5` cuts numbers at 2 and 5. With `complete`, every utterance must have a value.
        """
        label, _, edges = spec.partition("=")
        side, _, name = label.rpartition(":")
        name = name.removeprefix("utt2").removeprefix("spk2")
        name = _SYNONYMS.get(name, name)
        if side == "same":
            tests = [each[0] for each in self._values("test", name, complete=True)]
            same = shares_value(self._trials, self._values("enroll", name, complete=True), tests)
            return Label(["different", "same"], same.astype(np.int8))
        if side not in ("", "test", "enroll"):
            raise SpkgmmError(f"{spec}: write NAME, enroll:NAME or same:NAME")
        values = self._values(side or "test", name, complete=complete)
        index = self._trials.model_index if side == "enroll" else self._trials.test_index
        is_length = name in _LENGTHS
        try:
            combine = sum if is_length else np.mean
            numbers = np.array([combine([*map(float, each)]) for each in values])
            if name not in _IDS and np.isfinite(numbers).all():
                cuts = tuple(map(float, edges.split(","))) if edges else ()
                return Label(numbers, index, is_length, cuts)
        except ValueError:
            pass
        if edges or is_length:
            raise SpkgmmError(f"{spec}: ranges need a number for every utterance, and as each edge")
        return Label(["+".join(sorted(set(each))) for each in values], index)

    def _values(self, side: str, name: str, *, complete: bool = False) -> list[list[str]]:
        """For each model or test, the value of each of its utterances."""
        data, members = self._models if side == "enroll" else self._tests
        tables = {key.partition("2")[2]: key for key in data.tables if key[3:4] == "2"}
        if name not in tables:
            raise SpkgmmError(
                f"{data.path} has no utt2{name} or spk2{name}; add one (`spkgmm durations` writes "
                f"utt2dur), or choose from {examples(sorted(tables), 12)}"
            )
        table = data.require(tables[name]) if complete else data.tables[tables[name]]
        owners = data.owners(data.scope(tables[name]))
        return [[table.get(owners[utt]) or ABSENT for utt in utts] for utts in members]

    @cached_property
    def _tests(self) -> tuple[DataDir, list[list[str]]]:
        if not self._test:
            raise SpkgmmError("labels come from a data directory; give --test-data")
        return self._test, [[utt] for utt in utterances_named(self._trials.tests, self._test)]

    @cached_property
    def _models(self) -> tuple[DataDir, list[list[str]]]:
        """A model is a speaker of the enrolment data or, as in VoxCeleb, one of its utterances."""
        data, models = self._enrolment or self._tests[0], self._trials.models
        others = [name for name in models if name not in data.spk2utt]
        utts = dict(zip(others, utterances_named(others, data), strict=True))
        return data, [data.spk2utt.get(name) or [utts[name]] for name in models]
