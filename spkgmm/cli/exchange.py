"""Subcommands that exchange features and GMMs with Kaldi."""

import argparse
import logging

from spkgmm.cli.commands import Commands
from spkgmm.cli.kaldi_style import add_switch

logger = logging.getLogger(__name__)


def register(commands: Commands) -> None:
    parser = commands.add("copy-feats", copy_feats)
    add_switch(parser, "--compress", False, "store matrices in Kaldi's lossy format")
    parser.add_argument("rspecifier", metavar="RSPECIFIER", help="such as scp:feats.scp or ark:-")
    parser.add_argument(
        "wspecifier", metavar="WSPECIFIER", help="such as ark,t:- or ark,scp:feats.ark,feats.scp"
    )

    parser = commands.add("copy-gmm", copy_gmm)
    add_switch(parser, "--binary", True, "write binary; --binary=false writes text")
    parser.add_argument("source", metavar="IN", help="a file, - or 'command |'")
    parser.add_argument("destination", metavar="OUT", help="a file, - or '| command'")


def copy_feats(args: argparse.Namespace) -> None:
    """Copy a Kaldi table of matrices or vectors, changing its form.

    With the flag p, as in scp,p:feats.scp, bad entries are named and skipped.
    """
    from spkgmm.steps import exchange

    count = exchange.copy_feats(args.rspecifier, args.wspecifier, compress=args.compress)
    logger.info("copied %d entries", count)


def copy_gmm(args: argparse.Namespace) -> None:
    """Check a Kaldi GMM, diagonal or full, and write it as binary or text."""
    from spkgmm.steps import exchange

    exchange.copy_gmm(args.source, args.destination, binary=args.binary)
