"""One speaker's model from their recordings, and what is odd about those recordings."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from spkgmm.errors import SpkgmmError, examples
from spkgmm.recognition.decisions import background
from spkgmm.recognition.results import Enrolment
from spkgmm.recognition.second_voice import Split, Voice, best_split, likeness, seconds_of
from spkgmm.recognition.speakers import Everyone, Speakers
from spkgmm.systems.analysis import MIN_SPEECH_SECONDS, Analysis, require_speech
from spkgmm.systems.system import Model, System

Recordings = Mapping[str, Sequence[Voice]]  # the voices in each, the main one first

_EVEN_SHARE, _EVEN_SECONDS = 0.5, 2.0  # with less, a second voice is not the speaker's
_MARGIN = 2.0  # of a log-likelihood ratio, before anything is said on it
_FOLDS = 4


def voices_of(system: System, analysis: Analysis, min_seconds: float = 0) -> list[Voice]:
    split = best_split(system, analysis) if analysis.speech_seconds >= min_seconds else None
    return list(split) if split and split.is_two_voices(system) else [[analysis.utterance()]]


def add_speaker(
    system: System, speakers: Speakers, name: str, recordings: Recordings, replace: bool
) -> Enrolment:
    with speakers.locked():
        earlier = speakers.read([name])[name] if speakers.has(name) and not replace else None
        if earlier and not earlier.can_extend:
            raise SpkgmmError(
                f"{name} is enrolled already, with a model that cannot be added to; give all of "
                "their audio, with --replace"
            )
        speech, notes = own_speech(system, recordings, earlier)
        warnings = [f"{recording} {note}" for recording, note in notes.items()]
        for recording, voice in speech.items():
            warnings += background(system, recording, voice[0])
        everyone = None if speakers.is_empty() else speakers.everyone()
        if system.calibrated:
            warnings += _unlike_the_rest(system, speech, earlier)
            warnings += _like_someone_else(system, speech, name, everyone) if everyone else ()
        model = build_model(system, speech, earlier=earlier)
        speakers.add({name: model})
    seconds = int(model.frames) * system.config.lead.frame_seconds
    return Enrolment(name, seconds, bool(notes), tuple(warnings))


def own_speech(
    system: System, recordings: Recordings, earlier: Model | None = None
) -> tuple[dict[str, Voice], dict[str, str]]:
    """The speaker's own voice in each recording, and a note on each that holds another too.

    Theirs is the one most like their other speech or, with nothing else to go by, the main one.
    """
    own = {name: voices[0] for name, voices in recordings.items() if len(voices) == 1}
    notes = {}
    for name in sorted(recordings.keys() - own.keys()):
        main, second = recordings[name]
        known = [each for voice in own.values() for each in voice]
        model = system.enroll(known, earlier=earlier) if known else earlier
        if model and not Split(main, second).is_two_voices(system, model):
            own[name] = [*main, *second]  # their other speech vouches for both
            continue
        if model and likeness(system, model, second) > likeness(system, model, main):
            main, second = second, main
        if not model and _is_dialogue(system, main, second):
            raise SpkgmmError(
                f"{name} holds a second voice, and nothing says which is this speaker's; add a "
                "recording of them alone, or separate the two with `spkgmm diarize`"
            )
        own[name] = main
        notes[name] = f"holds a second voice, whose {seconds_of(second):.1f} s were left out"
    return {name: own[name] for name in recordings}, notes


def build_model(
    system: System,
    speech: Mapping[str, Voice],
    languages: Mapping[str, str] | None = None,
    earlier: Model | None = None,
) -> Model:
    utterances = [each for voice in speech.values() for each in voice]
    require_speech(seconds_of(utterances), MIN_SPEECH_SECONDS)
    spoken = languages and [languages.get(name, "") for name in speech for _ in speech[name]]
    return system.enroll(utterances, spoken or None, earlier)


def _unlike_the_rest(
    system: System, speech: Mapping[str, Voice], earlier: Model | None
) -> Iterator[str]:
    for fold in range(min(_FOLDS, len(speech))):
        held_out = list(speech)[fold::_FOLDS]
        rest = [each for name in speech if name not in held_out for each in speech[name]]
        model = system.enroll(rest, earlier=earlier) if rest else earlier
        for name in held_out:
            if model and likeness(system, model, speech[name]) < -_MARGIN:
                yield f"{name} does not sound like the rest of this speaker's recordings"


def _like_someone_else(
    system: System, speech: Mapping[str, Voice], speaker: str, everyone: Everyone
) -> Iterator[str]:
    for name, voice in speech.items():
        scores = system.score(everyone.stacked, voice).mean(axis=1)
        alike = np.flatnonzero(scores > math.log(len(scores)) + _MARGIN)
        if others := [everyone.names[at] for at in alike if everyone.names[at] != speaker]:
            yield f"{name} sounds like someone else who is enrolled: {examples(others)}"


def _is_dialogue(system: System, main: Voice, second: Voice) -> bool:
    is_even = seconds_of(second) > max(_EVEN_SHARE * seconds_of(main), _EVEN_SECONDS)
    return is_even and likeness(system, system.enroll(main), second) < -_MARGIN
