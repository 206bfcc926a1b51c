"""Calibrating a system, and learning how far to trust it, from trials among held-out speakers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from spkgmm import parallel
from spkgmm.arrays import Bools, Floats
from spkgmm.systems.back_ends.base import stack
from spkgmm.systems.calibration import Calibration, Trials, fit_calibration, qualities
from spkgmm.systems.labels import Labels
from spkgmm.systems.reliability import RATES, Reliability
from spkgmm.systems.stream import Stream
from spkgmm.systems.system import System
from spkgmm.training.background import Background
from spkgmm.training.familiarity import known_conditions, known_sounds
from spkgmm.training.held_out import Fold, plan_folds

_IMPOSTOR_TRIALS = 60_000  # more only slow the fit
_ERRORS_NEEDED = 30  # to measure a rate (Doddington's rule)
_SAFE_RATE = 0.05  # of impostors, among typical claims at even odds

StreamFitter = Callable[[Background, int], Stream]


def calibrated(
    system: System, background: Background, fit: StreamFitter, rounds: int = 1
) -> System:
    """`fit` makes a stream again from some of the background. Too few speakers change nothing."""
    if not (folds := plan_folds(background.labels, rounds)):
        return system
    streams = len(system.streams)
    tasks = [(fold, stream) for fold in folds for stream in range(streams)]
    done = list(parallel.run(partial(_scores, background, fit), tasks, "calibration", once=True))
    scores = [np.stack(done[at : at + streams]) for at in range(0, len(done), streams)]
    return with_calibration(system, background, folds, scores)


def with_calibration(
    system: System, background: Background, folds: Sequence[Fold], scores: Sequence[Floats]
) -> System:
    """`scores` are each fold's (streams, M, U)."""
    labels, rng = background.labels, np.random.default_rng(0)
    impostor_trials = sum(int(fold.is_impostor.sum()) for fold in folds)
    samples = []
    for fold, matrix in zip(folds, scores, strict=True):
        is_drawn = rng.random(fold.is_impostor.shape) < _IMPOSTOR_TRIALS / impostor_trials
        samples.append(_trials(fold, matrix, fold.is_target | fold.is_impostor & is_drawn, labels))
    trials = Trials(*map(np.concatenate, zip(*samples, strict=True)))
    calibration = fit_calibration(trials, system.config.weights)
    every, typical = _impostor_scores(calibration, labels, folds, scores)
    reliability = Reliability(
        thresholds=np.maximum(np.quantile(every, 1 - RATES), np.quantile(typical, 1 - RATES)),
        lowest_rate=_lowest_rate(labels, folds, impostor_trials),
        margin=float(np.quantile(typical, 1 - _SAFE_RATE)),
        conditions=known_conditions(labels, folds),
        sounds=known_sounds(background, folds),
    )
    return replace(system, calibration=calibration, reliability=reliability)


def _scores(background: Background, fit: StreamFitter, task: tuple[Fold, int]) -> Floats:
    """Adaptive S-norm gets the same share of the fold's smaller cohort as of the whole one."""
    fold, index = task
    config, languages = background.config, background.labels.languages
    closest = max(2, config.cohort.closest * len(fold.training) // len(languages))
    config = replace(config, cohort=replace(config.cohort, closest=closest))
    stream = fit(replace(background.take(fold.training), config=config), index)
    found = map(stream.back_end.statistics, background.read(fold.rows, index))
    statistics = dict(zip(fold.rows, found, strict=True))
    models = [
        stream.enroll([statistics[row] for row in rows], list(languages[rows]))
        for rows in fold.enrolments
    ]
    return stream.score(stack(models), [statistics[row] for row in fold.tests])


def _qualities(fold: Fold, labels: Labels) -> tuple[Floats, Floats]:
    conditions = fold.enrolment_averages(labels.conditions, labels)
    tests = qualities(labels.frames[fold.tests], labels.conditions[fold.tests])
    return qualities(fold.enrolment_frames(labels), conditions), tests


def _trials(fold: Fold, scores: Floats, chosen: Bools, labels: Labels) -> Trials:
    (rows, columns), (models, tests) = np.nonzero(chosen), _qualities(fold, labels)
    return Trials(scores[:, chosen].T, models[rows], tests[columns], fold.is_target[chosen])


def _impostor_scores(
    calibration: Calibration, labels: Labels, folds: Sequence[Fold], scores: Sequence[Floats]
) -> tuple[Floats, Floats]:
    """Of every impostor trial, and of the typical ones."""
    every, typical = [], []
    for fold, matrix in zip(folds, scores, strict=True):
        ratios = calibration.apply(matrix, *_qualities(fold, labels))
        every.append(ratios[fold.is_impostor])
        typical.append(ratios[fold.is_impostor & fold.is_typical])
    return np.concatenate(every), np.concatenate(typical)


def _lowest_rate(labels: Labels, folds: Sequence[Fold], impostor_trials: int) -> float:
    """Trials of the same two speakers are alike, so a rate needs pairs as well as trials."""
    held_out = [set(labels.speakers[fold.tests]) for fold in folds]
    pairs = {(one, other) for each in held_out for one in each for other in each - {one}}
    return float(f"{max(1 / len(pairs), _ERRORS_NEEDED / impostor_trials):.1g}")
