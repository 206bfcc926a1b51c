#!/usr/bin/env python3
"""Time spkgmm beside its fastest peers, on the same work and cores, and compare the outputs.

Prints the tables of docs/speed.md. Needs Kaldi's programs and GNU time on PATH, and 6 GB in WORK,
where the inputs are kept for the next run.
"""

import argparse
import compileall
import sys
from pathlib import Path

import speed_growth
import speed_peers
import timing
from speed_inputs import Inputs

import spkgmm

TABLES = {
    "Beside the peers": (
        ["Work", "spkgmm", "Peer", "Its cost", "Ratio", "Outputs"],
        {
            "mfcc": speed_peers.mfcc,
            "pitch": speed_peers.pitch,
            "em": speed_peers.em,
            "embeddings": speed_peers.embeddings,
            "ivectors": speed_peers.ivectors,
        },
    ),
    "One recording": (["Work", "System", "Cost"], {"waits": speed_growth.waits}),
    "More cores": (
        ["Work", "One core", "Two cores", "Ratio", "Serial share", "Implied for 32 cores"],
        {"cores": speed_growth.cores},
    ),
    "Ten times the audio": (
        ["Work", "A tenth", "All of it", "Time", "Memory"],
        {"growth": speed_growth.growth},
    ),
}


def parse_arguments() -> argparse.Namespace:
    names = [name for _, cases in TABLES.values() for name in cases]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", type=Path, help="a folder of short WAV or FLAC files, to repeat")
    parser.add_argument("readers", type=Path, help="a folder of .../SPEAKER/CHAPTER/UTTERANCE")
    parser.add_argument("work", type=Path, help="a folder for inputs and outputs")
    parser.add_argument("--minutes", type=int, default=1200, help="of words in the long jobs")
    parser.add_argument("--speakers", type=int, default=100, help="of the readers")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.add_argument("--tools", type=Path, help="where mismatch_benchmark.py is, for ivectors")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    timing.use_cpu_time = args.cpu_time
    compileall.compile_dir(Path(spkgmm.__file__).parent, quiet=1)  # as installing it does
    timing.timed(sys.executable, "-m", "spkgmm.steps.warm_up")
    inputs = Inputs(
        args.words, args.readers, args.work.resolve(), args.minutes, args.speakers, args.tools
    )
    faults = []
    for title, (heading, cases) in TABLES.items():
        if chosen := [name for name in cases if name in args.only]:
            print(f"\n## {title}\n\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
        for name in chosen:
            try:
                for cells in cases[name](inputs):
                    print(f"| {' | '.join(map(str, cells))} |", flush=True)
                    if "DISAGREES" in str(cells[-1]):
                        faults.append(f"{name}: the outputs disagree")
            except ChildProcessError as error:  # the other rows are still worth their minutes
                faults.append(f"{name}: {error}")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
