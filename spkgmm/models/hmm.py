"""Left-to-right hidden Markov models with a Gaussian mixture in each state (Rabiner, 1989).

The mixtures give emission likelihoods and statistics; only the recursions over time are here.
An utterance may end in any state.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.compiled.loops import compiled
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
        start, transitions, forward = self._log_probabilities(frames)
        _forward(start, transitions, bounds, forward)
        return np.logaddexp.reduce(forward[bounds[1:] - 1], axis=1)

    def _log_probabilities(self, frames: Floats) -> tuple[Floats, Floats, Floats]:
        """Those of starting (S,), of each transition (S, S) and of each emission (T, S)."""
        emissions = np.column_stack([state.log_likelihoods(frames) for state in self.states])
        with np.errstate(divide="ignore"):
            return (
                np.log(self.start, dtype=float),
                np.log(self.transitions, dtype=float, order="C"),
                emissions,
            )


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


def _expectations(
    start: Floats, transitions: Floats, emissions: Floats, bounds: Ints
) -> tuple[Floats, Floats, float]:
    """State posteriors (T, S), expected transition counts (S, S) and the total log likelihood."""
    forward, ends = emissions.copy(), bounds[1:] - 1
    _forward(start, transitions, bounds, forward)
    totals = np.logaddexp.reduce(forward[ends], axis=1, keepdims=True)
    occupancy, moves = np.zeros(emissions.shape), np.zeros(transitions.shape)
    occupancy[ends] = np.exp(forward[ends] - totals)
    _backward(transitions, emissions, bounds, forward, occupancy, moves)
    return occupancy, moves, float(totals.sum())


@compiled
def _forward(start: Floats, transitions: Floats, bounds: Ints, forward: Floats) -> None:
    """Turn log emission probabilities (T, S) into log forward probabilities, in place."""
    for index in range(len(bounds) - 1):
        for state in range(len(start)):
            forward[bounds[index], state] += start[state]
        for time in range(bounds[index] + 1, bounds[index + 1]):
            for state in range(len(start)):
                arriving = -np.inf
                for source in range(len(start)):
                    if transitions[source, state] > -np.inf:
                        path = forward[time - 1, source] + transitions[source, state]
                        arriving = path if arriving == -np.inf else np.logaddexp(arriving, path)
                forward[time, state] += arriving


@compiled
def _backward(
    transitions: Floats,
    emissions: Floats,
    bounds: Ints,
    forward: Floats,
    occupancy: Floats,
    moves: Floats,
) -> None:
    """Work back from each utterance's last posteriors, counting the moves on the way.

    Each frame's posterior is shared out among the previous frame's states in proportion to their
    forward probabilities, which needs no separate backward probabilities.
    """
    for index in range(len(bounds) - 1):
        for time in range(bounds[index + 1] - 1, bounds[index], -1):
            for state in range(len(moves)):
                if occupancy[time, state] == 0:
                    continue
                arriving = forward[time, state] - emissions[time, state]
                for source in range(len(moves)):
                    path = forward[time - 1, source] + transitions[source, state]
                    share = occupancy[time, state] * np.exp(path - arriving)
                    occupancy[time - 1, source] += share
                    moves[source, state] += share
