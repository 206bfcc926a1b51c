"""Subcommands that write what a system computes for other tools."""

import argparse
import logging
from pathlib import Path

from spkgmm.cli.commands import Commands, add_channel, add_paths, add_skip_bad

logger = logging.getLogger(__name__)

_OUTPUT = "FILE.npz, or a Kaldi wspecifier such as ark,scp:a.ark,a.scp"


def register(commands: Commands) -> None:
    parser = commands.add("embed", embed, jobs=True)
    add_channel(parser)
    add_skip_bad(parser)
    add_paths(parser, system="a folder that `train` wrote, or pretrained")
    parser.add_argument(
        "sources", type=Path, nargs="+", metavar="INPUT", help="a data directory, or audio files"
    )
    parser.add_argument("output", metavar="OUTPUT", help=_OUTPUT)

    for name, handler in (("export-feats", export_feats), ("extract-ivectors", extract_ivectors)):
        parser = commands.add(name, handler, jobs=True)
        add_channel(parser)
        _add_stream(parser)
        add_paths(parser, system="a folder that `train` wrote", data="a data directory")
        parser.add_argument("output", metavar="OUTPUT", help=_OUTPUT)

    parser = commands.add("export-gmm", export_gmm)
    _add_stream(parser)
    parser.add_argument("--text", action="store_true", help="write text, not binary")
    parser.add_argument("--models", type=Path, help="a folder that `enroll` wrote")
    parser.add_argument("--speaker", metavar="ID", help="whose model to write")
    add_paths(parser, system="a folder that `train` wrote")
    parser.add_argument("out", metavar="OUT", help="a file, - or '| command'")


def _add_stream(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stream", metavar="NAME", help="default: the first that has one to write")


def embed(args: argparse.Namespace) -> None:
    """Write each utterance's speaker embedding, at unit length."""
    from spkgmm.steps import export

    count = export.embed(
        args.system, args.sources, args.output, channel=args.channel, skip_bad=args.skip_bad
    )
    logger.info("wrote %d embeddings", count)


def export_feats(args: argparse.Namespace) -> None:
    """Write the frames that a system's models see: after deltas, normalisation and VAD."""
    from spkgmm.steps import export

    count = export.export_frames(
        args.system, args.data, args.output, stream=args.stream, channel=args.channel
    )
    logger.info("wrote %d matrices", count)


def extract_ivectors(args: argparse.Namespace) -> None:
    """Write each utterance's i-vector."""
    from spkgmm.steps import export

    count = export.extract_ivectors(
        args.system, args.data, args.output, stream=args.stream, channel=args.channel
    )
    logger.info("wrote %d i-vectors", count)


def export_gmm(args: argparse.Namespace) -> None:
    """Write a system's UBM, or one speaker's model, as a Kaldi GMM."""
    from spkgmm.steps import export

    export.export_gmm(
        args.system,
        args.out,
        stream=args.stream,
        models_folder=args.models,
        speaker=args.speaker,
        binary=not args.text,
    )
