"""Confidence intervals from resampling speakers: each is left out in turn, from both sides.

Trials that share a speaker are not independent, so resampling trials gives intervals that are far
too narrow. At its threshold, each detection metric is a mean loss of the targets plus one of the
non-targets, so leaving every speaker out costs one pass over the trials.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.evaluation import metrics

CONFIDENCE = 0.95
BLOCK_TRIALS = 1 << 20
PAIR_SLOTS = 1_048_573  # a prime; pairs of over 1,023 speakers share slots, to bound memory


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure, and its value without each speaker: NaN where nothing is left to define it."""

    value: float
    resampled: Floats
    ceiling: float | None = None  # the figure lies between 0 and this, which may be infinite
    pair_shifts: Floats | float = 0.0  # how far each pair of speakers' trials move the figure
    speakers: float = math.inf  # how many carry the figure, counting those with few trials less
    optimism: float = 0.0  # how far the figure may read low by being fitted to these trials

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval. None with too few speakers, or a rate that never varies, such as 0."""
        margin = self._margin()
        if not math.isfinite(margin):
            return None
        if self.ceiling is None:
            return self.value - margin, self.value + margin
        if min(margin, self.value, self.ceiling - self.value) < 1e-9:
            return None
        # A low rate is less certain upwards than downwards, but about equally so in its log odds.
        step = min(margin / (self.value * (1 - self.value / self.ceiling)), 20)
        cautious = self.value + min(self.optimism, margin, (self.ceiling - self.value) / 2)
        return _moved(self.value, -step, self.ceiling), _moved(cautious, step, self.ceiling)

    @np.errstate(all="ignore")
    def _margin(self) -> float:
        """The standard error times Student's t."""
        from scipy.special import stdtrit

        speakers = min(self.speakers, len(self.resampled))
        if round(speakers) < 3:
            return math.nan
        squares = np.square(self.resampled - self.value)
        total = squares.sum()
        # A non-target trial leaves with either speaker, so its own noise is counted twice.
        variance = max(total - np.square(self.pair_shifts).sum(), total / 2)
        # A variance that a few speakers account for is itself uncertain (Satterthwaite).
        freedom = min(speakers - 1, np.fmax(3 * total**2 / (squares @ squares) - 2, 3))
        error = np.sqrt(variance * (speakers - 1) / speakers)
        return float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * error)

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value + other.value,
            self.resampled + other.resampled,
            pair_shifts=self.pair_shifts + other.pair_shifts,
            speakers=min(self.speakers, other.speakers),
        )

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference of two figures from the same `Jackknife`."""
        return self + Estimate(
            -other.value, -other.resampled, None, -other.pair_shifts, other.speakers
        )


@dataclass(frozen=True)
class Jackknife:
    """Estimates over the speakers numbered 0 to `speakers` - 1."""

    speakers: int

    def mean(self, values: Floats, speakers: Ints, ceiling: float | None = None) -> Estimate:
        """The mean of values that each belong to one speaker, such as right identifications."""
        return replace(_Sample(self.speakers, speakers, speakers).mean(values), ceiling=ceiling)

    def costs(self, is_target: Bools, model_speakers: Ints, test_speakers: Ints) -> "Costs":
        """Each argument has one value for each trial."""
        targets, nontargets = (
            _Sample(self.speakers, model_speakers[chosen], test_speakers[chosen])
            for chosen in (is_target, ~is_target)
        )
        return Costs(targets, nontargets)

    def equal_error_rate(
        self, scores: Floats, is_target: Bools, model_speakers: Ints, test_speakers: Ints
    ) -> Estimate:
        costs = self.costs(is_target, model_speakers, test_speakers)
        return costs.equal_error_rate(scores[is_target], scores[~is_target])


@dataclass(frozen=True)
class Costs:
    """The metrics of one set of trials, for any system's target and non-target scores."""

    _targets: "_Sample"
    _nontargets: "_Sample"

    def equal_error_rate(self, targets: Floats, nontargets: Floats) -> Estimate:
        """In percent. To first order, it moves as the cost does for which its point is best."""
        point = metrics.equal_error_point(targets, nontargets)
        misses = 100 * point.prior * point.rejections(targets)
        false_alarms = 100 * (1 - point.prior) * (1 - point.rejections(nontargets))
        estimate = self._sum(misses, false_alarms, ceiling=100)
        exact = 100 * point.rate
        return replace(
            estimate,
            value=exact,
            resampled=estimate.resampled - estimate.value + exact,
            optimism=100 * point.single_threshold_rate - exact,  # a hull hugs its lucky corners
        )

    def actual_dcf(self, targets: Floats, nontargets: Floats, prior: float) -> Estimate:
        threshold = metrics.bayes_threshold(prior)
        misses = metrics.detection_cost(targets < threshold, 0.0, prior)
        false_alarms = metrics.detection_cost(0.0, nontargets >= threshold, prior)
        return self._sum(misses, false_alarms, ceiling=math.inf)

    def cllr(self, targets: Floats, nontargets: Floats) -> Estimate:
        return self._sum(*metrics.log_losses(targets, nontargets), ceiling=math.inf)

    def _sum(self, target_losses: Floats, nontarget_losses: Floats, ceiling: float) -> Estimate:
        total = self._targets.mean(target_losses) + self._nontargets.mean(nontarget_losses)
        return replace(total, ceiling=ceiling)


class _Sample:
    """Items, such as trials, that each involve one speaker or two."""

    def __init__(self, speakers: int, first: Ints, second: Ints) -> None:
        self._speakers, self._first, self._second = speakers, first, second
        self._counts, self._pair_counts = self._sums(np.broadcast_to(1.0, len(first)))

    def mean(self, values: Floats) -> Estimate:
        shares = values / len(values)  # dividing first keeps the sums of huge losses finite
        mean = float(shares.sum())
        sums, pair_sums = self._sums(shares)
        kept = 1 - self._counts / len(values)
        return Estimate(
            mean,
            (mean - sums) / np.where(kept > 0, kept, np.nan),
            pair_shifts=pair_sums - mean * (self._pair_counts / len(values)),
            speakers=self._counts.sum() ** 2 / (self._counts @ self._counts),
        )

    def _sums(self, values: Floats) -> tuple[Floats, Floats | float]:
        """The sum of the values of each speaker, and of each pair of different speakers."""
        sums, slots = np.zeros(self._speakers), min(self._speakers**2, PAIR_SLOTS)
        pair_sums: Floats | float = 0.0
        for start in range(0, len(values), BLOCK_TRIALS):
            rows = start + np.flatnonzero(values[start : start + BLOCK_TRIALS])
            first, second, weights = self._first[rows], self._second[rows], values[rows]
            sums += np.bincount(first, weights, self._speakers)
            if (differ := first != second).any():
                sums += np.bincount(second, weights * differ, self._speakers)
                pairs = np.minimum(first, second, dtype=np.int64) * self._speakers
                pairs += np.maximum(first, second)
                pair_sums += np.bincount(pairs % slots, weights * differ, slots)
        return sums, pair_sums


def _moved(value: float, log_odds: float, ceiling: float) -> float:
    odds = value / (1 - value / ceiling) * math.exp(log_odds)
    return odds / (1 + odds / ceiling)
