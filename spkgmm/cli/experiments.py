"""The command behind a recipe's stages 3 to 8."""

import argparse
from pathlib import Path

from spkgmm.cli.commands import Commands, add_skip_bad

STEPS = ("systems", "features", "trials", "train", "score", "evaluate", "report")
_OUTSIDE = {
    "scores": "its scores of the folds' trials ({fold} in FILE names each fold)",
    "embeddings": "an scp file with a vector for each utterance",
}


def register(commands: Commands) -> None:
    parser = commands.add("experiment", experiment, jobs=True)
    parser.add_argument("step", choices=[*STEPS, "all"], metavar="STEP", help="a step, or all")
    parser.add_argument("data", type=Path, metavar="DATA", help="the speakers to evaluate")
    parser.add_argument("exp", type=Path, metavar="EXP", help="the folder for all outputs")
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="a TOML file that picks and adjusts experiments"
    )
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="run only this experiment, such as mismatch or basque-table3; may be repeated",
    )
    parser.add_argument(
        "--background",
        type=Path,
        metavar="DIR",
        help="other speakers to fit systems on (default: DATA's speakers take turns)",
    )
    parser.add_argument(
        "--full", action="store_true", help="run every rotation, mixture count and system"
    )
    for kind, meaning in _OUTSIDE.items():
        parser.add_argument(
            f"--{kind}",
            type=_named_file,
            action="append",
            default=[],
            metavar="NAME=FILE",
            help=f"compare another toolkit's system, given as {meaning}; may be repeated",
        )
    parser.add_argument(
        "--kaldi-feats", action="store_true", help="compare gmm-ubm on DATA's own feats.scp too"
    )
    parser.add_argument(
        "--common-trials", action="store_true", help="measure only trials that every system scored"
    )
    parser.add_argument(
        "--lists",
        type=Path,
        metavar="DIR",
        help="for the folds' data and trials (default: EXP/data)",
    )
    parser.add_argument("--name", default="", help="what the report calls the corpus")
    parser.add_argument(
        "--rest", action="store_true", help="take the work that EXP/conf lists for a recipe as done"
    )
    add_skip_bad(parser)


def experiment(args: argparse.Namespace) -> None:
    """Measure what a change of language costs, and repeat both papers' experiments.

    The steps, in order:
      systems   write each system's settings in EXP/conf
      features  store features in DATA, and leave out copies of audio
      trials    write each fold's data directories and trial lists in EXP/data/FOLD
      train     `train` and `enroll` into EXP/SYSTEM/FOLD
      score     `score` into EXP/SYSTEM/FOLD/scores
      evaluate  compute the figures and their intervals
      report    write EXP/results.csv and EXP/report.html, and print a summary

    Give every step the same options. Finished work is skipped, and so is an experiment whose
    labels DATA lacks.
    """
    from spkgmm.artifacts.outputs import locked
    from spkgmm.experiments.plan import read_plan
    from spkgmm.experiments.runner import Runner

    outside: dict[str, dict[str, object]] = {
        name: {kind: file} for kind in _OUTSIDE for name, file in getattr(args, kind)
    }
    if args.kaldi_feats:
        outside["kaldi-feats"] = {"extends": "gmm-ubm", "kaldi_feats": True}
    has_vad = (args.data / "vad.scp").exists()
    plan = read_plan(
        args.config, full=args.full, only=tuple(args.only), outside=outside, has_vad=has_vad
    )
    is_taken = args.data.resolve() == (args.exp / "data").resolve()
    runner = Runner(
        plan,
        args.data,
        args.exp,
        lists=args.lists or args.exp / ("lists" if is_taken else "data"),
        background=args.background,
        skip_bad=args.skip_bad,
        common_trials=args.common_trials,
        rest=args.rest,
        cores=args.nj,
    )
    args.exp.mkdir(parents=True, exist_ok=True)
    with locked(args.exp, wait=False):
        for step in STEPS[:-1]:
            if args.step in (step, "all"):
                getattr(runner, step)()
        if args.step in ("report", "all"):
            from spkgmm.experiments.overview import overview
            from spkgmm.report.outputs import write_report
            from spkgmm.report.summary import summarise

            results = overview(runner, _options_that_matter(args), args.name)
            spreadsheet, page = write_report(results, args.exp)
            print(f"{summarise(results)}\n\nResults: {spreadsheet}\nReport:  {page}")


def _options_that_matter(args: argparse.Namespace) -> list[str]:
    flags = ["full", "kaldi_feats", "common_trials", "skip_bad"]
    words = [f"--{flag.replace('_', '-')}" for flag in flags if getattr(args, flag)]
    words += [f"--only={name}" for name in args.only]
    words += [f"--{kind}={name}={file}" for kind in _OUTSIDE for name, file in getattr(args, kind)]
    return words + ([f"--config={args.config.absolute()}"] if args.config else [])


def _named_file(text: str) -> tuple[str, str]:
    name, _, file = text.partition("=")
    if not file:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=FILE")
    return name, str(Path(file).expanduser().absolute())
