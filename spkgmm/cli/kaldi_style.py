"""The arguments that Kaldi's recipes pass to their scripts, so that such lines run unchanged."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spkgmm.parallel import SCHEDULER_VARIABLE

logger = logging.getLogger(__name__)

_FREE_TEXT = ("-prefix", "-suffix", "-opts")


def accept(parser: argparse.ArgumentParser, *needless: str) -> None:
    """Read options as Kaldi's parse_options.sh does, and ignore those that are `needless` here."""
    for flag in needless:
        parser.add_argument(flag, help=argparse.SUPPRESS)
    parse = parser.parse_known_args

    def parse_respelt(args: Sequence[str], namespace: Any) -> Any:
        return parse(_respelt(args), namespace)

    parser.parse_known_args = parse_respelt  # type: ignore[method-assign, assignment]


def add_step_paths(parser: argparse.ArgumentParser, data: str, *needless: str) -> None:
    """DATA [LOG_DIR [ARCHIVE_DIR]], as in Kaldi's steps/."""
    accept(parser, "--cmd", *needless)
    parser.add_argument("data", type=Path, metavar="DATA", help=data)
    for name, text in {
        "log_dir": "where to keep a copy of the messages",
        "archive_dir": "where to put the archives (default: DATA/data)",
    }.items():
        parser.add_argument(name, type=Path, nargs="?", metavar=name.upper(), help=text)


def start_step(args: argparse.Namespace) -> None:
    if args.log_dir:
        args.log_dir.mkdir(parents=True, exist_ok=True)
        name = f"{args.command.replace('-', '_')}_{args.data.resolve().name}.log"
        logging.getLogger("spkgmm").addHandler(logging.FileHandler(args.log_dir / name))
    if args.cmd and "run.pl" not in args.cmd and args.shares_work:
        logger.warning("ignoring --cmd; $%s says where the work runs", SCHEDULER_VARIABLE)


def add_conf(parser: argparse.ArgumentParser, name: str, contents: str) -> None:
    usual = Path(f"conf/{name}.conf")
    parser.add_argument(
        f"--{name}-config",
        type=Path,
        default=usual if usual.is_file() else None,
        metavar="FILE",
        help=f"{contents} (default: {usual}, if there is one)",
    )


def add_switch(parser: argparse.ArgumentParser, flag: str, default: bool, text: str) -> None:
    """Add `--flag`, `--flag=true` and `--flag=false`, as Kaldi's programs take them.

    They are three options, because one with an optional value would swallow the next argument.
    """
    name = flag.removeprefix("--")
    parser.add_argument(flag, action="store_true", default=default, help=text)
    for spelling, value in ((f"{flag}=true", True), (f"{flag}=false", False)):
        parser.add_argument(
            spelling, dest=name, action="store_const", const=value, help=argparse.SUPPRESS
        )


def _respelt(args: Sequence[str]) -> list[str]:
    """`_` in an option's name is `-`, and a value such as `-reverb` is no option."""
    words, respelt = iter(args), []
    for word in words:
        if word.startswith("--"):
            name, equals, value = word.partition("=")
            name = name.replace("_", "-")
            if name.endswith(_FREE_TEXT) and not equals:
                equals, value = "=", next(words, "")
            word = name + equals + value
        respelt.append(word)
    return respelt
