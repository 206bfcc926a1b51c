"""How a module adds its subcommands, and the options that several of them share."""

import argparse
import inspect
import textwrap
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import cast

from spkgmm.parallel import SCHEDULER_VARIABLE

Handler = Callable[[argparse.Namespace], None]


class Job(StrEnum):
    """The headings of `spkgmm --help`, in order."""

    RECOGNISE = "Recognise people"
    SYSTEMS = "Train, enrol and score data directories"
    EVALUATE = "Evaluate"
    CORPORA = "Start a recipe and prepare a corpus"
    DATA = "Check and rearrange data directories"
    FEATURES = "Store features"
    EXCHANGE = "Exchange with Kaldi and other tools"


class _Unwanted:
    """Stands in for the parser of a command that is not being run, and ignores every call."""

    def __getattr__(self, _: str) -> Callable[..., "_Unwanted"]:
        return lambda *_, **__: self


class Commands:
    """The subcommands of one parser. Handlers import heavy modules themselves, to start fast."""

    def __init__(
        self, parser: argparse.ArgumentParser, word: str = "command", only: str = ""
    ) -> None:
        """Building `only` one subcommand's parser saves 20 ms."""
        self._only = only
        self._parsers = parser.add_subparsers(
            prog=parser.prog,
            dest=word,
            metavar=word.upper(),
            required=True,
            help=argparse.SUPPRESS if word == "command" else None,  # `listing` groups those
        )
        self._listed: dict[Job, list[str]] = {job: [] for job in Job}
        self.job = Job.RECOGNISE  # the heading for the commands that are added next

    def is_empty(self) -> bool:
        return not any(self._listed.values())

    def listing(self) -> str:
        return "\n\n".join("\n".join([f"{job}:", *lines]) for job, lines in self._listed.items())

    def add(self, name: str, handler: Handler, *, jobs: bool = False) -> argparse.ArgumentParser:
        """Add a subcommand, described by its handler's docstring."""
        parser = self._add_parser(name, inspect.getdoc(handler) or "")
        parser.set_defaults(handler=handler, shares_work=jobs, scheduler=None)
        shared = parser.add_argument_group("shared options")
        jobs_help = "parallel jobs (default: all cores)" if jobs else argparse.SUPPRESS
        shared.add_argument("--nj", type=positive_int, metavar="N", help=jobs_help)
        if jobs:
            shared.add_argument(
                "--scheduler",
                metavar="ADDRESS",
                help=f"run on this Dask scheduler (default: ${SCHEDULER_VARIABLE})",
            )
        shared.add_argument(
            "--no-commands",
            action="store_true",
            help="refuse the shell commands in specifiers and scp files",
        )
        return parser

    def add_actions(self, name: str, description: str) -> "Commands":
        """Add a subcommand that has subcommands of its own."""
        parser = self._add_parser(name, description)
        return Commands(parser, "action")

    def _add_parser(self, name: str, description: str) -> argparse.ArgumentParser:
        if self._only not in ("", name):
            return cast(argparse.ArgumentParser, _Unwanted())
        summary = description.partition("\n")[0]
        line = textwrap.fill(f"  {name:19} {summary}", 100, subsequent_indent=" " * 22)
        self._listed[self.job].append(line)
        return self._parsers.add_parser(
            name,
            help=summary,
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def probability(text: str) -> float:
    if not 0 < float(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 0 and 1")
    return float(text)


def channel(text: str) -> object:
    from spkgmm.audio.channels import parse_channel

    try:
        return parse_channel(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def add_skip_bad(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--skip-bad",
        action="store_true",
        help="go on without unusable items, and list them beside the output",
    )


def add_channel(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--channel",
        type=channel,
        metavar="N|mix",
        help="for stereo whose sides differ: 0 left, 1 right, or mix to average them",
    )


def add_paths(parser: argparse.ArgumentParser, **descriptions: str) -> None:
    """Add a positional path for each keyword."""
    for name, description in descriptions.items():
        parser.add_argument(name, type=Path, metavar=name.upper(), help=description)
