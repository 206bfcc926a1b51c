"""From one utterance's raw features to what a system enrols and scores."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spkgmm.arrays import Bools, Floats
from spkgmm.features.framing import Signal
from spkgmm.features.normalise import Moments
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.extractors import RawFeatures, Share, SileroGate
from spkgmm.systems.front_end import FrontEnd, NoSpeechError

MIN_SPEECH_SECONDS = 0.15  # to enrol a speaker or score a test; a digit can be as short as 0.2 s
MIN_DECISION_SECONDS = 0.3  # to say who is talking
NO_CONDITIONS: Floats = np.empty(0, np.float32)  # where the system measures none


class Utterance(NamedTuple):
    frames: Sequence[Floats]  # (T, D) for each stream; an embedding is one frame
    speech_frames: int  # of the lead stream
    speech_seconds: float  # none in steady noise; infinite where another tool's vectors hide it
    digest: int = 0  # of its sound
    conditions: Floats = NO_CONDITIONS


def require_speech(seconds: float, least: float = MIN_DECISION_SECONDS) -> None:
    if seconds < least:
        raise NoSpeechError(
            f"has too little speech ({seconds:.2f} s); "
            f"record at least {least} s, and better a few seconds"
        )


@dataclass(frozen=True)
class Analysis:
    """Audio as a system hears it. Work is done when first needed, so keep the audio open."""

    config: SystemConfig
    raw: RawFeatures
    speaker: Mapping[FrontEnd, Moments] = field(default_factory=dict)

    @classmethod
    def of(cls, config: SystemConfig, signals: Mapping[int, Signal]) -> "Analysis":
        """`signals` has the audio at each of `config.rates`."""
        return cls(config, RawFeatures(signals.__getitem__))

    @cached_property
    def is_speech(self) -> Bools:
        """For each frame (T,) of the lead stream."""
        return self.config.lead.speech(self.raw)

    @property
    def seconds(self) -> float:
        return len(self.is_speech) * self.config.lead.frame_seconds

    @property
    def speech_seconds(self) -> float:
        lead = self.config.lead
        if lead.table and len(lead.features(self.raw)) == 1:
            return math.inf
        return lead.holds_speech(self.raw) * int(self.is_speech.sum()) * lead.frame_seconds

    @property
    def regions(self) -> Floats:
        """(N, 2): where each run of speech starts and ends, in seconds."""
        edges = np.flatnonzero(np.diff(self.is_speech, prepend=False, append=False))
        return edges.reshape(-1, 2) * self.config.lead.frame_seconds

    @property
    def is_surely_speech(self) -> bool:
        """A corpus is trusted to hold speech, so doubtful words pass there. A claim is not."""
        gates = (each for each in self.config.extractors if isinstance(each, SileroGate))
        return all((self.raw[gate] == 1).any() for gate in gates)

    @property
    def digest(self) -> int:
        """The same for any lossless copy. Of our own features, it hears only where they peak and
        which way they slope, which another machine's rounding leaves alone.
        """
        features = self.config.lead.features(self.raw)
        if not self.config.lead.table:
            peaks = features.argmax(axis=0)
            features = np.concatenate([[len(features)], peaks, np.diff(features[peaks[0]]) > 0])
        else:
            features = features[::16]
        return int.from_bytes(hashlib.sha256(features.tobytes()).digest()[:7])

    def utterance(self) -> Utterance:
        """Run the front ends, networks included. Raises NoSpeechError if one keeps nothing."""
        finished = {
            each: each.finish(self.raw, self.speaker.get(each))
            for each in dict.fromkeys(self.config.front_ends)
        }
        lead = self.config.lead
        speech_frames = int(self.is_speech.sum()) if lead.network else len(finished[lead])
        frames = [finished[each] for each in self.config.front_ends]
        measured = (self.raw[each.conditions] for each in finished if each.conditions)
        conditions = next(measured, NO_CONDITIONS)
        return Utterance(frames, speech_frames, self.speech_seconds, self.digest, conditions)

    def between(self, start: float, stop: float) -> "Analysis":
        """From one time to another, in seconds, with the whole's speech decisions."""
        return self.excerpt(start / self.seconds, stop / self.seconds)

    def excerpt(self, start: Share, stop: Share) -> "Analysis":
        return replace(self, raw=self.raw.excerpt(self.config.extractors, start, stop))
