"""Running whole commands under GNU time, on a given number of cores."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# These pin OpenBLAS to a slow kernel on some machines; no side of a benchmark gets them.
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
REPEAT_FOR_SECONDS, MOST_RUNS = 4, 7

Row = tuple[object, ...]
use_cpu_time = False


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # the peak of the largest process
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def timed(*command: object, cores: int = 1) -> Run:
    environment = {name: value for name, value in os.environ.items() if name not in UNSET}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    environment |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    chosen = sorted(os.sched_getaffinity(0))[-cores:]
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%M %U %S", "-o", report.name, *map(str, command)],
            env=environment,
            capture_output=True,
            text=True,
            preexec_fn=lambda: os.sched_setaffinity(0, chosen),
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            raise ChildProcessError(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
        kilobytes, *cpu_times = map(float, report.read().split())
        return Run(sum(cpu_times) if use_cpu_time else seconds, kilobytes / 1024, done.stdout)


def spkgmm(*arguments: object, cores: int = 1) -> Run:
    return timed("spkgmm", *arguments, cores=cores)


def best(measure: Callable[[], Run]) -> Run:
    """The quickest of several runs. A first run pays for cold caches; a long one, barely."""
    runs = [measure()]
    while len(runs) < MOST_RUNS and sum(run.seconds for run in runs) < REPEAT_FOR_SECONDS:
        runs.append(measure())
    return min(runs, key=lambda run: run.seconds)
