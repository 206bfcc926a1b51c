"""Fusion of the streams' scores into one log-likelihood ratio."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.models.logistic import fit_logistic

_RIDGE = 1e-4
_HALF_FRAMES = 100  # the shortness of this much speech is one half


@dataclass(frozen=True)
class Evidence:
    """What is known of each pair of M models and U test utterances."""

    scores: Floats  # (streams, M, U)
    model_frames: Ints  # (M,)
    test_frames: Ints  # (U,)

    def inputs(self) -> Floats:
        """(K, M, U): the streams' scores, and terms that let little speech count for less."""
        shortness = np.broadcast_arrays(
            _HALF_FRAMES / (_HALF_FRAMES + self.model_frames[:, None]),
            _HALF_FRAMES / (_HALF_FRAMES + self.test_frames),
        )
        return np.concatenate([self.scores, shortness, shortness * self.scores.mean(axis=0)])


@dataclass(frozen=True)
class Calibration:
    weights: Floats  # (K + 1,), the offset last

    def apply(self, evidence: Evidence) -> Floats:
        return np.tensordot(self.weights[:-1], evidence.inputs(), 1) + self.weights[-1]


def fit_calibration(folds: Sequence[tuple[Evidence, Bools]]) -> Calibration:
    """Fit to each fold's evidence, and which of its pairs (M, U) are targets."""
    inputs = np.hstack([each.inputs().reshape(-1, targets.size) for each, targets in folds])
    is_target = np.concatenate([targets.ravel() for _, targets in folds])
    return Calibration(fit_logistic(inputs.T, is_target, _RIDGE))
