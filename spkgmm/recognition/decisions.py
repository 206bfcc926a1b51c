"""From a recording and a model to an answer."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spkgmm.errors import SpkgmmError
from spkgmm.recognition.results import Candidate, Identification, Verification
from spkgmm.recognition.speakers import Everyone
from spkgmm.systems.analysis import Utterance
from spkgmm.systems.system import Model, System, stack_models


class Recording(NamedTuple):
    name: str
    utterance: Utterance
    second_voice: bool


@dataclass(frozen=True)
class Rule:
    """Where to decide: at a given `threshold`, at a false-accept rate, or else by the `prior`."""

    prior: float
    threshold: float | None = None
    far: float | None = None

    def __post_init__(self) -> None:
        for name, value in (("prior", self.prior), ("false-accept rate", self.far)):
            if value is not None and not 0 < value < 1:
                raise SpkgmmError(f"the {name} is {value}; give a probability between 0 and 1")
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise SpkgmmError(f"the threshold is {self.threshold}; give a finite number")
        if self.threshold is not None and self.far is not None:
            raise SpkgmmError("a threshold fixes the false-accept rate; give only one of them")

    def threshold_of(self, system: System, rivals: int = 1) -> float | None:
        """The `rivals` share the prior, or the rate. Uncalibrated scores have no threshold."""
        if self.far is not None:
            raise SpkgmmError("this system keeps no calibration data; use --prior")  # TRANSITION
        if self.threshold is not None or not system.calibrated:
            return self.threshold
        return math.log(rivals * (1 - self.prior) / self.prior)


def obstacle(system: System, model: Model, *recordings: Recording) -> str | None:
    """Why the last recording's score against the model must decide nothing, and the remedy."""
    for each in recordings:
        if each.second_voice:
            return (
                f"{each.name} holds a second voice; give a recording of one person, "
                "or separate the two with `spkgmm diarize`"
            )
    return None  # TRANSITION


def background_warnings(system: System, digests: dict[str, int]) -> tuple[str, ...]:
    return tuple(
        f"{name} was in the system's background, which flatters its scores"
        for name, digest in digests.items()
        if system.was_trained_on([digest])[0]
    )


def verification(
    system: System, speaker: str, model: Model, threshold: float | None, *recordings: Recording
) -> Verification:
    """The claim that the last recording is the speaker's. Any before it made the model."""
    test = recordings[-1]
    score = float(system.score(stack_models([model]), [test.utterance])[0, 0])
    reason = obstacle(system, model, *recordings)
    if threshold is None:
        reason = "this system's scores are uncalibrated, so it cannot decide; give a --threshold"
    accepted = threshold is not None and not reason and score > threshold
    return Verification(
        audio=test.name,
        speaker=speaker,
        decision="undecided" if reason else "accept" if accepted else "reject",
        accepted=accepted,
        score=score,
        threshold=threshold,
        calibrated=system.calibrated,
        speech_seconds=test.utterance.speech_seconds,
        reason=reason,
        second_voice=any(each.second_voice for each in recordings),
        warnings=background_warnings(
            system, {each.name: each.utterance.digest for each in recordings}
        ),
    )


def identification(
    system: System, everyone: Everyone, threshold: float | None, test: Recording, runners_up: int
) -> Identification:
    scores = system.score(everyone.stacked, [test.utterance])[:, 0]
    ranked = np.argsort(-scores, kind="stable")[: 1 + max(runners_up, 0)]
    best, *others = (Candidate(everyone.names[at], float(scores[at])) for at in ranked)
    reason = obstacle(system, everyone.models[ranked[0]], test)
    enrolled = not reason and (threshold is None or best.score > threshold)
    return Identification(
        audio=test.name,
        speaker=best.speaker if enrolled else None,
        enrolled=enrolled,
        closest=best.speaker,
        runners_up=tuple(others),
        score=best.score,
        threshold=threshold,
        calibrated=system.calibrated,
        speech_seconds=test.utterance.speech_seconds,
        reason=reason,
        second_voice=test.second_voice,
        warnings=background_warnings(system, {test.name: test.utterance.digest}),
    )
