"""The command behind a recipe's stages 3 to 8."""

import argparse
from pathlib import Path

from spkgmm.cli.commands import Commands, add_skip_bad

STEPS = ("features", "trials", "train", "score", "evaluate", "report")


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
    add_skip_bad(parser)


def experiment(args: argparse.Namespace) -> None:
    """Measure what a change of language costs, and repeat both papers' experiments.

    The steps, in order:
      features  store features in DATA, and leave out copies of audio
      trials    write each protocol's lists in EXP/trials
      train     fit systems on background speakers, and enrol the evaluated ones
      score     write EXP/scores/PROTOCOL/SYSTEM/scores
      evaluate  compute the figures and their intervals
      report    write EXP/results.csv and EXP/report.html, and print a summary

    Give every step the same options. Finished work is skipped, and so is an experiment whose
    labels DATA lacks.
    """
    from spkgmm.experiments.plan import read_plan
    from spkgmm.experiments.runner import Runner

    plan = read_plan(args.config, full=args.full, only=tuple(args.only))
    runner = Runner(plan, args.data, args.exp, background=args.background, skip_bad=args.skip_bad)
    for step in STEPS[:-1]:
        if args.step in (step, "all"):
            getattr(runner, step)()
    if args.step in ("report", "all"):
        from spkgmm.report.outputs import write_report
        from spkgmm.report.summary import summarise

        results = runner.results()
        spreadsheet, page = write_report(results, args.exp)
        print(f"{summarise(results)}\n\nResults: {spreadsheet}\nReport:  {page}")
