"""Left-to-right hidden Markov models with a Gaussian mixture in each state (Rabiner, 1989).

The mixtures give emission likelihoods and statistics; only the recursions over time are here.
An utterance may end in any state.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.errors import SpkgmmError
from spkgmm.models import em
from spkgmm.models.gmm import Gmm

_LEAST_OCCUPANCY = 1e-3  # frames; a state that has less keeps its parameters


@dataclass(frozen=True)
class Hmm:
    start: Floats  # (S,)
    transitions: Floats  # (S, S), from row to column
    states: tuple[Gmm, ...]

    def log_likelihoods(self, utterances: Sequence[Floats]) -> Floats:
        """The total log likelihood (U,) of each utterance (T, D)."""
        frames, bounds = _joined(utterances)
        return _totals(*self._log_probabilities(frames), bounds)

    def _log_probabilities(self, frames: Floats) -> tuple[Floats, Floats, Floats]:
        """Those of starting (S,), of each transition (S, S) and of each emission (T, S)."""
        emissions = np.column_stack([state.log_likelihoods(frames) for state in self.states])
        with np.errstate(divide="ignore"):
            return np.log(self.start, dtype=float), np.log(self.transitions, dtype=float), emissions


def fit_hmm(utterances: Sequence[Floats], states: int, options: em.EmOptions) -> Hmm:
    """Train by Baum-Welch, starting from an even division of each utterance among the states."""
    floor = em.variance_floor(_joined(utterances)[0])
    hmm = _evenly_divided(utterances, states, options)
    previous = -np.inf
    for _ in range(options.max_iterations):
        hmm, average = baum_welch_iteration(hmm, utterances, floor)
        if abs(average - previous) < options.tolerance:
            break
        previous = average
    return hmm


def baum_welch_iteration(
    hmm: Hmm, utterances: Sequence[Floats], floor: Floats
) -> tuple[Hmm, float]:
    """The re-estimated model, and the mean frame log likelihood under the one given."""
    frames, bounds = _joined(utterances)
    occupancy, moves, log_likelihood = _expectations(*hmm._log_probabilities(frames), bounds)
    states = tuple(
        em.maximise(state, state.statistics(frames, weights), floor)
        if weights.sum() >= _LEAST_OCCUPANCY
        else state
        for state, weights in zip(hmm.states, occupancy.T, strict=True)
    )
    moves = np.where(moves.sum(axis=1, keepdims=True) >= _LEAST_OCCUPANCY, moves, hmm.transitions)
    transitions = moves / moves.sum(axis=1, keepdims=True)
    start = occupancy[bounds[:-1]].mean(axis=0)
    return Hmm(start, transitions, states), log_likelihood / len(frames)


def _evenly_divided(utterances: Sequence[Floats], states: int, options: em.EmOptions) -> Hmm:
    if states < 1:
        raise SpkgmmError(f"states is {states}; give 1 or more")
    divisions = (np.array_split(utterance, states) for utterance in utterances)
    shares = [np.concatenate(division) for division in zip(*divisions, strict=True)]
    if len(shares[-1]) < options.components:
        raise SpkgmmError(
            f"{sum(map(len, utterances))} frames of speech cannot fit {states} states of "
            f"{options.components} components"
        )
    leaving = np.array([min(len(utterances) / len(share), 0.5) for share in shares[:-1]])
    transitions = np.diag(np.append(1 - leaving, 1)) + np.diag(leaving, 1)
    return Hmm(
        np.eye(states)[0], transitions, tuple(em.fit_gmm(share, options) for share in shares)
    )


def _joined(utterances: Sequence[Floats]) -> tuple[Floats, Ints]:
    """All the frames, and the (U + 1,) bounds of the utterances among them."""
    lengths = [len(utterance) for utterance in utterances]
    if not min(lengths, default=0):
        raise SpkgmmError("an HMM needs utterances, each with at least one frame of speech")
    return np.concatenate(utterances), np.cumsum([0, *lengths])


@numba.njit(cache=True)
def _forward(start: Floats, transitions: Floats, emissions: Floats) -> tuple[Floats, float]:
    """The log forward probabilities (T, S) of one utterance, and its log likelihood."""
    frames, states = emissions.shape
    forward = np.empty((frames, states))
    for state in range(states):
        forward[0, state] = start[state] + emissions[0, state]
    for time in range(1, frames):
        for state in range(states):
            arriving = -np.inf
            for source in range(states):
                if transitions[source, state] > -np.inf:
                    path = forward[time - 1, source] + transitions[source, state]
                    arriving = path if arriving == -np.inf else np.logaddexp(arriving, path)
            forward[time, state] = arriving + emissions[time, state]
    total = -np.inf
    for state in range(states):
        total = np.logaddexp(total, forward[-1, state])
    return forward, total


@numba.njit(cache=True)
def _totals(start: Floats, transitions: Floats, emissions: Floats, bounds: Ints) -> Floats:
    totals = np.empty(len(bounds) - 1)
    for index in range(len(totals)):
        emitted = emissions[bounds[index] : bounds[index + 1]]
        totals[index] = _forward(start, transitions, emitted)[1]
    return totals


@numba.njit(cache=True)
def _expectations(
    start: Floats, transitions: Floats, emissions: Floats, bounds: Ints
) -> tuple[Floats, Floats, float]:
    """State posteriors (T, S), expected transition counts (S, S) and the total log likelihood.

    Each frame's posterior is shared out among the previous frame's states in proportion to their
    forward probabilities, which needs no separate backward probabilities.
    """
    states = len(start)
    occupancy, moves = np.zeros(emissions.shape), np.zeros((states, states))
    log_likelihood = 0.0
    for index in range(len(bounds) - 1):
        rows = slice(bounds[index], bounds[index + 1])
        emitted, posteriors = emissions[rows], occupancy[rows]
        forward, total = _forward(start, transitions, emitted)
        log_likelihood += total
        for state in range(states):
            posteriors[-1, state] = np.exp(forward[-1, state] - total)
        for time in range(len(forward) - 1, 0, -1):
            for state in range(states):
                if posteriors[time, state] == 0:
                    continue
                arriving = forward[time, state] - emitted[time, state]
                for source in range(states):
                    path = forward[time - 1, source] + transitions[source, state]
                    share = posteriors[time, state] * np.exp(path - arriving)
                    posteriors[time - 1, source] += share
                    moves[source, state] += share
    return occupancy, moves, log_likelihood
