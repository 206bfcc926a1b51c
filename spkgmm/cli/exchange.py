"""Subcommands that exchange features, statistics and GMMs with Kaldi."""

import argparse
import logging
from pathlib import Path

from spkgmm.cli.commands import Commands

logger = logging.getLogger(__name__)


def register(commands: Commands) -> None:
    parser = commands.add("copy-feats", copy_feats)
    _add_kaldi_switch(parser, "--compress", False, "store matrices in Kaldi's lossy format")
    parser.add_argument("rspecifier", metavar="RSPECIFIER", help="such as scp:feats.scp or ark:-")
    parser.add_argument(
        "wspecifier", metavar="WSPECIFIER", help="such as ark,t:- or ark,scp:feats.ark,feats.scp"
    )

    parser = commands.add("compute-cmvn", compute_cmvn)
    parser.add_argument("data", type=Path, metavar="DATA", help="a data directory with feats.scp")

    parser = commands.add("copy-gmm", copy_gmm)
    _add_kaldi_switch(parser, "--binary", True, "write binary; --binary=false writes text")
    parser.add_argument("source", metavar="IN", help="a file, - or 'command |'")
    parser.add_argument("destination", metavar="OUT", help="a file, - or '| command'")


def copy_feats(args: argparse.Namespace) -> None:
    """Copy a Kaldi table of matrices or vectors, changing its form.

    With the flag p, as in scp,p:feats.scp, bad entries are named and skipped.
    """
    from spkgmm.steps import exchange

    count = exchange.copy_feats(args.rspecifier, args.wspecifier, compress=args.compress)
    logger.info("copied %d entries", count)


def compute_cmvn(args: argparse.Namespace) -> None:
    """Write each speaker's mean and variance statistics to DATA/cmvn.scp."""
    from spkgmm.steps import exchange

    count = exchange.compute_cmvn(args.data)
    logger.info("%s: statistics of %d speakers", args.data / "cmvn.scp", count)


def copy_gmm(args: argparse.Namespace) -> None:
    """Check a Kaldi GMM, diagonal or full, and write it as binary or text."""
    from spkgmm.steps import exchange

    exchange.copy_gmm(args.source, args.destination, binary=args.binary)


def _add_kaldi_switch(parser: argparse.ArgumentParser, flag: str, default: bool, text: str) -> None:
    """Add `--flag`, `--flag=true` and `--flag=false`.

    They are three options, because one with an optional value would swallow the next argument.
    """
    name = flag.removeprefix("--")
    parser.add_argument(flag, action="store_true", default=default, help=text)
    for spelling, value in ((f"{flag}=true", True), (f"{flag}=false", False)):
        parser.add_argument(
            spelling, dest=name, action="store_const", const=value, help=argparse.SUPPRESS
        )
