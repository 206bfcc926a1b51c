"""Logistic regression with weighted classes, whose output is a log-likelihood ratio."""

import numpy as np

from spkgmm.arrays import Bools, Floats


def fit_logistic(
    inputs: Floats, is_target: Bools, ridge: Floats | float, *, prior: float = 0.5
) -> Floats:
    """The weights (K + 1,), the offset last, that minimise Cllr over inputs (N, K).

    `ridge` penalises the weights of the standardised inputs, which keeps them finite when the
    classes separate. Another `prior` than 0.5 fits best near that prior's threshold.
    """
    centre, scale = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 1e-6)
    design = np.column_stack([(inputs - centre) / scale, np.ones(len(inputs))])
    design *= np.where(is_target, 1.0, -1.0)[:, None]
    shares = np.where(is_target, prior / is_target.sum(), (1 - prior) / (~is_target).sum())
    penalty = np.append(np.full(len(centre), ridge), 1e-12)

    def loss(weights: Floats) -> float:
        return shares @ np.logaddexp(0, -design @ weights) + penalty @ weights**2 / 2

    weights = np.zeros(design.shape[1])
    for _ in range(100):
        wrong = np.exp(-np.logaddexp(0, design @ weights))
        gradient = penalty * weights - (shares * wrong) @ design
        curvature = (design.T * (shares * wrong * (1 - wrong))) @ design + np.diag(penalty)
        step = np.linalg.solve(curvature, gradient)
        if step @ gradient < 1e-13:
            break
        while loss(weights - step) > loss(weights):
            step /= 2
        weights -= step
    slopes = weights[:-1] / scale
    return np.append(slopes, weights[-1] - slopes @ centre - np.log(prior / (1 - prior)))
