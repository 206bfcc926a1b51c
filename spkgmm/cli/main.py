"""The entry point: parse arguments, run one subcommand, and turn errors into messages."""

import argparse
import errno
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from spkgmm import parallel
from spkgmm.cli import (
    corpus,
    datadir,
    evaluation,
    exchange,
    experiments,
    export,
    features,
    recognition,
    systems,
)
from spkgmm.cli.commands import Commands
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.streams import NO_COMMANDS_VARIABLE
from spkgmm.version import VERSION

_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_GROUPS = (
    corpus,
    features,
    systems,
    recognition,
    evaluation,
    experiments,
    datadir,
    exchange,
    export,
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="spkgmm",
        description="Speaker recognition for people who enrol in one language and speak another.",
    )
    parser.add_argument("--version", action="version", version=f"spkgmm {VERSION}")
    commands = Commands(parser)
    for group in _GROUPS:
        group.register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parallel.collect_garbage_seldom()
    args = build_parser().parse_args(argv)
    logging.basicConfig(format=f"spkgmm {args.command}: %(message)s")
    logging.getLogger("spkgmm").setLevel(logging.INFO)
    # Work is shared out by process, so BLAS threads would only oversubscribe the cores.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    if args.no_commands:
        os.environ[NO_COMMANDS_VARIABLE] = "1"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with parallel.workers(args.nj, args.scheduler) if args.shares_work else nullcontext():
            args.handler(args)
        sys.stdout.flush()
    except SpkgmmError as error:
        return _fail(args.command, str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        remedy = "free some space" if error.errno in _OUT_OF_SPACE else "correct that"
        return _fail(args.command, f"{where}{error.strerror or error}; {remedy} and run again")
    except MemoryError:
        return _fail(args.command, "out of memory; lower --nj or the size of the model")
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


def _fail(command: str, message: str) -> int:
    print(f"spkgmm {command}: error: {message}", file=sys.stderr)
    return 1
