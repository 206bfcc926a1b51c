"""Commands for trial lists and their scores."""

import argparse
import json
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spkgmm.cli.commands import Commands, add_paths, probability
from spkgmm.errors import SpkgmmError
from spkgmm.evaluation.defaults import DEFAULT_PRIOR, FORMS

if TYPE_CHECKING:
    from spkgmm.report.blocks import Table

_DEV_TRIALS = "a labelled list to fit on"
_LABEL = "any utt2* or spk2* label of the test, such as gender or dur; enroll:NAME; or same:NAME"


def register(commands: Commands) -> None:
    parser = commands.add("make-trials", make_trials)
    add_paths(parser, enroll_data="data to enrol", test_data="data to test")
    _add_output_list(parser, "TRIALS")

    parser = commands.add("convert-trials", convert_trials)
    add_paths(parser, trials="a trial list in any form")
    _add_output_list(parser, "OUTPUT")
    add_trial_columns(parser)

    parser = commands.add("evaluate", evaluate)
    add_paths(parser, trials="a labelled trial list", scores="lines of MODEL TEST SCORE")
    _add_measuring(parser)

    parser = commands.add("compare-scores", compare_scores)
    add_paths(parser, trials="a labelled trial list", a="the scores to compare with")
    parser.add_argument("others", type=Path, nargs="+", metavar="B", help="other systems' scores")
    parser.add_argument("--names", metavar="A,B", help="what to call the systems (default: paths)")
    _add_measuring(parser)

    parser = commands.add("calibrate", calibrate)
    add_paths(parser, dev_trials=_DEV_TRIALS, dev_scores="its scores", scores="scores to calibrate")
    _add_fitting(parser)

    parser = commands.add("fuse", fuse)
    add_paths(parser, dev_trials=_DEV_TRIALS)
    parser.add_argument(
        "scores",
        type=Path,
        nargs="+",
        metavar="DEV_SCORES SCORES",
        help="for each system, its scores for DEV_TRIALS and then its scores to fuse",
    )
    _add_fitting(parser)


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

    trial_lists.convert_trials(args.trials, args.output, form=args.form, columns=args.trial_columns)


def evaluate(args: argparse.Namespace) -> None:
    """Measure scores: EER, costs and identification, with intervals.

    Scores join the trials by key. The 95% intervals come from resampling speakers.
    --enroll-data and --test-data add figures for each pair of languages and the four cells.
    """
    from spkgmm.report import evaluations
    from spkgmm.steps import evaluation

    result = evaluation.evaluate(args.trials, args.scores, **_options(args, "by", "skip_missing"))
    _print(args.format, evaluations.document(result), evaluations.evaluation_table(result))


def compare_scores(args: argparse.Namespace) -> None:
    """Is B better than A? Give the paired difference and its interval.

    A difference is B less A, so B is better where the EER's interval lies below 0.
    Speakers are inferred from the target trials.
    """
    from spkgmm.report import evaluations
    from spkgmm.steps import evaluation

    paths = [args.a, *args.others]
    names = args.names.split(",") if args.names else list(map(str, paths))
    if len(names) != len(paths):
        raise SpkgmmError(f"--names has {len(names)} name(s); give one for each score file")
    results = evaluation.compare_scores(args.trials, paths, **_options(args, "by", "skip_missing"))
    document = evaluations.comparison_document(names, results)
    _print(args.format, document, evaluations.comparison_table(names, results))


def calibrate(args: argparse.Namespace) -> None:
    """Turn any system's scores into log-likelihood ratios.

    Fits a scale and an offset on DEV_TRIALS by logistic regression, and applies them to SCORES.
    """
    _fuse(args, [args.dev_scores], [args.scores])


def fuse(args: argparse.Namespace) -> None:
    """Combine several systems' scores into one log-likelihood ratio.

    Fits a weight for each system on DEV_TRIALS by logistic regression. Give two files a system.
    """
    if len(args.scores) % 2:
        raise SpkgmmError("give two files for each system, DEV_SCORES and SCORES, and then OUTPUT")
    _fuse(args, args.scores[::2], args.scores[1::2])


def _fuse(args: argparse.Namespace, dev_scores: list[Path], scores: list[Path]) -> None:
    from spkgmm.steps import fusion

    options = _options(args, "side_info", "dev_enroll_data", "dev_test_data")
    weights = fusion.fuse(args.dev_trials, dev_scores, scores, args.output, **options)
    for term, weight in weights:
        print(f"{weight:12.6g}  {term}", file=sys.stderr)


def _add_output_list(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("output", type=Path, metavar=name, help="the list to write")
    parser.add_argument(
        "--form", choices=FORMS, default="kaldi", help="the form to write (default: %(default)s)"
    )


def _add_measuring(parser: argparse.ArgumentParser) -> None:
    formats = parser.add_mutually_exclusive_group()
    for name, what in {"json": "one JSON object", "latex": "a LaTeX table", "csv": "CSV"}.items():
        formats.add_argument(
            f"--{name}", dest="format", action="store_const", const=name, help=f"print {what}"
        )
    parser.add_argument(
        "--by", action="append", default=[], metavar="LABEL", help=f"add figures by {_LABEL}"
    )
    parser.add_argument(
        "--skip-missing", action="store_true", help="leave out, and count, trials with no score"
    )
    _add_shared(parser, DEFAULT_PRIOR)


def _add_fitting(parser: argparse.ArgumentParser) -> None:
    add_paths(parser, output="the score file to write")
    parser.add_argument(
        "--side-info", action="append", default=[], metavar="LABEL", help=f"also weigh {_LABEL}"
    )
    _add_shared(parser, 0.5)
    for option in ("enroll-data", "test-data"):
        parser.add_argument(
            f"--dev-{option}", type=Path, metavar="DIR", help=f"--{option} for DEV_TRIALS, if other"
        )


def _add_shared(parser: argparse.ArgumentParser, prior: float) -> None:
    parser.add_argument(
        "--prior",
        type=probability,
        default=prior,
        metavar="P",
        help="prior probability of a target, for the costs (default: %(default)s)",
    )
    for option, side in [("--enroll-data", "models'"), ("--test-data", "tests'")]:
        parser.add_argument(option, type=Path, metavar="DIR", help=f"the {side} data, for labels")
    add_trial_columns(parser)
    parser.add_argument(
        "--score-columns", metavar="NAMES", help="the same for scores: such as score,model,test"
    )


def _options(args: argparse.Namespace, *own: str) -> dict[str, Any]:
    shared = "prior", "enroll_data", "test_data", "trial_columns", "score_columns"
    return {name: getattr(args, name) for name in (*shared, *own)}


def _print(form: str | None, document: dict[str, Any], table: "Table") -> None:
    from spkgmm.report import formats

    if form == "json":
        print(json.dumps(document, indent=2, allow_nan=False))
    elif form:
        print(formats.as_latex(table) if form == "latex" else formats.as_csv(table), end="")
    else:
        print(f"{formats.as_text(table, intervals=True)}\n\n{textwrap.fill(table.caption, 100)}.")
