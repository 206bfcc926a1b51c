"""Subcommands that enrol people from audio files, and answer questions about one."""

import argparse
import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spkgmm.cli.commands import Commands, add_channel, add_paths, positive_int, probability
from spkgmm.errors import SpkgmmError, itemised

if TYPE_CHECKING:
    from spkgmm.recognition.recogniser import Recogniser
    from spkgmm.recognition.results import Answer, Identification, Verification

logger = logging.getLogger(__name__)

_STRANGER = "unknown"
_SYSTEM = "`pretrained`, or a folder that `train` wrote"
_MODELS = "a folder of enrolled speakers"
_AUDIO = "an audio file, or - for standard input"
_OPTIONS = "prior", "threshold", "far", "channel", "pcm_rate", "runners_up", "replace", "speakers"


def register(commands: Commands) -> None:
    parser = commands.add("compare", compare)
    _add_question(parser, "that they are one person", system=_SYSTEM)
    parser.add_argument("audio", nargs=2, metavar="AUDIO", help=_AUDIO)

    actions = commands.add_actions(
        "speakers", "Enrol people from audio files: add, list or remove."
    )
    parser = actions.add("add", add_speaker)
    parser.add_argument("--replace", action="store_true", help="forget their earlier enrolment")
    _add_audio_options(parser)
    _add_json(parser)
    add_paths(parser, system=_SYSTEM, models="made, or added to")
    parser.add_argument("speaker", type=_text, metavar="NAME", help="any text")
    parser.add_argument("audio", nargs="+", metavar="AUDIO", help=_AUDIO)
    parser = actions.add("list", list_speakers)
    _add_json(parser)
    add_paths(parser, models=_MODELS)
    parser = actions.add("remove", remove_speaker)
    add_paths(parser, models=_MODELS)
    parser.add_argument("speaker", type=_text, metavar="NAME")

    parser = commands.add("verify", verify)
    _add_question(parser, "that the claim is true", system=_SYSTEM, models=_MODELS)
    parser.add_argument("speaker", type=_text, metavar="SPEAKER", help="who the voice claims to be")
    parser.add_argument("audio", metavar="AUDIO", help=_AUDIO)

    parser = commands.add("identify", identify)
    parser.add_argument(
        "--runners-up", type=positive_int, default=0, metavar="N", help="show the next N speakers"
    )
    _add_question(parser, "that the voice is of someone enrolled", system=_SYSTEM, models=_MODELS)
    parser.add_argument("audio", nargs="+", metavar="AUDIO", help=_AUDIO)

    parser = commands.add("diarize", diarize)
    parser.add_argument("--speakers", type=positive_int, metavar="N", help="how many, if you know")
    parser.add_argument("--models", type=Path, help="name those who are enrolled in this folder")
    parser.add_argument("--textgrid", type=Path, metavar="FILE", help="also write it for Praat")
    parser.add_argument("--data", type=Path, metavar="DIR", help="also write a data directory")
    _add_question(parser, "that a voice is of someone enrolled", system=_SYSTEM)
    parser.add_argument("audio", metavar="AUDIO", help=_AUDIO)


def compare(args: argparse.Namespace) -> None:
    """Say whether the same person speaks in two recordings."""
    answer = _recogniser(args).compare(*args.audio, **_options(args))
    _print_verification(answer, args.json)


def add_speaker(args: argparse.Namespace) -> None:
    """Enrol a person, or improve their model with more recordings."""
    done = _recogniser(args).enroll(args.speaker, *args.audio, **_options(args))
    for warning in done.warnings:
        logger.warning("%s", warning)
    line = f"{_shown(done.speaker)}\t{done.speech_seconds:.1f} s"
    print(json.dumps(asdict(done)) if args.json else line)


def list_speakers(args: argparse.Namespace) -> None:
    """Show each speaker's seconds of speech, and when they were last enrolled."""
    from spkgmm.recognition.model_folder import ModelFolder

    speakers = ModelFolder(args.models).listing()
    if args.json:
        print(json.dumps([asdict(each) | {"date": each.date.isoformat()} for each in speakers]))
    for each in () if args.json else speakers:
        print(f"{_shown(each.name)}\t{each.speech_seconds:.1f} s\t{each.date:%Y-%m-%d %H:%M}")


def remove_speaker(args: argparse.Namespace) -> None:
    """Delete a speaker's model, which is all that is kept of their voice."""
    from spkgmm.recognition.model_folder import ModelFolder

    ModelFolder(args.models).remove(args.speaker)


