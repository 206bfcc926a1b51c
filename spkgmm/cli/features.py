"""Subcommands that store features in a data directory."""

import argparse
from collections.abc import Callable
from pathlib import Path

from spkgmm.cli.commands import Commands, add_channel, add_paths, add_skip_bad
from spkgmm.cli.kaldi_style import add_conf, add_step_paths, start_step

_DATA = "a data directory"
_WITH_FEATURES = "a data directory with feats.scp"


def register(commands: Commands) -> None:
    parser = commands.add("make-mfcc", make_mfcc, jobs=True)
    add_conf(parser, "mfcc", "the options of Kaldi's compute-mfcc-feats")
    _add_audio_options(parser)

    parser = commands.add("make-pitch", make_pitch, jobs=True)
    add_conf(parser, "mfcc", "the sample rate and frames to match")
    add_conf(parser, "pitch", "the pitch tracker's options")
    _add_audio_options(parser)

    parser = commands.add("make-vad", make_vad)
    add_conf(parser, "vad", "the options of Kaldi's compute-vad")
    add_step_paths(parser, _WITH_FEATURES)

    parser = commands.add("compute-cmvn", compute_cmvn)
    parser.add_argument("--fake", action="store_true", help="write statistics that change nothing")
    parser.add_argument(
        "--fake-dims", type=dimensions, default=(), metavar="13:14", help="do so for just these"
    )
    add_step_paths(parser, _WITH_FEATURES)

    parser = commands.add("make-features", make_features, jobs=True)
    parser.add_argument(
        "--system", action="append", metavar="NAME", help="may be repeated (default: default)"
    )
    add_skip_bad(parser)
    add_paths(parser, data=_DATA)


def make_mfcc(args: argparse.Namespace) -> None:
    """Write Kaldi-compatible MFCCs to DATA/feats.scp."""
    from spkgmm.steps import features

    _extract(features.make_mfcc, args, args.mfcc_config)


def make_pitch(args: argparse.Namespace) -> None:
    """Write F0 and voicing strength to DATA/pitch.scp."""
    from spkgmm.steps import features

    _extract(features.make_pitch, args, args.mfcc_config, args.pitch_config)


def make_vad(args: argparse.Namespace) -> None:
    """Write Kaldi's energy VAD decisions to DATA/vad.scp."""
    from spkgmm.steps import feature_tables

    start_step(args)
    feature_tables.make_vad(args.data, args.vad_config, args.archive_dir)


def compute_cmvn(args: argparse.Namespace) -> None:
    """Write each speaker's mean and variance statistics to DATA/cmvn.scp."""
    from spkgmm.steps import feature_tables

    start_step(args)
    feature_tables.compute_cmvn(
        args.data, args.archive_dir, fake=args.fake, fake_dims=args.fake_dims
    )


def make_features(args: argparse.Namespace) -> None:
    """Store the features of one or more systems, so that other steps need not compute them."""
    from spkgmm.steps import features
    from spkgmm.systems.config import load_config

    configs = [load_config(name) for name in args.system or ["default"]]
    features.make_features(args.data, configs, skip_bad=args.skip_bad)


def dimensions(text: str) -> list[int]:
    return [int(number) for number in text.split(":")]


def _add_audio_options(parser: argparse.ArgumentParser) -> None:
    add_channel(parser)
    add_skip_bad(parser)
    parser.add_argument("--write-utt2dur", choices=["true", "false"], help="as `durations` does")
    add_step_paths(parser, _DATA, "--compress", "--write-utt2num-frames")


def _extract(step: Callable[..., None], args: argparse.Namespace, *confs: Path | None) -> None:
    start_step(args)
    step(args.data, *confs, archives=args.archive_dir, channel=args.channel, skip_bad=args.skip_bad)
    if args.write_utt2dur == "true":
        from spkgmm.datadir.durations import write_durations

        write_durations(args.data)
