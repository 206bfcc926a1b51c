"""Detection and identification metrics. A trial is accepted when its score reaches the threshold.

The definitions are those of Brümmer and de Villiers, "The BOSARIS Toolkit" (2011).
"""

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.errors import SpkgmmError
from spkgmm.evaluation.defaults import DEFAULT_PRIOR


def equal_error_rate(targets: Floats, nontargets: Floats) -> float:
    """The rate, in percent, at which the ROC's convex hull has equal misses and false alarms."""
    misses, false_alarms = _roc_corners(targets, nontargets)
    return 100 * float(hull_crossing(misses[None], false_alarms[None])[0])


def min_dcf(targets: Floats, nontargets: Floats, *, prior: float = DEFAULT_PRIOR) -> float:
    """The normalised detection cost at the best threshold, with unit costs."""
    return float(_cost(*_roc_corners(targets, nontargets), prior).min())


def actual_dcf(targets: Floats, nontargets: Floats, *, prior: float = DEFAULT_PRIOR) -> float:
    """The normalised detection cost of Bayes decisions, taking scores as log-likelihood ratios."""
    threshold = np.array([np.log((1 - prior) / prior)])
    return float(_cost(*error_rates(targets, nontargets, threshold), prior)[0])


def dcf_curves(targets: Floats, nontargets: Floats) -> tuple[Floats, Floats, Floats]:
    """A range of prior log odds, and the actual and the minimum normalised cost at each."""
    log_odds = np.linspace(-7, 3, 51)
    priors = 1 / (1 + np.exp(-log_odds))
    corners = _roc_corners(targets, nontargets)
    minimum = np.array([_cost(*corners, prior).min() for prior in priors])
    return log_odds, _cost(*error_rates(targets, nontargets, -log_odds), priors), minimum


def cllr(targets: Floats, nontargets: Floats) -> float:
    """The cost, in bits, of the scores as log-likelihood ratios: 1 for scores that are all 0."""
    _check(targets, nontargets)
    # Dividing first keeps the sum finite where the lowest float stands for "certainly not".
    nats = (np.logaddexp(0, wrong, dtype=float) for wrong in (np.negative(targets), nontargets))
    return float(sum((costs / (2 * np.log(2) * len(costs))).sum() for costs in nats))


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


def hull_crossing(misses: Floats, false_alarms: Floats) -> Floats:
    """Where each of R curves' convex hulls meets the diagonal: (R, points) twice -> (R,).

    Starts from the chord between accepting all and accepting none. The point furthest below the
    chord replaces the end on its own side of the diagonal, until no point is below.
    """
    curves = np.arange(len(misses))
    gaps = misses - false_alarms
    # The chord's ends, as (gap, miss rate): it meets the diagonal at gap 0.
    left = np.tile([[-1.0], [0.0]], len(misses))
    right = np.tile([[1.0], [1.0]], len(misses))
    while True:
        slopes = (right[1] - left[1]) / (right[0] - left[0])
        crossings = left[1] - slopes * left[0]
        heights = misses - slopes[:, None] * gaps
        lowest = curves, heights.argmin(axis=1)
        below = heights[lowest] < crossings - 1e-13
        if not below.any():
            return crossings
        point = np.stack([gaps[lowest], misses[lowest]])
        left = np.where(below & (point[0] <= 0), point, left)
        right = np.where(below & (point[0] > 0), point, right)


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


def _roc_corners(targets: Floats, nontargets: Floats) -> tuple[Floats, Floats]:
    """A best threshold is always at a target's score, or above every score."""
    return error_rates(targets, nontargets, np.append(np.unique(targets), np.inf))


def _cost(misses: Floats, false_alarms: Floats, prior: Floats | float) -> Floats:
    return (prior * misses + (1 - prior) * false_alarms) / np.minimum(prior, 1 - prior)


def _check(targets: Floats, nontargets: Floats) -> None:
    if not len(targets) or not len(nontargets):
        raise SpkgmmError(
            f"there are {len(targets)} target and {len(nontargets)} non-target trials; "
            "error rates need some of each"
        )
    if not (np.isfinite(targets).all() and np.isfinite(nontargets).all()):
        raise SpkgmmError("some scores are NaN or infinite; score those trials again")
