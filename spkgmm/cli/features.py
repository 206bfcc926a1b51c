"""Subcommands that store features in a data directory."""

import argparse
from pathlib import Path

from spkgmm.cli.commands import Commands, add_channel, add_paths, add_skip_bad

_DATA = "a data directory"


def register(commands: Commands) -> None:
    parser = commands.add("make-mfcc", make_mfcc, jobs=True)
    _add_conf(parser, "--mfcc-config", "the options of Kaldi's compute-mfcc-feats")
    _add_audio_options(parser)

    parser = commands.add("make-pitch", make_pitch, jobs=True)
    _add_conf(parser, "--mfcc-config", "the sample rate and frames to match")
    _add_conf(parser, "--pitch-config", "the pitch tracker's options")
    _add_audio_options(parser)

    parser = commands.add("make-vad", make_vad)
    _add_conf(parser, "--vad-config", "the options of Kaldi's compute-vad")
    add_paths(parser, data="a data directory with feats.scp")

    parser = commands.add("make-features", make_features, jobs=True)
    parser.add_argument(
        "--system", action="append", metavar="NAME", help="may be repeated (default: default)"
    )
    add_skip_bad(parser)
    add_paths(parser, data=_DATA)


def make_mfcc(args: argparse.Namespace) -> None:
    """Write Kaldi-compatible MFCCs to DATA/feats.scp."""
    from spkgmm.steps import features

    options = features.mfcc_options_from(args.mfcc_config, args.channel)
    features.make_mfcc(args.data, options, skip_bad=args.skip_bad)


def make_pitch(args: argparse.Namespace) -> None:
    """Write F0 and voicing strength to DATA/pitch.scp."""
    from spkgmm.features.options import PitchOptions
    from spkgmm.steps import features

    options = features.options_from(args.pitch_config, PitchOptions)
    frames = features.mfcc_options_from(args.mfcc_config, args.channel)
    features.make_pitch(args.data, frames, options, skip_bad=args.skip_bad)


def make_vad(args: argparse.Namespace) -> None:
    """Write Kaldi's energy VAD decisions to DATA/vad.scp."""
    from spkgmm.features.options import EnergyVadOptions
    from spkgmm.steps import features

    features.make_vad(args.data, features.options_from(args.vad_config, EnergyVadOptions))


def make_features(args: argparse.Namespace) -> None:
    """Store the features of one or more systems, so that other steps need not compute them."""
    from spkgmm.steps import features
    from spkgmm.systems.config import load_config

    configs = [load_config(name) for name in args.system or ["default"]]
    features.make_features(args.data, configs, skip_bad=args.skip_bad)


def _add_conf(parser: argparse.ArgumentParser, flag: str, contents: str) -> None:
    parser.add_argument(flag, type=Path, metavar="FILE", help=f"a conf file with {contents}")


def _add_audio_options(parser: argparse.ArgumentParser) -> None:
    add_channel(parser)
    add_skip_bad(parser)
    add_paths(parser, data=_DATA)
