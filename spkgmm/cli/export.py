"""Subcommands that write what a system computes in Kaldi's formats."""

import argparse
import logging
from pathlib import Path

from spkgmm.cli.commands import Commands, add_channel, add_paths

logger = logging.getLogger(__name__)


def register(commands: Commands) -> None:
    for name, handler in (("export-feats", export_feats), ("extract-ivectors", extract_ivectors)):
        parser = commands.add(name, handler, jobs=True)
        add_channel(parser)
        add_paths(parser, system="a folder that `train` wrote", data="a data directory")
        parser.add_argument("wspecifier", metavar="WSPECIFIER", help="such as ark,scp:a.ark,a.scp")

    parser = commands.add("export-gmm", export_gmm)
    parser.add_argument("--text", action="store_true", help="write text, not binary")
    parser.add_argument("--models", type=Path, help="a folder that `enroll` wrote")
    parser.add_argument("--speaker", metavar="ID", help="whose model to write")
    add_paths(parser, system="a folder that `train` wrote")
    parser.add_argument("out", metavar="OUT", help="a file, - or '| command'")


def export_feats(args: argparse.Namespace) -> None:
    """Write the frames that a system's models see: after deltas, normalisation and VAD."""
    from spkgmm.steps import export

    count = export.export_frames(args.system, args.data, args.wspecifier, channel=args.channel)
    logger.info("wrote %d matrices", count)


def extract_ivectors(args: argparse.Namespace) -> None:
    """Write each utterance's i-vector."""
    from spkgmm.steps import export

    count = export.extract_ivectors(args.system, args.data, args.wspecifier, channel=args.channel)
    logger.info("wrote %d i-vectors", count)


def export_gmm(args: argparse.Namespace) -> None:
    """Write a system's UBM, or one speaker's model, as a Kaldi GMM."""
    from spkgmm.steps import export

    export.export_gmm(
        args.system, args.out, models_folder=args.models, speaker=args.speaker, binary=not args.text
    )