def verify(args: argparse.Namespace) -> None:
    """Accept or reject the claim that SPEAKER is talking.

    A rejection is not an error, and neither is `undecided`, which comes with its reason.
    """
    answer = _recogniser(args).verify(args.speaker, args.audio, **_options(args))
    _print_verification(answer, args.json, _shown(answer.speaker))


def identify(args: argparse.Namespace) -> None:
    """Name the enrolled speaker of each file, or say `unknown`."""
    recogniser, answers, problems = _recogniser(args), [], []
    recogniser.load_everyone()
    for audio in args.audio:
        try:
            answers.append(recogniser.identify(audio, **_options(args)))
        except SpkgmmError as error:
            problems.append(str(error))
    if answers and answers[0].threshold is None:
        logger.warning(
            "this system's scores are uncalibrated, so it names the closest speaker even for a "
            "stranger; see --threshold"
        )
    if args.json:
        print(
            json.dumps([asdict(each) | {"speaker": each.speaker or _STRANGER} for each in answers])
        )
    for each in () if args.json else answers:
        _print_identification(each)
    if problems:
        raise itemised(f"{len(problems)} file(s) cannot be used", problems, "Replace them.")


def diarize(args: argparse.Namespace) -> None:
    """Find who spoke when, and print it as RTTM."""
    from spkgmm.artifacts.outputs import write_file
    from spkgmm.datadir.files import publish_data
    from spkgmm.recognition import turn_files

    recogniser, audio = _recogniser(args), Path(args.audio)
    inputs = [path for path in (audio, args.system, args.models) if path]
    if args.models:
        recogniser.load_everyone()
    if args.data and (args.pcm_rate or not audio.is_file()):
        raise SpkgmmError("a data directory points at its audio; give --data a file with a header")
    turns = recogniser.diarize(args.audio, **_options(args))
    if args.textgrid:
        with write_file(args.textgrid, inputs, like=rb'File type = "ooTextFile"') as path:
            turn_files.write_textgrid(turns, path)
    if args.data:
        publish_data(turn_files.data_directory(turns, audio, args.channel), args.data, inputs)
    if args.json:
        print(json.dumps([turn._asdict() for turn in turns]))
    else:
        print(turn_files.rttm(turns, "stdin" if args.audio == "-" else audio.stem), end="")


def _recogniser(args: argparse.Namespace) -> "Recogniser":
    from spkgmm.recognition.recogniser import Recogniser

    return Recogniser(args.system, getattr(args, "models", None))


def _options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in _OPTIONS if name in args}


def _print_verification(answer: "Verification", as_json: bool, *speaker: str) -> None:
    if as_json:
        print(json.dumps(asdict(answer)))
    else:
        _print_answer(answer, answer.decision, *speaker)


def _print_identification(answer: "Identification") -> None:
    name = _STRANGER if answer.speaker is None else _shown(answer.speaker)
    _print_answer(answer, answer.audio, name)
    if answer.runners_up and answer.speaker is None:
        print(f"\t{_shown(answer.closest)}\t{answer.score:.2f}")
    for each in answer.runners_up:
        print(f"\t{_shown(each.speaker)}\t{each.score:.2f}")


def _print_answer(answer: "Answer", *columns: str) -> None:
    for warning in answer.warnings:
        logger.warning("%s", warning)
    score = f"{answer.score:.2f}" + " (uncalibrated)" * (not answer.calibrated)
    print(*columns, score, *filter(None, [answer.reason]), sep="\t")


def _shown(name: str) -> str:
    """In quotes, if it could be taken for a stranger or for more than one column."""
    is_plain = name.isprintable() and name.strip().lower() != _STRANGER and name[0] != '"'
    return name if is_plain else json.dumps(name, ensure_ascii=False)


def _text(argument: str) -> str:
    """In an ASCII locale, Python leaves an argument's UTF-8 undecoded."""
    return argument.encode(errors="surrogateescape").decode(errors="surrogateescape")


def _add_question(parser: argparse.ArgumentParser, event: str, **paths: str) -> None:
    _add_json(parser)
    parser.add_argument(
        "--prior",
        type=probability,
        default=0.5,
        metavar="P",
        help=f"the probability, before listening, {event} (default: %(default)s)",
    )
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument(
        "--far", type=probability, metavar="P", help="accept this share of strangers, as in 0.01"
    )
    instead.add_argument("--threshold", type=float, help="decide at this score, not by the prior")
    _add_audio_options(parser)
    add_paths(parser, **paths)


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="answer in JSON")


def _add_audio_options(parser: argparse.ArgumentParser) -> None:
    add_channel(parser)
    parser.add_argument(
        "--pcm-rate",
        type=positive_int,
        metavar="HZ",
        help="read AUDIO that has no header as 16-bit little-endian mono at this rate",
    )
