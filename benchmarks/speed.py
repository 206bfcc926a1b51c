#!/usr/bin/env python3
"""Time spkgmm beside Kaldi and scikit-learn, on the same work and core, and check the outputs.

Needs Kaldi's programs and GNU time on PATH. At the default sizes it takes about half an hour
and 8 GB in WORK.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import speed_cases as cases
from speed_inputs import Inputs
from timing import Run

AT_EVERY_SIZE = {"mfcc": cases.mfcc, "pitch": cases.pitch, "em": cases.em, "scoring": cases.scoring}
AT_THE_LARGEST = {"scaling": cases.scaling, "trials": cases.ten_million, "start-up": cases.start_up}


def rows(args: argparse.Namespace) -> Iterator[tuple[str, cases.Row]]:
    inputs = Inputs(args.audio, args.work.resolve())
    for minutes in args.minutes:
        chosen = AT_EVERY_SIZE | (AT_THE_LARGEST if minutes == max(args.minutes) else {})
        size = f"{minutes // 60} h" if minutes % 60 == 0 else f"{minutes} min"
        for name, case in chosen.items():
            if name in args.only:
                yield from (
                    (size if name not in ("trials", "start-up") else "", row)
                    for row in case(inputs, minutes)
                )
    if args.mismatch_tools and "ivector" in args.only:
        yield from (("", row) for row in cases.ivector_recipe(inputs, args.mismatch_tools))


def cost(run: Run | None) -> str:
    return f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" if run else ""


def main() -> None:
    names = [*AT_EVERY_SIZE, *AT_THE_LARGEST, "ivector"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", type=Path, help="a folder of speech, repeated as needed")
    parser.add_argument("work", type=Path, help="a folder for inputs and outputs")
    parser.add_argument("--minutes", type=int, nargs="+", default=[10, 1200])
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument(
        "--mismatch-tools",
        type=Path,
        help="a folder with mismatch_benchmark.py and kaldi_baseline.sh",
    )
    args = parser.parse_args()
    print("| Work | Input | spkgmm | Beside | Its cost | Ratio | Outputs |\n" + "|---" * 7 + "|")
    agreed = True
    for size, row in rows(args):
        ratio = f"{row.theirs.seconds / row.ours.seconds:.1f}x" if row.theirs else ""
        cells = row.work, size, cost(row.ours), row.peer, cost(row.theirs), ratio, row.check
        print(f"| {' | '.join(cells)} |", flush=True)
        agreed &= "DISAGREES" not in row.check
    sys.exit(0 if agreed else "some outputs disagree")


if __name__ == "__main__":
    main()
