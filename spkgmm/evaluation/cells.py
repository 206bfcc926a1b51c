"""Trials divided by whether a test is in a language of the enrolment: the four cells."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from spkgmm.arrays import Bools, Ints
from spkgmm.evaluation.trials import Trials

# Whether a cell's targets, and its non-targets, are tested in a language of the enrolment.
CELLS = {
    "matched": (True, True),
    "cross": (False, False),
    "worst": (False, True),
    "best": (True, False),
}


@dataclass(frozen=True, eq=False)
class TrialLanguages:
    """The enrolment and test language of each trial.

    A model enrolled in several languages has a label such as `cmn+eng`, and shares its language
    with a test in any of them.
    """

    enrolment: list[str]
    test: list[str]
    enrolment_index: Ints
    test_index: Ints
    same: Bools

    @classmethod
    def of(
        cls, trials: Trials, model_languages: Sequence[Iterable[str]], test_languages: Sequence[str]
    ) -> Self:
        """From the set of languages of each of `trials.models`, and that of each of its tests."""
        of_model = [tuple(sorted(set(languages))) for languages in model_languages]
        enrolment, test = sorted(set(of_model)), sorted(set(test_languages))
        rows = np.array([enrolment.index(each) for each in of_model], np.int32)[trials.model_index]
        columns = np.searchsorted(test, test_languages).astype(np.int32)[trials.test_index]
        shared = np.array([[language in enrolled for language in test] for enrolled in enrolment])
        labels = ["+".join(languages) for languages in enrolment]
        return cls(labels, test, rows, columns, shared[rows, columns])

    def pairs(self, is_target: Bools) -> Iterator[tuple[tuple[str, str], Ints]]:
        """The trial numbers of each pair of languages that has both targets and non-targets."""
        for row, enrolment in enumerate(self.enrolment):
            in_row = np.flatnonzero(self.enrolment_index == row)
            columns = self.test_index[in_row]
            for column, test in enumerate(self.test):
                chosen = in_row[columns == column]
                if has_both(is_target[chosen]):
                    yield (enrolment, test), chosen


def shares_value(
    trials: Trials, of_models: Sequence[Iterable[str]], of_tests: Sequence[str]
) -> Bools:
    """Whether each trial's test has one of its model's values, such as the enrolment languages."""
    codes = {value: code for code, value in enumerate(set(of_tests))}
    held = [
        model * len(codes) + codes[value]
        for model, values in enumerate(of_models)
        for value in codes.keys() & values
    ]
    asked = trials.model_index.astype(np.int64) * len(codes)
    asked += np.array([codes[value] for value in of_tests])[trials.test_index]
    return np.isin(asked, held)


def cell_masks(is_target: Bools, same_language: Bools) -> dict[str, Bools]:
    """The trials of each of the `CELLS` that has both targets and non-targets."""
    masks = {name: same_language == np.where(is_target, *same) for name, same in CELLS.items()}
    return {name: mask for name, mask in masks.items() if has_both(is_target[mask])}


def has_both(is_target: Bools) -> bool:
    return bool(is_target.any() and not is_target.all())
