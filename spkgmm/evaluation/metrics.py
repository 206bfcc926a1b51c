"""Detection and identification metrics. A trial is accepted when its score reaches the threshold.

The definitions are those of Brümmer and de Villiers, "The BOSARIS Toolkit" (2011).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.errors import SpkgmmError
from spkgmm.evaluation.defaults import DEFAULT_PRIOR


class EqualErrorPoint(NamedTuple):
    """A point of the ROC's convex hull: `upper_share` of the way between two thresholds."""

    rate: float
    lower: float
    upper: float
    upper_share: float
    prior: float  # the one at which both thresholds are best
    single_threshold_rate: float  # the lowest that one threshold holds both errors to

    def rejections(self, scores: Floats) -> Floats:
        """How much of each trial is rejected: none, all, or the upper threshold's share."""
        shares = np.where(scores < np.float64(self.upper), self.upper_share, 0.0)
        shares[scores < np.float64(self.lower)] = 1
        return shares


def equal_error_rate(targets: Floats, nontargets: Floats) -> float:
    """The rate, in percent, at which the ROC's convex hull has equal misses and false alarms."""
    return 100 * equal_error_point(targets, nontargets).rate


def equal_error_point(targets: Floats, nontargets: Floats) -> EqualErrorPoint:
    """Start from the chord between accepting all and accepting none.

    The corner furthest below the chord replaces the end on its own side of the diagonal, until no
    corner is below.
    """
    thresholds = _corner_thresholds(targets)
    misses, false_alarms = error_rates(targets, nontargets, thresholds)
    gaps = misses - false_alarms
    lower, upper = 0, len(thresholds) - 1
    while True:
        slope = (misses[upper] - misses[lower]) / (gaps[upper] - gaps[lower])
        heights = misses - slope * gaps
        lowest = int(heights.argmin())
        if heights[lowest] > heights[lower] - 1e-13:
            share = -gaps[lower] / (gaps[upper] - gaps[lower])
            ends = thresholds[lower], thresholds[upper]
            single = float(np.maximum(misses, false_alarms).min())
            return EqualErrorPoint(float(heights[lower]), *ends, share, 1 - slope, single)
        lower, upper = (lowest, upper) if gaps[lowest] <= 0 else (lower, lowest)


def min_dcf(targets: Floats, nontargets: Floats, *, prior: float = DEFAULT_PRIOR) -> float:
    """The normalised detection cost at the best threshold, with unit costs."""
    return float(detection_cost(*_roc_corners(targets, nontargets), prior).min())


def actual_dcf(targets: Floats, nontargets: Floats, *, prior: float = DEFAULT_PRIOR) -> float:
    """The normalised detection cost of Bayes decisions, taking scores as log-likelihood ratios."""
    threshold = np.array([bayes_threshold(prior)])
    return float(detection_cost(*error_rates(targets, nontargets, threshold), prior)[0])


def dcf_curves(targets: Floats, nontargets: Floats) -> tuple[Floats, Floats, Floats]:
    """A range of prior log odds, and the actual and the minimum normalised cost at each."""
    log_odds = np.linspace(-7, 3, 51)
    priors = 1 / (1 + np.exp(-log_odds))
    corners = _roc_corners(targets, nontargets)
    minimum = np.array([detection_cost(*corners, prior).min() for prior in priors])
    return log_odds, detection_cost(*error_rates(targets, nontargets, -log_odds), priors), minimum


def cllr(targets: Floats, nontargets: Floats) -> float:
    """The cost, in bits, of the scores as log-likelihood ratios: 1 for scores that are all 0."""
    # Dividing first keeps the sum finite where the lowest float stands for "certainly not".
    return float(sum((losses / len(losses)).sum() for losses in log_losses(targets, nontargets)))


