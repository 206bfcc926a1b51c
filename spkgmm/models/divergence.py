"""Kullback-Leibler divergence between mixtures, by Monte Carlo (Hershey and Olsen, 2007).

After mean and variance normalisation every speaker has the same diagonal Gaussian, so only a
mixture fitted to their frames can tell them apart, and mixtures have no closed form.
"""

from collections.abc import Sequence

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.models.gmm import Gmm, mean_log_likelihoods

SAMPLES = 1000


def symmetric_divergences(
    mixtures: Sequence[Gmm], pairs: Ints | Sequence[tuple[int, int]], *, samples: int = SAMPLES
) -> Floats:
    """KL(p || q) + KL(q || p) in nats, (P,), for each of the pairs (P, 2) of mixture numbers."""
    forward = np.asarray(pairs, int).reshape(-1, 2)
    both_ways = np.concatenate([forward, forward[:, ::-1]])
    return divergences(mixtures, both_ways, samples=samples).reshape(2, -1).sum(axis=0)


def divergences(mixtures: Sequence[Gmm], pairs: Ints, *, samples: int = SAMPLES) -> Floats:
    """KL(p || q) in nats, (P,), for each pair (p, q): the mean of log p - log q over draws from p.

    The mixtures have one shape. Each is sampled once, from the same seed, so a value does not
    depend on the other pairs.
    """
    result = np.empty(len(pairs))
    for source in np.unique(pairs[:, 0]):
        rows = np.flatnonzero(pairs[:, 0] == source)
        draws = mixtures[source].sample(samples, np.random.default_rng(0)).astype(np.float32)
        judges = [mixtures[index] for index in (source, *pairs[rows, 1])]
        likelihoods = mean_log_likelihoods(judges, [draws])[:, 0]
        result[rows] = likelihoods[0] - likelihoods[1:]
    return result
