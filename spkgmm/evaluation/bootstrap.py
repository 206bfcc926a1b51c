"""Confidence intervals from resampling speakers, on both sides of each trial.

Trials that share a speaker are not independent, so resampling trials gives intervals that are far
too narrow. Here a resample draws speakers with replacement and weights each trial by how often its
speakers were drawn.
"""

from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.evaluation import metrics

CONFIDENCE = 0.95
THRESHOLDS = 128
PAIRS_PER_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure, and its value in each resample: NaN where the resample does not define it."""

    value: float
    resampled: Floats

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% percentile interval, or None when too few resamples define the figure."""
        defined = self.resampled[~np.isnan(self.resampled)]
        if len(defined) <= 2 * len(self.resampled) / 3:
            return None
        low, high = np.quantile(defined, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        return float(low), float(high)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference of two figures from the same `Bootstrap`."""
        return Estimate(self.value - other.value, self.resampled - other.resampled)


class Bootstrap:
    """One seeded set of resamples of the speakers numbered 0 to `speakers` - 1."""

    def __init__(self, speakers: int, *, resamples: int = 1000, seed: int = 0) -> None:
        chances = np.full(speakers, 1 / speakers)
        draws = np.random.default_rng(seed).multinomial(speakers, chances, resamples)
        self.draws = np.ascontiguousarray(draws.T, np.float32)  # (speakers, resamples)

    def mean(self, values: Floats | Bools, speakers: Ints) -> Estimate:
        """The mean of values that each belong to one speaker, such as right identifications."""
        sums = np.bincount(speakers, values, len(self.draws)) @ self.draws
        counts = np.bincount(speakers, minlength=len(self.draws)) @ self.draws
        return Estimate(float(np.mean(values)), sums / np.where(counts > 0, counts, np.nan))

    def equal_error_rate(
        self, scores: Floats, is_target: Bools, model_speakers: Ints, test_speakers: Ints
    ) -> Estimate:
        """The convex-hull EER in percent. Each argument has one value for each trial.

        The value is exact; resamples use a fixed grid of thresholds.
        """
        value = metrics.equal_error_rate(scores[is_target], scores[~is_target])
        thresholds = _threshold_grid(scores[is_target])
        bins = np.searchsorted(thresholds, scores, side="right")
        pairs = model_speakers.astype(np.int64) * len(self.draws) + test_speakers
        misses, rejections = (
            self._shares_below(bins[chosen], pairs[chosen], len(thresholds))
            for chosen in (is_target, ~is_target)
        )
        defined = ~np.isnan(misses[:, 0] + rejections[:, 0])
        resampled = np.full(len(defined), np.nan)
        resampled[defined] = 100 * metrics.hull_crossing(misses[defined], 1 - rejections[defined])
        return Estimate(value, resampled)

    def _shares_below(self, bins: Ints, pairs: Ints, thresholds: int) -> Floats:
        """The weighted share of trials below each threshold: (resamples, thresholds)."""
        width = thresholds + 1
        cells, counts = np.unique(pairs * width + bins, return_counts=True)
        distinct, rows = np.unique(cells // width, return_inverse=True)
        totals = np.zeros((self.draws.shape[1], width))
        for start in range(0, len(distinct), PAIRS_PER_BLOCK):
            block = distinct[start : start + PAIRS_PER_BLOCK]
            inside = slice(*np.searchsorted(rows, [start, start + len(block)]))
            histograms = np.zeros((len(block), width), np.float32)
            histograms[rows[inside] - start, cells[inside] % width] = counts[inside]
            totals += self._weights(block).T @ histograms
        below = totals.cumsum(axis=1)
        return below[:, :-1] / np.where(below[:, -1:] > 0, below[:, -1:], np.nan)

    def _weights(self, pairs: Ints) -> Floats:
        """(pairs, resamples). A speaker drawn twice has their own trials twice, not four times."""
        models, tests = np.divmod(pairs, len(self.draws))
        weights = self.draws[tests]
        weights[models == tests] = 1
        weights *= self.draws[models]
        return weights


def _threshold_grid(targets: Floats) -> Floats:
    """Target scores at evenly spaced ratios of the miss rate, so low rates keep their precision."""
    if len(targets) <= THRESHOLDS:
        return np.unique(targets)
    ranks = np.geomspace(1, len(targets), THRESHOLDS).round().astype(int) - 1
    return np.unique(np.sort(targets)[ranks])