def min_cllr(targets: Floats, nontargets: Floats) -> float:
    """Cllr after the best monotonic calibration, found by pooling adjacent violators."""
    from scipy.optimize import isotonic_regression
    from scipy.special import entr

    misses, false_alarms = det_curve(targets, nontargets)
    target_mass = np.diff(misses)
    mass = target_mass - np.diff(false_alarms)
    posteriors = isotonic_regression(target_mass / mass, weights=mass).x.clip(0, 1)
    return float(mass @ (entr(posteriors) + entr(1 - posteriors)) / (2 * np.log(2)))


def det_curve(targets: Floats, nontargets: Floats) -> tuple[Floats, Floats]:
    """Miss and false-alarm rates, as fractions, from accepting every trial to accepting none.

    These are the curve's corners: the points at each target score and just above it.
    """
    scores = np.unique(np.asarray(targets, float))
    thresholds = np.column_stack([scores, np.nextafter(scores, np.inf)]).ravel()
    misses, false_alarms = error_rates(targets, nontargets, np.r_[-np.inf, thresholds, np.inf])
    moved = np.r_[True, (np.diff(misses) != 0) | (np.diff(false_alarms) != 0)]
    return misses[moved], false_alarms[moved]


def error_rates(targets: Floats, nontargets: Floats, thresholds: Floats) -> tuple[Floats, Floats]:
    """Miss and false-alarm rates, as fractions, at each threshold."""
    _check(targets, nontargets)
    misses = np.searchsorted(np.sort(targets), thresholds)
    false_alarms = len(nontargets) - np.searchsorted(np.sort(nontargets), thresholds)
    return misses / len(targets), false_alarms / len(nontargets)


def identifications(scores: Floats, is_target: Bools, test_index: Ints) -> tuple[Ints, Bools]:
    """The tests that have both target and non-target trials, and whether a target scored highest.

    A tie with a non-target is not a win.
    """
    best = np.full((2, int(test_index.max(initial=-1)) + 1), -np.inf)
    for row, chosen in zip(best, (is_target, ~is_target), strict=True):
        np.maximum.at(row, test_index[chosen], scores[chosen].astype(float))
    tests = np.flatnonzero((best > -np.inf).all(axis=0))
    return tests, best[0, tests] > best[1, tests]


def identification_rate(scores: Floats, is_target: Bools, test_index: Ints) -> float | None:
    """The percentage of `identifications` that are right, or None where there are none."""
    _, right = identifications(scores, is_target, test_index)
    return 100 * float(right.mean()) if len(right) else None


def bayes_threshold(prior: float) -> float:
    return np.log((1 - prior) / prior)


def detection_cost(misses: ArrayLike, false_alarms: ArrayLike, prior: Floats | float) -> Floats:
    """Normalised, so that the better fixed decision costs 1."""
    better = np.minimum(prior, 1 - prior)
    return np.multiply(prior / better, misses) + np.multiply((1 - prior) / better, false_alarms)


def log_losses(targets: Floats, nontargets: Floats) -> tuple[Floats, Floats]:
    """Half of each trial's cost in bits, so that the two kinds' means add up to Cllr."""
    _check(targets, nontargets)
    nats = (
        np.logaddexp(0, np.negative(targets), dtype=float),
        np.logaddexp(0, nontargets, dtype=float),
    )
    return nats[0] / np.log(4), nats[1] / np.log(4)


def _corner_thresholds(targets: Floats) -> Floats:
    """A best threshold is always at a target's score, or beyond every score."""
    return np.r_[-np.inf, np.unique(targets), np.inf]


def _roc_corners(targets: Floats, nontargets: Floats) -> tuple[Floats, Floats]:
    return error_rates(targets, nontargets, _corner_thresholds(targets))


def _check(targets: Floats, nontargets: Floats) -> None:
    if not len(targets) or not len(nontargets):
        raise SpkgmmError(
            f"there are {len(targets)} target and {len(nontargets)} non-target trials; "
            "error rates need some of each"
        )
    if not (np.isfinite(targets).all() and np.isfinite(nontargets).all()):
        raise SpkgmmError("some scores are NaN or infinite; score those trials again")
