"""From a recording and a model to an answer."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from spkgmm.errors import SpkgmmError
from spkgmm.recognition.results import Answer, Candidate, Identification, Verification
from spkgmm.recognition.second_voice import Split
from spkgmm.recognition.speakers import Everyone
from spkgmm.systems.analysis import Utterance
from spkgmm.systems.system import Model, System, stack_models

_SECOND_VOICE = (
    "{} holds a second voice; give a recording of one person, "
    "or separate the two with `spkgmm diarize`"
)
_UNCALIBRATED = "this system's scores are uncalibrated, so it cannot decide; give a --threshold"


class Recording(NamedTuple):
    name: str
    utterance: Utterance
    split: Split | None


class Rule(NamedTuple):
    """Where to decide. Uncalibrated scores have no threshold, unless one is given."""

    threshold: float | None
    basis: Literal["given", "rate", "prior"]

    def doubt(self, system: System, model: Model, test: Utterance, score: float) -> str | None:
        """Whoever gives a threshold has calibrated it themselves."""
        if self.threshold is None or self.basis == "given":
            return None
        return system.doubt(model, test, score - self.threshold, by_prior=self.basis == "prior")

    def passes(self, score: float) -> bool:
        return self.threshold is None or score > self.threshold


def rule_for(
    system: System, prior: float, threshold: float | None, far: float | None, rivals: int = 1
) -> Rule:
    """At a given `threshold`, at a false-accept rate, or else by the `prior`, among `rivals`."""
    for name, value in (("prior", prior), ("false-accept rate", far)):
        if value is not None and not 0 < value < 1:
            raise SpkgmmError(f"the {name} is {value}; give a probability between 0 and 1")
    if threshold is not None and not math.isfinite(threshold):
        raise SpkgmmError(f"the threshold is {threshold}; give a finite number")
    if threshold is not None and far is not None:
        raise SpkgmmError("a threshold fixes the false-accept rate; give only one of them")
    if far is not None:
        return Rule(system.threshold_for(far / rivals), "rate")
    if threshold is not None or not system.calibrated:
        return Rule(threshold, "given")
    return Rule(math.log(rivals * (1 - prior) / prior), "prior")


def verification(
    system: System, speaker: str, model: Model, test: Recording, rule: Rule
) -> Verification:
    return _decided(_answer(system, model, test, rule), speaker)


def comparison(system: System, first: Recording, second: Recording, rule: Rule) -> Verification:
    """The one with more speech is the enrolment, so that their order does not matter."""
    test, known = sorted((first, second), key=_amount)
    answer = _answer(system, system.enroll([known.utterance]), test, rule)
    if known.split and known.split.is_two_voices(system, system.enroll([test.utterance])):
        answer = replace(answer, second_voice=True, reason=_SECOND_VOICE.format(known.name))
    warnings = answer.warnings + background(system, known.name, known.utterance)
    return _decided(replace(answer, audio=second.name, warnings=warnings), first.name)


def identification(
    system: System, everyone: Everyone, test: Recording, rule: Rule, runners_up: int
) -> Identification:
    scores = system.score(everyone.stacked, [test.utterance])[:, 0]
    ranked = np.argsort(-scores, kind="stable")[: 1 + max(runners_up, 0)]
    best, *others = (Candidate(everyone.names[at], float(scores[at])) for at in ranked)
    answer = _answer(system, everyone.models[ranked[0]], test, rule)
    enrolled = not answer.reason and rule.passes(answer.score)
    return Identification(
        **vars(answer),
        speaker=best.speaker if enrolled else None,
        enrolled=enrolled,
        closest=best.speaker,
        runners_up=tuple(others),
    )


def background(system: System, name: str, utterance: Utterance) -> tuple[str, ...]:
    """A warning, if the system was trained on this audio."""
    warning = f"{name} was in the system's background, which flatters its scores"
    return (warning,) if system.was_trained_on([utterance.digest])[0] else ()


def _answer(system: System, model: Model, test: Recording, rule: Rule) -> Answer:
    second_voice = test.split is not None and test.split.is_two_voices(system, model)
    score = float(system.score(stack_models([model]), [test.utterance])[0, 0])
    doubt = rule.doubt(system, model, test.utterance, score)
    return Answer(
        audio=test.name,
        score=score,
        threshold=rule.threshold,
        calibrated=system.calibrated,
        speech_seconds=test.utterance.speech_seconds,
        reason=_SECOND_VOICE.format(test.name) if second_voice else doubt,
        second_voice=second_voice,
        warnings=background(system, test.name, test.utterance),
    )


def _decided(answer: Answer, speaker: str) -> Verification:
    if answer.threshold is None or answer.reason:
        answer = replace(answer, reason=answer.reason or _UNCALIBRATED)
        return Verification(**vars(answer), speaker=speaker, decision="undecided", accepted=False)
    accepted = answer.score > answer.threshold
    return Verification(
        **vars(answer),
        speaker=speaker,
        decision="accept" if accepted else "reject",
        accepted=accepted,
    )


def _amount(recording: Recording) -> tuple[int, int]:
    return recording.utterance.speech_frames, recording.utterance.digest
