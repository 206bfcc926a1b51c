"""Subcommands that write what a system computes for other tools."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from spkgmm.cli.commands import Commands, add_channel, add_paths, add_skip_bad

if TYPE_CHECKING:
    from spkgmm.steps.export import Kind


def register(commands: Commands) -> None:
    for handler in (embed, export_feats, extract_ivectors):
        parser = commands.add(handler.__name__.replace("_", "-"), handler, jobs=True)
        add_channel(parser)
        add_skip_bad(parser)
        if handler is not embed:
            _add_stream(parser)
        add_paths(parser, system="a folder that `train` wrote, or pretrained")
        parser.add_argument(
            "data", type=Path, nargs="+", metavar="DATA", help="a data directory, or audio files"
        )
        parser.add_argument(
            "out", metavar="OUT", help="FILE.npz, or a wspecifier such as ark,scp:a.ark,a.scp"
        )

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
    _export("embeddings", args)


def export_feats(args: argparse.Namespace) -> None:
    """Write the frames that a system's models see: after deltas, normalisation and VAD."""
    _export("frames", args, args.stream)


def extract_ivectors(args: argparse.Namespace) -> None:
    """Write each utterance's i-vector."""
    _export("i-vectors", args, args.stream)


def _export(kind: "Kind", args: argparse.Namespace, stream: str | None = None) -> None:
    from spkgmm.steps.export import export_arrays

    paths = args.system, args.data, args.out
    export_arrays(kind, *paths, stream=stream, channel=args.channel, skip_bad=args.skip_bad)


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
