"""Kullback-Leibler divergence between mixtures, by Monte Carlo (Hershey and Olsen, 2007).

After mean and variance normalisation every speaker has the same diagonal Gaussian, so only a
mixture fitted to their frames can tell them apart, and mixtures have no closed form.
"""

from collections.abc import Sequence

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.models.gmm import Gmm


def symmetric_divergences(
    mixtures: Sequence[Gmm], pairs: Ints | Sequence[tuple[int, int]], *, samples: int = 2000
) -> Floats:
    """KL(p || q) + KL(q || p) in nats, (P,), for each of the pairs (P, 2) of mixture numbers."""
    forward = np.asarray(pairs, int).reshape(-1, 2)
    both_ways = np.concatenate([forward, forward[:, ::-1]])
    return divergences(mixtures, both_ways, samples=samples).reshape(2, -1).sum(axis=0)


def divergences(mixtures: Sequence[Gmm], pairs: Ints, *, samples: int = 2000) -> Floats:
    """KL(p || q) in nats, (P,), for each pair (p, q): the mean of log p - log q over draws from p.

    Each mixture is sampled once, from the same seed, so a value does not depend on other pairs.
    """
    result = np.empty(len(pairs))
    for source in np.unique(pairs[:, 0]):
        draws = mixtures[source].sample(samples, np.random.default_rng(0)).astype(np.float32)
        own = mixtures[source].log_likelihoods(draws).mean()
        for row in np.flatnonzero(pairs[:, 0] == source):
            result[row] = own - mixtures[pairs[row, 1]].log_likelihoods(draws).mean()
    return result
