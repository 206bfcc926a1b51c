"""Subcommands that answer a question about an audio file."""

import argparse
import json
import logging
from dataclasses import asdict
from typing import Any

from spkgmm.cli.commands import Commands, add_channel, add_paths, probability
from spkgmm.errors import SpkgmmError, itemised

logger = logging.getLogger(__name__)

_UNCALIBRATED = "this system's scores are uncalibrated, so %s; see --threshold"


def register(commands: Commands) -> None:
    parser = commands.add("verify", verify)
    _add_shared(parser, "that the claim is true")
    parser.add_argument("speaker", metavar="SPEAKER", help="who the voice claims to be")
    parser.add_argument("audio", metavar="AUDIO", help="an audio file")

    parser = commands.add("identify", identify)
    _add_shared(parser, "that the voice is of someone enrolled")
    parser.add_argument("audio", nargs="+", metavar="AUDIO", help="audio files")


def verify(args: argparse.Namespace) -> None:
    """Accept or reject the claim that SPEAKER is talking. A rejection is not an error."""
    from spkgmm.recognition.recogniser import Recogniser

    answer = Recogniser(args.system, args.models).verify(args.speaker, args.audio, **_options(args))
    if not answer.calibrated and args.threshold is None:
        logger.warning(_UNCALIBRATED, "it cannot decide")
    line = f"{answer.decision}\t{answer.speaker}\t{_score(answer.score, answer.calibrated)}"
    print(json.dumps(asdict(answer)) if args.json else line)


def identify(args: argparse.Namespace) -> None:
    """Name the enrolled speaker of each file, or say `unknown`."""
    from spkgmm.recognition.recogniser import Recogniser

    recogniser = Recogniser(args.system, args.models)
    recogniser.load_everyone()
    answers, problems = [], []
    for audio in args.audio:
        try:
            answers.append(recogniser.identify(audio, **_options(args)))
        except SpkgmmError as error:
            problems.append(str(error))
    if answers and not answers[0].calibrated and args.threshold is None:
        logger.warning(_UNCALIBRATED, "it names the closest speaker even for a stranger")
    if args.json:
        print(
            json.dumps([asdict(each) | {"speaker": each.speaker or "unknown"} for each in answers])
        )
    else:
        for each in answers:
            print(
                each.audio, each.speaker or "unknown", _score(each.score, each.calibrated), sep="\t"
            )
    if problems:
        raise itemised(f"{len(problems)} file(s) cannot be used", problems, "Replace them.")


def _score(score: float, calibrated: bool) -> str:
    return f"{score:.2f}" if calibrated else f"{score:.2f} (uncalibrated)"


def _options(args: argparse.Namespace) -> dict[str, Any]:
    return {"prior": args.prior, "threshold": args.threshold, "channel": args.channel}


def _add_shared(parser: argparse.ArgumentParser, event: str) -> None:
    parser.add_argument("--json", action="store_true", help="answer in JSON")
    parser.add_argument(
        "--prior",
        type=probability,
        default=0.5,
        metavar="P",
        help=f"the probability, before listening, {event} (default: %(default)s)",
    )
    parser.add_argument("--threshold", type=float, help="decide at this score, not by the prior")
    add_channel(parser)
    add_paths(parser, system="a folder that `train` wrote", models="a folder that `enroll` wrote")
