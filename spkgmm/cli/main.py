"""The entry point: parse arguments, run one subcommand, and turn errors into messages."""

import argparse
import errno
import io
import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

from spkgmm import cli, parallel
from spkgmm.cli.commands import Commands, Job
from spkgmm.errors import SpkgmmError
from spkgmm.parallel.tasks import NO_COMMANDS_VARIABLE
from spkgmm.version import VERSION

_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_HEADINGS = {
    "recognition": Job.RECOGNISE,
    "systems": Job.SYSTEMS,
    "evaluation": Job.EVALUATE,
    "experiments": Job.EVALUATE,
    "corpus": Job.CORPORA,
    "datadir": Job.DATA,
    "features": Job.FEATURES,
}


def build_parser(only: str = "") -> argparse.ArgumentParser:
    """Every module of `cli` that has a `register` function adds its commands."""
    parser = argparse.ArgumentParser(
        prog="spkgmm",
        usage="spkgmm COMMAND [options] ...",
        epilog="`spkgmm COMMAND --help` describes one command.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"spkgmm {VERSION}")
    commands = Commands(parser, only=only)
    for _, name, _ in pkgutil.iter_modules(cli.__path__):
        module = import_module(f"{cli.__name__}.{name}")
        if hasattr(module, "register"):
            commands.job = getattr(module, "HEADING", _HEADINGS.get(name, Job.EXCHANGE))
            module.register(commands)
    if commands.is_empty():  # `only` names no command
        return build_parser()
    parser.description = (
        "Speaker recognition for people who enrol in one language and speak another.\n\n"
        + commands.listing()
    )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parallel.collect_garbage_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # names are UTF-8 in any locale, as in tables
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    argv = sys.argv[1:] if argv is None else argv
    args = build_parser(*argv[:1]).parse_args(argv)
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
        print(f"spkgmm {args.command}: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    return 0


def _fail(command: str, message: str) -> int:
    print(f"spkgmm {command}: error: {message}", file=sys.stderr)
    return 1
