"""Calibrate one system's scores or fuse several: fit on one trial list, and apply to another."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.artifacts.outputs import write_file
from spkgmm.errors import SpkgmmError, examples
from spkgmm.evaluation.labels import Label, TrialData
from spkgmm.evaluation.scores import SCORES_START, read_own_trials, read_scores, write_scores
from spkgmm.evaluation.trials import Trials, read_trials
from spkgmm.models.logistic import fit_logistic

log = logging.getLogger(__name__)

_RIDGE = 1e-7  # only to settle inputs that repeat each other
_MOST_VALUES = 50
_LARGEST_SCORE = 1e12


def fuse(
    dev_trials: Path,
    dev_scores: Sequence[Path],
    scores: Sequence[Path],
    output: Path,
    *,
    prior: float = 0.5,
    side_info: Sequence[str] = (),
    enroll_data: Path | None = None,
    test_data: Path | None = None,
    dev_enroll_data: Path | None = None,
    dev_test_data: Path | None = None,
    trial_columns: str | None = None,
    score_columns: str | None = None,
) -> list[tuple[str, float]]:
    """Write a log-likelihood ratio for each trial of `scores[0]`, and return each term's weight."""
    development = read_trials(dev_trials, trial_columns)
    is_target = development.labels(dev_trials)
    trials, first = read_own_trials(scores[0], score_columns)
    dev_data = TrialData(development, dev_enroll_data or enroll_data, dev_test_data or test_data)
    data = TrialData(trials, enroll_data, test_data)
    inputs = chain([dev_trials], dev_scores, scores, dev_data.inputs(), data.inputs())
    with write_file(output, inputs, like=SCORES_START) as path:
        names = [str(each) for each in scores]
        fitted = [read_scores(each, development, score_columns) for each in dev_scores]
        applied = [first, *(read_scores(each, trials, score_columns) for each in scores[1:])]
        for source, values in zip([*dev_scores, *scores], fitted + applied, strict=True):
            if np.abs(values).max() > _LARGEST_SCORE:
                raise SpkgmmError(
                    f"{source} has scores of a size over {_LARGEST_SCORE:g}, which would swamp "
                    "the rest; if they stand for failed trials, score those again or remove them"
                )
        for spec in side_info:
            labels = dev_data.label(spec, complete=True), data.label(spec, complete=True)
            for name, dev_term, term in _side_terms(spec, *labels):
                names.append(name)
                fitted.append(dev_term)
                applied.append(term)
        terms = np.column_stack(fitted)
        weights = fit_logistic(terms, is_target, _RIDGE, prior=prior)
        if (fused := terms @ weights[:-1])[is_target].min() > fused[~is_target].max():
            # With no error to go by, the best weights are infinite. Claim less than the list shows.
            log.warning(
                "the systems make no errors on %s; a harder list would fit better", dev_trials
            )
            fewest = min(is_target.sum(), (~is_target).sum())
            weights = fit_logistic(terms, is_target, min(prior, 1 - prior) / fewest, prior=prior)
        write_scores(path, trials, np.column_stack(applied) @ weights[:-1] + weights[-1])
    if shared := _shared_trials(development, trials):
        log.warning(
            "%d trial(s) are in %s too, so their figures are optimistic", shared, dev_trials
        )
    return list(zip([*names, "offset"], weights.tolist(), strict=True))


def _side_terms(spec: str, fitted: Label, applied: Label) -> Iterator[tuple[str, Floats, Floats]]:
    """A number is one term, a length by its log. Each value but the first of any other is one."""
    if not isinstance(fitted.values, list) and not isinstance(applied.values, list):
        dev_term, term = fitted.values[fitted.index], applied.values[applied.index]
        if fitted.is_length:
            yield f"log {spec}", np.log(dev_term.clip(0.01)), np.log(term.clip(0.01))
        else:
            yield spec, dev_term, term
        return
    dev_values, values = (np.array(label.values, str) for label in (fitted, applied))
    known = np.unique(dev_values[np.unique(fitted.index)])
    if len(known) > _MOST_VALUES:
        raise SpkgmmError(
            f"{spec} has over {_MOST_VALUES} values, too many to fit; try same:{spec}"
        )
    if len(unseen := np.setdiff1d(values[np.unique(applied.index)], known)):
        raise SpkgmmError(
            f"no development trial has {spec} {examples(unseen)}; add some, or leave the label out"
        )
    for value in known[1:]:
        dev_term, term = (dev_values == value)[fitted.index], (values == value)[applied.index]
        yield f"{spec} = {value}", dev_term.astype(float), term.astype(float)


def _shared_trials(one: Trials, other: Trials) -> int:
    return int(np.isin(one.keys(), other.numbered_as(one).keys(), assume_unique=True).sum())
