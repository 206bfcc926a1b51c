"""Commands for trial lists and their scores."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from spkgmm.cli.commands import Commands, probability
from spkgmm.evaluation.defaults import DEFAULT_PRIOR, FORMS

if TYPE_CHECKING:
    from spkgmm.evaluation.figures import Figures
    from spkgmm.steps.evaluation import Evaluation

HEADINGS = ["targets", "non-targets", "EER %", "minDCF", "actDCF", "Cllr", "minCllr", "ID %"]
CELL_LABELS = {
    "matched": "matched (same, same)",
    "cross": "cross (different, different)",
    "worst": "worst (different, same)",
    "best": "best (same, different)",
}


def register(commands: Commands) -> None:
    parser = commands.add("make-trials", make_trials)
    parser.add_argument("enroll_data", type=Path, metavar="ENROLL_DATA", help="data to enrol")
    parser.add_argument("test_data", type=Path, metavar="TEST_DATA", help="data to test")
    _add_output(parser, "TRIALS")

    parser = commands.add("convert-trials", convert_trials)
    parser.add_argument("trials", type=Path, metavar="TRIALS", help="a trial list in any form")
    _add_output(parser, "OUTPUT")

    parser = commands.add("evaluate", evaluate)
    parser.add_argument("trials", type=Path, metavar="TRIALS", help="a labelled trial list")
    parser.add_argument("scores", type=Path, metavar="SCORES", help="lines of MODEL TEST SCORE")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--prior",
        type=probability,
        default=DEFAULT_PRIOR,
        metavar="P",
        help="prior probability of a target, for the detection costs (default: %(default)s)",
    )
    for option, side in [("--enroll-data", "models'"), ("--test-data", "tests'")]:
        parser.add_argument(
            option, type=Path, metavar="DIR", help=f"the {side} data, with utt2lang"
        )


def add_trial_columns(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trial-columns",
        metavar="NAMES",
        help="the list's columns, where it does not show them: such as label,model,test",
    )


def make_trials(args: argparse.Namespace) -> None:
    """Set every enrolled speaker against every test utterance.

    A trial is a target where both have the same speaker id. Audio on both sides is an error.
    """
    from spkgmm.steps import trial_lists

    trial_lists.make_trials(args.enroll_data, args.test_data, args.output, form=args.form)


def convert_trials(args: argparse.Namespace) -> None:
    """Rewrite a trial list in Kaldi, VoxCeleb or NIST form."""
    from spkgmm.steps import trial_lists

    trial_lists.convert_trials(args.trials, args.output, form=args.form)


def evaluate(args: argparse.Namespace) -> None:
    """Measure scores: EER, detection costs, Cllr and identification rate.

    The trial list may be in Kaldi, VoxCeleb or NIST form, and scores join it by key.
    --enroll-data and --test-data add figures for each pair of languages and the four cells.
    """
    from spkgmm.steps import evaluation

    result = evaluation.evaluate(
        args.trials,
        args.scores,
        prior=args.prior,
        enroll_data=args.enroll_data,
        test_data=args.test_data,
    )
    print(_as_json(result) if args.json else _as_text(result))


def _add_output(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("output", type=Path, metavar=name, help="the list to write")
    parser.add_argument(
        "--form",
        choices=FORMS,
        default="kaldi",
        help="the form to write (default: %(default)s)",
    )


def _as_json(result: "Evaluation") -> str:
    overall = result.overall
    document = {**asdict(overall), "trials": overall.targets + overall.nontargets}
    document["prior"] = result.prior
    if result.cells:
        document["cells"] = {name: asdict(figures) for name, figures in result.cells.items()}
        document["language_pairs"] = [
            {"enrolment": enrolment, "test": test, **asdict(figures)}
            for (enrolment, test), figures in result.language_pairs.items()
        ]
    return json.dumps(document, indent=2, allow_nan=False)


def _as_text(result: "Evaluation") -> str:
    rows = [["", *HEADINGS], _row("all trials", result.overall)]
    if result.language_pairs:
        rows += [[""], ["enrolment -> test language"]]
        rows += [
            _row("  " + " -> ".join(pair), part) for pair, part in result.language_pairs.items()
        ]
    if result.cells:
        rows += [[""], ["cell (language of targets, non-targets)"]]
        rows += [_row("  " + CELL_LABELS[name], part) for name, part in result.cells.items()]
    widths = [
        max(map(len, column)) for column in zip(*(row for row in rows if row[1:]), strict=True)
    ]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    ]
    definitions = f"EER of the ROC convex hull; costs normalised, at prior {result.prior:g}."
    return "\n".join([*map(str.rstrip, lines), "", definitions])


def _row(label: str, figures: "Figures") -> list[str]:
    costs = figures.min_dcf, figures.act_dcf, figures.cllr, figures.min_cllr
    identified = figures.identification_rate
    return [
        label,
        str(figures.targets),
        str(figures.nontargets),
        f"{figures.eer:.2f}",
        *(f"{cost:.4f}" for cost in costs),
        "-" if identified is None else f"{identified:.2f}",
    ]
