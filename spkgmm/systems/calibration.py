"""Fusion of the streams' scores into one log-likelihood ratio."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.models.logistic import fit_logistic

_RIDGE = 1e-4
_FUSION_RIDGE = 0.01  # pulls the streams' weights towards the preset's
_HALF_FRAMES = 100  # the shortness of this much speech is one half
_SHARED_TERMS = 5


@dataclass(frozen=True)
class Evidence:
    """What is known of each pair of M models and U test utterances."""

    scores: Floats  # (streams, M, U)
    weights: Sequence[float]  # of the streams, before any fitting
    model_frames: Ints  # (M,)
    test_frames: Ints  # (U,)

    @property
    def average(self) -> Floats:
        return np.tensordot(
            np.divide(self.weights, sum(self.weights), dtype=np.float32), self.scores, 1
        )

    def terms(self) -> Floats:
        """(K, M, U): the average, what lets little speech count for less, and each stream."""
        average = self.average
        shortness = np.broadcast_arrays(
            _HALF_FRAMES / (_HALF_FRAMES + self.model_frames[:, None]),
            _HALF_FRAMES / (_HALF_FRAMES + self.test_frames),
        )
        terms = [average], shortness, shortness * average, self.scores[1:] - average
        return np.concatenate(terms, dtype=np.float32)


@dataclass(frozen=True)
class Calibration:
    kind: ClassVar[str] = "logistic"
    weights: Floats  # (K + 1,), the offset last

    def apply(self, evidence: Evidence) -> Floats:
        return np.tensordot(self.weights[:-1], evidence.terms(), 1) + self.weights[-1]


def fit_calibration(folds: Sequence[tuple[Evidence, Bools]]) -> Calibration:
    """Fit to each fold's evidence, and which of its pairs (M, U) are targets."""
    terms = np.hstack([each.terms().reshape(-1, targets.size) for each, targets in folds])
    is_target = np.concatenate([targets.ravel() for _, targets in folds])
    ridges = np.where(np.arange(len(terms)) < _SHARED_TERMS, _RIDGE, _FUSION_RIDGE)
    return Calibration(fit_logistic(terms.T.astype(np.float64), is_target, ridges))
