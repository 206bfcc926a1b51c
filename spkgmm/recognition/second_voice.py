"""Noticing that a recording holds two people, and keeping their speech apart.

The speech is cut where its spectrum changes most, the segments are sorted into two groups, and the
system scores one group against the other as it would score a claim.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.recognition.speech import Speech, covariance
from spkgmm.systems.analysis import Analysis, Utterance
from spkgmm.systems.system import Model, System, stack_models

Voice = Sequence[Utterance]

_DIMS = 12
_STEP, _MIN_FRAMES, _MAX_FRAMES = 10, 80, 600  # of a cut, a segment, and the search for a cut
# A short claim is spared a second run of the network if its spectrum changes little (nats a frame).
_QUICK_FRAMES, _SLIGHT_CHANGE = 400, 1.15
_MIN_SHARE = 0.1
# Log-likelihood ratios that one person seldom falls below: in a second, and in another language.
_ONE_SECOND, _GMM_LANGUAGE, _NETWORK_LANGUAGE = -3.0, -1.0, -2.5


class Split(NamedTuple):
    """A recording's segments in the two groups that are most likely to be two people."""

    main: Voice
    second: Voice

    def is_two_voices(self, system: System, claimed: Model | None = None) -> bool:
        """A `claimed` speaker who matches one group adds their word on the other."""
        ratios = [likeness(system, system.enroll(self.main), self.second)]
        if claimed:
            worse, better = sorted(likeness(system, claimed, voice) for voice in self)
            ratios += [worse] * (better > 0)
        for_language = _NETWORK_LANGUAGE if has_network(system) else _GMM_LANGUAGE
        for_shortness = _ONE_SECOND / seconds_of(self.second) ** 1.5
        return sum(ratios) < min(for_language * len(ratios), for_shortness)


def best_split(system: System, analysis: Analysis) -> Split | None:
    """None where the system cannot judge, or the recording gives no cause to."""
    if system.config.tables or not (system.calibrated and system.scores_vectors):
        return None
    speech = Speech(analysis)
    if len(speech) < 2 * _MIN_FRAMES:
        return None
    cuts, change = _cuts(speech.cepstra[:, :_DIMS])
    if has_network(system) and len(speech) <= _QUICK_FRAMES and change < _SLIGHT_CHANGE:
        return None
    segments = [each for span in pairwise(cuts) if (each := speech.utterance(*span))]
    if len(segments) < 2:
        return None
    split = Split(*_two_groups(system, segments))
    return split if seconds_of(split.second) > _MIN_SHARE * seconds_of(segments) else None


def likeness(system: System, model: Model, voice: Voice) -> float:
    """The average score of a voice's speech against the model."""
    scores = system.score(stack_models([model]), voice)[0]
    return float(np.average(scores, weights=[each.speech_frames for each in voice]))


def has_network(system: System) -> bool:
    return any(each.network for each in system.config.front_ends)


def seconds_of(voice: Voice) -> float:
    return sum(each.speech_seconds for each in voice)


def _cuts(cepstra: Floats) -> tuple[list[int], float]:
    """The bounds of the segments, and how much the spectrum changes at the last cut."""
    cuts = [0]
    while True:
        ahead = cepstra[cuts[-1] : cuts[-1] + _MAX_FRAMES]
        cut, change = _strongest_change(ahead)
        is_last = cuts[-1] + _MAX_FRAMES >= len(cepstra)
        cuts.append(cuts[-1] + cut)
        if is_last or len(cepstra) - cuts[-1] < 2 * _MIN_FRAMES:
            return [*cuts, len(cepstra)], change


def _strongest_change(cepstra: Floats) -> tuple[int, float]:
    """Where two Gaussians fit the frames (T, D) best, and their gain for each frame."""
    steps = cepstra[: len(cepstra) // _STEP * _STEP].reshape(-1, _STEP, cepstra.shape[1])
    counts = np.full((len(steps), 1, 1), _STEP)
    moments = [each.cumsum(axis=0) for each in (counts, steps.sum(axis=1), steps.mT @ steps)]
    least = _MIN_FRAMES // _STEP
    before = [each[least - 1 : -least] for each in moments]
    after = [whole[-1] - first for whole, first in zip(moments, before, strict=True)]
    gains = -sum(
        side[0].ravel() * np.linalg.slogdet(covariance(*side))[1] for side in (before, after)
    )
    return _MIN_FRAMES + _STEP * int(np.argmax(gains)), float(np.max(gains)) / 2 / len(cepstra)


def _two_groups(system: System, segments: Voice) -> list[Voice]:
    """Split along the direction in which the embeddings differ most, weighted by length."""
    embeddings = system.embed(segments)
    weights = np.array([each.speech_frames for each in segments])
    centred = embeddings - np.average(embeddings, axis=0, weights=weights)
    weighted = centred * np.sqrt(weights)[:, None]
    places = np.linalg.eigh(weighted @ weighted.T)[1][:, -1] / np.sqrt(weights)
    sides = places > 0
    for _ in range(3):  # two-means, as the groups may differ in size
        ends = [np.average(places, weights=weights * side) for side in (sides, ~sides)]
        sides = places > np.mean(ends)
    groups: list[Voice] = [
        [segments[at] for at in np.flatnonzero(side).tolist()] for side in (sides, ~sides)
    ]
    return sorted(groups, key=seconds_of, reverse=True)
