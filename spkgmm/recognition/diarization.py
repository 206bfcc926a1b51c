"""Who spoke when: cluster the embeddings of short windows, then place each change exactly."""

from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.recognition.clustering import centroids, cluster
from spkgmm.recognition.decisions import Rule
from spkgmm.recognition.results import Turn
from spkgmm.recognition.second_voice import has_network
from spkgmm.recognition.speakers import Everyone
from spkgmm.recognition.speech import Speech, covariance
from spkgmm.systems.analysis import Utterance
from spkgmm.systems.system import System

_WINDOW, _HOP = 150, 75  # frames of speech
_BREATH_SECONDS = 0.15
_BREATH_BONUS = 20  # nats, as people mostly take turns in a pause
_MAX_NATS = 5  # for one frame
_PAUSE_SECONDS = 1.0  # a longer one ends a turn
_SAMPLE_FRAMES, _SAMPLES = 600, 3


class Span(NamedTuple):
    """A turn's frames of speech, and its cluster."""

    start: int
    stop: int
    label: int


def diarize(
    system: System,
    speech: Speech,
    speakers: int | None,
    everyone: Everyone | None,
    rule: Rule,
) -> list[Turn]:
    """Clusters get enrolled names where they score above the threshold, or else numbers."""
    spans = _find_turns(system, speech, speakers)
    names = _enrolled_names(system, speech, spans, everyone, rule) if everyone else {}
    taken = set(everyone.names if everyone else ())
    numbered = (name for number in count(1) if (name := f"speaker{number}") not in taken)
    labels = dict.fromkeys(span.label for span in spans)
    called = {label: names.get(label) or next(numbered) for label in labels}
    return [
        Turn(*speech.seconds(start, stop), called[label], label in names)
        for start, stop, label in spans
    ]


def _find_turns(system: System, speech: Speech, speakers: int | None) -> list[Span]:
    window = min(_WINDOW, len(speech))
    starts = np.linspace(
        0, len(speech) - window, 1 + round((len(speech) - window) / _HOP), dtype=int
    )
    embedded = {
        start + window // 2: _embedding(system, utterance)
        for start in starts
        if (utterance := speech.utterance(start, start + window))
    }
    if not embedded:
        return []
    embeddings = np.stack(list(embedded.values()))
    clusters = cluster(embeddings, speakers, by_network=has_network(system))
    cosines = centroids(embeddings, clusters) @ embeddings.T
    frames = np.arange(len(speech))
    labels = np.argmax([np.interp(frames, list(embedded), each) for each in cosines], axis=0)
    labels = _with_exact_changes(speech, labels)
    ends_turn = (np.diff(labels) != 0) | (np.diff(speech.times) > _PAUSE_SECONDS)
    bounds = [0, *(np.flatnonzero(ends_turn) + 1), len(speech)]
    return [Span(start, stop, int(labels[start])) for start, stop in pairwise(bounds)]


def _enrolled_names(
    system: System, speech: Speech, turns: list[Span], everyone: Everyone, rule: Rule
) -> dict[int, str]:
    """Each name goes to at most one cluster, the most like it."""
    matches = []
    for label in {turn.label for turn in turns}:
        if samples := list(_samples(speech, [turn for turn in turns if turn.label == label])):
            scores = system.score(everyone.stacked, samples).mean(axis=1)
            best = scores.argmax()
            doubt = rule.doubt(system, everyone.models[best], samples[0], scores[best])
            if rule.passes(scores[best]) and not doubt:
                matches.append((scores[best], everyone.names[best], label))
    labels = {name: label for _, name, label in sorted(matches)}
    return {label: name for name, label in labels.items()}


def _samples(speech: Speech, turns: list[Span]) -> Iterator[Utterance]:
    """A few seconds from the middle of each of the longest turns."""
    for start, stop, _ in sorted(turns, key=lambda turn: turn.start - turn.stop)[:_SAMPLES]:
        spare = max(stop - start - _SAMPLE_FRAMES, 0) // 2
        if utterance := speech.utterance(start + spare, stop - spare):
            yield utterance


def _embedding(system: System, utterance: Utterance) -> Floats:
    """A network's own, if there is one, as 1.5 s tell a GMM much less."""
    for front_end, frames in zip(system.config.front_ends, utterance.frames, strict=True):
        if front_end.network:
            return frames[0] / np.linalg.norm(frames[0])
    return system.embed([utterance])[0]


def _with_exact_changes(speech: Speech, labels: Ints) -> Ints:
    """Move each change, by less than a hop, to where a Gaussian of each speaker fits best."""
    bounds = np.r_[0, np.flatnonzero(np.diff(labels)) + 1, len(labels)]
    speakers = labels[bounds[:-1]]
    gaussians = {label: _Gaussian(speech.cepstra[labels == label]) for label in set(speakers)}
    follows_breath = np.diff(speech.times, prepend=0) > _BREATH_SECONDS
    for at, (before, after) in enumerate(pairwise(speakers), 1):
        near = slice(max(bounds[at - 1], bounds[at] - _HOP), min(bounds[at + 1], bounds[at] + _HOP))
        ratios = gaussians[before](speech.cepstra[near]) - gaussians[after](speech.cepstra[near])
        ratios = ratios.clip(-_MAX_NATS, _MAX_NATS)
        gains = ratios.cumsum() - ratios + _BREATH_BONUS * follows_breath[near]
        bounds[at] = near.start + gains.argmax()
    return np.repeat(speakers, np.diff(bounds))


class _Gaussian:
    def __init__(self, frames: Floats) -> None:
        self._mean = frames.mean(axis=0)
        spread = covariance(np.array(len(frames)), frames.sum(axis=0), frames.T @ frames)
        self._precision, self._log_volume = np.linalg.inv(spread), np.linalg.slogdet(spread)[1]

    def __call__(self, frames: Floats) -> Floats:
        """Log likelihoods (T,), less a constant."""
        centred = frames - self._mean
        return -(np.vecdot(centred @ self._precision, centred) + self._log_volume) / 2
