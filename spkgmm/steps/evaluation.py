"""Evaluate score files against their trial list: overall, by language and by other labels."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.errors import SpkgmmError
from spkgmm.evaluation.cells import cell_masks, has_both
from spkgmm.evaluation.defaults import DEFAULT_PRIOR
from spkgmm.evaluation.figures import Figures, measure
from spkgmm.evaluation.labels import Label, TrialData
from spkgmm.evaluation.scores import read_scores
from spkgmm.evaluation.speakers import infer_speakers
from spkgmm.evaluation.trials import Trials, read_trials

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """The figures of all trials and, where data was given, of groups of them.

    `language_pairs` is keyed by enrolment and test language, `cells` by `matched`, `cross`,
    `worst` and `best`, and `by` by label and then value. `unscored` trials were left out.
    """

    prior: float
    overall: Figures
    language_pairs: dict[tuple[str, str], Figures] = field(default_factory=dict)
    cells: dict[str, Figures] = field(default_factory=dict)
    by: dict[str, dict[str, Figures]] = field(default_factory=dict)
    unscored: int = 0


class Options(TypedDict, total=False):
    """The options of `spkgmm evaluate`, by the same names."""

    prior: float
    enroll_data: Path | str | None
    test_data: Path | str | None
    by: Sequence[str]
    skip_missing: bool
    trial_columns: str | None
    score_columns: str | None


def evaluate(trials: Path | str, scores: Path | str, **options: Unpack[Options]) -> Evaluation:
    """Join scores to labelled trials and measure them, with intervals."""
    return compare_scores(trials, [scores], **options)[0]


def compare_scores(
    trials: Path | str,
    scores: Sequence[Path | str],
    *,
    prior: float = DEFAULT_PRIOR,
    enroll_data: Path | str | None = None,
    test_data: Path | str | None = None,
    by: Sequence[str] = (),
    skip_missing: bool = False,
    trial_columns: str | None = None,
    score_columns: str | None = None,
) -> list[Evaluation]:
    """Evaluate each score file on the same trials, with its paired differences from the first."""
    if not 0 < prior < 1:
        raise SpkgmmError(f"the prior is {prior}; give a probability between 0 and 1")
    if enroll_data and not test_data:
        raise SpkgmmError("--enroll-data needs --test-data too; give both")
    whole = read_trials(Path(trials), trial_columns)
    systems = [
        read_scores(Path(path), whole, score_columns, missing_ok=skip_missing) for path in scores
    ]
    listed, systems = _scored_by_all(whole, systems)
    is_target = listed.labels(trials)
    data = TrialData(listed, enroll_data, test_data)
    labels = {spec: data.label(spec) for spec in by}
    speakers = infer_speakers(listed, is_target, data.speakers())
    results = [
        Evaluation(prior, figures, by={spec: {} for spec in by}, unscored=len(whole) - len(listed))
        for figures in measure(speakers, systems, slice(None), prior)
    ]

    def measured(chosen: Bools | Ints) -> Iterator[tuple[Evaluation, Figures]]:
        return zip(results, measure(speakers, systems, chosen, prior), strict=True)

    if data.has_languages:
        for pair, numbers in _language_pairs(data, is_target):
            for result, figures in measured(numbers):
                result.language_pairs[pair] = figures
        for name, mask in cell_masks(is_target, data.label("same:lang").index == 1).items():
            for result, figures in measured(mask):
                result.cells[name] = figures
    elif enroll_data and not by:
        log.info("figures by language need utt2lang in both data directories")
    for spec, label in labels.items():
        for value, numbers in _measurable(spec, label, is_target):
            for result, figures in measured(numbers):
                result.by[spec][value] = figures
    return results


def _scored_by_all(trials: Trials, systems: list[Floats]) -> tuple[Trials, list[Floats]]:
    missing = np.logical_or.reduce([np.isnan(scores) for scores in systems])
    if not missing.any():
        return trials, systems
    if missing.all():
        raise SpkgmmError("no trial is in every file; check that the files belong together")
    names = trials.describe(trials.keys()[missing])
    log.warning(
        "left out %d of %d trials, which lack a score: %s", missing.sum(), len(trials), names
    )
    return trials.subset(~missing), [scores[~missing] for scores in systems]


def _language_pairs(data: TrialData, is_target: Bools) -> Iterator[tuple[tuple[str, str], Ints]]:
    spoken, left = data.label("lang", complete=True), 0
    for enrolment, row in data.label("enroll:lang", complete=True).groups():
        for test, columns in replace(spoken, index=spoken.index[row]).groups():
            if has_both(is_target[row[columns]]):
                yield (enrolment, test), row[columns]
            else:
                left += len(columns)
    if left:
        log.info("%d trial(s) are in language pairs that lack targets or non-targets", left)


def _measurable(spec: str, label: Label, is_target: Bools) -> Iterator[tuple[str, Ints]]:
    """A group of targets alone, such as the same-session ones, meets all the non-targets."""
    left = 0
    for value, numbers in label.groups():
        if not is_target[numbers].any():
            left += len(numbers)
        elif is_target[numbers].all():
            yield value, np.append(numbers, np.flatnonzero(~is_target))
        else:
            yield value, numbers
    if left:
        log.info("by %s, %d trial(s) are in groups that have no targets", spec, left)
