"""Fusion of the streams' scores into one log-likelihood ratio.

Each stream's weight, and the offset, depend on the qualities of both sides of a trial: how short
the speech is and, where the system measures it, how degraded.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.features.conditions import degradation
from spkgmm.models.logistic import fit_logistic

_HALF_FRAMES = 100  # the shortness of this much speech is one half
_RIDGE = 1e-4
_QUALITY_RIDGE = 1e-3
_FUSION_RIDGE = 2e-3  # pulls the streams' weights towards the preset's
_FUSION_QUALITY_RIDGE = 2e-2


class Trials(NamedTuple):
    """N trials among held-out speakers."""

    scores: Floats  # (N, streams)
    model_qualities: Floats  # (N, Q)
    test_qualities: Floats  # (N, Q)
    is_target: Bools


def qualities(frames: Ints, conditions: Floats) -> Floats:
    """(N, Q), of N models or utterances. 0 is the best of each, and 1 the worst."""
    shortness = _HALF_FRAMES / (_HALF_FRAMES + frames)
    return np.column_stack([shortness, degradation(conditions)] if conditions.size else [shortness])


@dataclass(frozen=True)
class Calibration:
    kind: ClassVar[str] = "logistic"
    weights: Floats  # (streams + 1, Q + 1, Q + 1): a bilinear form for each, the offset's last
    seen: Floats  # (3, Q): the least, the usual and the greatest of each quality

    def apply(self, scores: Floats, model_qualities: Floats, test_qualities: Floats) -> Floats:
        """From (streams, M, U) to (M, U)."""
        models, tests = _factors(model_qualities, self.seen), _factors(test_qualities, self.seen)
        weights = models @ self.weights.astype(np.float32) @ tests.T
        return np.einsum("smu,smu->mu", weights[:-1], scores) + weights[-1]


def fit_calibration(trials: Trials, stream_weights: Sequence[float]) -> Calibration:
    """Logistic regression, which leaves the preset's weights only as far as the trials demand."""
    both = np.concatenate([trials.model_qualities, trials.test_qualities])
    seen = np.quantile(both, [0.002, 0.5, 0.998], axis=0)
    mixtures, forms = _mixtures(stream_weights), _forms(both.shape[1])
    models, tests = _factors(trials.model_qualities, seen), _factors(trials.test_qualities, seen)
    mixed = np.column_stack([trials.scores, np.ones(len(models))]) @ mixtures.T
    formed = np.vecdot(models @ forms, tests).T
    terms = (mixed[:, :, None] * formed[:, None, :]).reshape(len(mixed), -1)
    ridges = np.full((len(mixtures), len(forms)), _FUSION_QUALITY_RIDGE)
    ridges[:2], ridges[2:, 0] = _QUALITY_RIDGE, _FUSION_RIDGE
    ridges[:2, :3] = _RIDGE
    fitted = fit_logistic(terms[:, 1:], trials.is_target, ridges.ravel()[1:])  # the first is 1
    weights = np.roll(fitted, 1).reshape(ridges.shape)
    return Calibration(np.einsum("kf,ks,fij->sij", weights, mixtures, forms), seen)


def _factors(qualities: Floats, seen: Floats) -> Floats:
    """(N, Q + 1). Nothing is extrapolated to qualities that calibration never met."""
    least, usual, greatest = seen
    return np.insert(qualities.clip(least, greatest) - usual, 0, 1, axis=1).astype(np.float32)


def _mixtures(stream_weights: Sequence[float]) -> Floats:
    """Rows that give the offset, the preset's average, and each stream's departure from it."""
    count = len(stream_weights)
    unit = np.eye(count + 1)
    average = np.append(stream_weights, 0) / sum(stream_weights)
    return np.vstack([unit[-1], average, unit[: count * (count > 1)] - average])


def _forms(count: int) -> Floats:
    """A constant and each side's shortness; then each degradation, of either side and of both."""
    unit = np.eye(count + 1)
    forms = [np.outer(unit[model], unit[test]) for model, test in ((0, 0), (1, 0), (0, 1))]
    for each in unit[2:]:
        forms += [np.outer(each, unit[0]) + np.outer(unit[0], each), np.outer(each, each)]
    return np.stack(forms)
