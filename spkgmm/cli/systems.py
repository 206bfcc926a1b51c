"""Subcommands that train a system, enrol speakers and score trials."""

import argparse
import json
import tomllib
from pathlib import Path

from spkgmm.cli.commands import Commands, add_channel, add_paths, add_skip_bad, positive_int
from spkgmm.cli.evaluation import add_trial_columns
from spkgmm.errors import SpkgmmError

_SYSTEM = "a folder that `train` wrote, or pretrained"


def register(commands: Commands) -> None:
    parser = commands.add("train", train, jobs=True)
    parser.add_argument(
        "--system",
        dest="preset",
        default="default",
        metavar="NAME",
        help="a preset, such as gmm-ubm, or a TOML file (default: %(default)s)",
    )
    _add_settings(parser)
    parser.add_argument("--ubm", metavar="FILE", help="use this Kaldi GMM as the UBM")
    parser.add_argument(
        "--ubm-iterations",
        "--ubm-passes",
        type=positive_int,
        default=0,
        metavar="N",
        help="first refine it on DATA by EM",
    )
    _add_data_options(parser, "use DATA's feats.scp, vad.scp and cmvn.scp, and no audio")
    add_paths(parser, data="background speakers, apart from any to be scored", system="the output")

    parser = commands.add("adapt", adapt, jobs=True)
    add_channel(parser)
    add_skip_bad(parser)
    add_paths(
        parser,
        system=_SYSTEM,
        data="about ten speakers, apart from any to be scored",
        new_system="the output",
    )

    parser = commands.add("enroll", enroll, jobs=True)
    _add_data_options(parser, "implied by a system that was trained with it")
    parser.add_argument(
        "--replace",
        action="store_true",
        help="end with just these speakers, whatever MODELS held; no work if they are up to date",
    )
    add_paths(parser, system=_SYSTEM, data="the speakers to enrol", models="made, or added to")

    for name, handler in (("score", score), ("score-pairs", score_pairs)):
        parser = commands.add(name, handler, jobs=True)
        _add_data_options(parser, "implied by a system that was trained with it")
        add_trial_columns(parser)
        add_paths(parser, system=_SYSTEM)
        if handler is score:
            add_paths(parser, models="a folder that `enroll` wrote")
        add_paths(
            parser,
            data="the utterances that the trials name",
            trials="a list in Kaldi, VoxCeleb or NIST form",
            scores="the output, or - for standard output",
        )

    parser = commands.add("show-system", show_system)
    _add_settings(parser)
    parser.add_argument("name", nargs="?", metavar="NAME", help="a preset, TOML file or SYSTEM")


def train(args: argparse.Namespace) -> None:
    """Train a system on background speakers."""
    from spkgmm.steps import training
    from spkgmm.systems.config import load_config

    training.train(
        args.data,
        args.system,
        load_config(args.preset, dict(args.set)),
        kaldi_feats=args.kaldi_feats,
        ubm_file=args.ubm,
        ubm_iterations=args.ubm_iterations,
        channel=args.channel,
        skip_bad=args.skip_bad,
    )


def adapt(args: argparse.Namespace) -> None:
    """Refit a system's cohort and calibration to audio like yours."""
    from spkgmm.steps.adaptation import adapt

    adapt(args.system, args.data, args.new_system, channel=args.channel, skip_bad=args.skip_bad)


def enroll(args: argparse.Namespace) -> None:
    """Make a model for each speaker in DATA/utt2spk, leaving other models as they are."""
    from spkgmm import api

    _check_kaldi_feats(args)
    api.enroll(
        args.system,
        args.data,
        args.models,
        replace=args.replace,
        channel=args.channel,
        skip_bad=args.skip_bad,
    )


def score_pairs(args: argparse.Namespace) -> None:
    """Score trials that pair two utterances or files, as VoxCeleb's do."""
    score(argparse.Namespace(**vars(args), models=None))


def score(args: argparse.Namespace) -> None:
    """Write `model utterance score` for each trial, in order."""
    from spkgmm.steps import scoring

    _check_kaldi_feats(args)
    scoring.score(
        args.system,
        args.models,
        args.data,
        args.trials,
        Path("/dev/stdout") if args.scores == Path("-") else args.scores,
        trial_columns=args.trial_columns,
        channel=args.channel,
        skip_bad=args.skip_bad,
    )


def show_system(args: argparse.Namespace) -> None:
    """Print every setting of a system, or list the presets."""
    from spkgmm.systems import config, store

    if args.name is None:
        print(*config.preset_names(), sep="\n")
        return
    is_folder = args.name not in config.preset_names() and Path(args.name).is_dir()
    if is_folder or (args.name == store.PRETRAINED and not args.set):
        system = store.load_system(Path(args.name))
        print(*(f"# {note}" for note in system.notes), sep="\n")
        shown = system.config
    else:
        shown = config.load_config(args.name, dict(args.set))
    for name, value in config.flat_settings(shown):
        print(f"{name} = {json.dumps(value, ensure_ascii=False)}")


def _check_kaldi_feats(args: argparse.Namespace) -> None:
    from spkgmm.systems.store import load_system

    if args.kaldi_feats and not load_system(args.system).config.tables:
        raise SpkgmmError(
            f"{args.system} was trained on audio, so Kaldi's features do not belong with it; "
            "leave out --kaldi-feats, or train with it too"
        )


def _add_data_options(parser: argparse.ArgumentParser, kaldi_feats: str) -> None:
    parser.add_argument("--kaldi-feats", action="store_true", help=kaldi_feats)
    add_channel(parser)
    add_skip_bad(parser)


def _add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a setting, as in --set components=512; `show-system NAME` lists them",
    )


def _setting(text: str) -> tuple[str, object]:
    """The value is TOML, or else a bare word."""
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value
