"""Trials divided by whether a test is in a language of the enrolment: the four cells."""

from collections.abc import Iterable, Sequence

import numpy as np

from spkgmm.arrays import Bools
from spkgmm.evaluation.trials import Trials

# Whether a cell's targets, and its non-targets, are tested in a language of the enrolment.
CELLS = {
    "matched": (True, True),
    "cross": (False, False),
    "worst": (False, True),
    "best": (True, False),
}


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
