"""The speed benchmark's rows that time spkgmm alone: one recording, more cores, more audio."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from sys import executable

from speed_inputs import AS_THEY_ARE, SAMPLE_MINUTES, Inputs
from speed_peers import HERE, ITERATIONS, em_iteration, embed, extract
from timing import Row, Run, best, spkgmm, timed

from spkgmm.datadir.directory import DataDir

SYSTEMS = "default", "hybrid", "pretrained"
MODELS = 10
CROWD = 10_000


@cache
def train(inputs: Inputs, name: str, speakers: int) -> Run:
    output = inputs.fresh(f"{name}-{speakers}")
    return spkgmm("train", "--system", name, inputs.readers(speakers), output)


def trained(inputs: Inputs, name: str) -> Path | str:
    if name == "pretrained":
        return name
    train(inputs, name, inputs.speakers)
    return inputs.work / f"{name}-{inputs.speakers}"


def waits(inputs: Inputs) -> Iterator[Row]:
    enrolment, test = inputs.stranger()
    for name in SYSTEMS:
        system, models = trained(inputs, name), inputs.fresh("models")
        spkgmm("speakers", "add", system, models, "someone", enrolment)
        command = "verify", system, models, "someone", test
        yield "Cold `verify` of 4 s", f"`{name}`", best(lambda c=command: spkgmm(*c))
        warm = timed(executable, HERE / "warm_calls.py", system, models, test, CROWD)
        verify, identify = (f"{1000 * float(each):.0f} ms" for each in warm.output.split())
        yield "Warm `verify` of 4 s", f"`{name}`", verify
        yield (
            f"Warm `identify` among {CROWD:,}",
            f"`{name}`",
            f"{identify}, {warm.megabytes:.0f} MB",
        )


def trials(inputs: Inputs) -> list[Run]:
    """Ten 128-component models against every utterance, on one core and on two."""
    enrolled, tests = (
        inputs.frames(min(inputs.minutes, SAMPLE_MINUTES)),
        inputs.frames(inputs.minutes),
    )
    system, models, folder = map(inputs.fresh, ("system", "models", "trials"))
    spkgmm("train", *AS_THEY_ARE, "--ubm", inputs.ubm(128), enrolled, system, cores=2)
    spkgmm("enroll", system, enrolled, models, cores=2)
    speakers, utts = list(DataDir.read(enrolled).spk2utt)[:MODELS], DataDir.read(tests).utt2spk
    (folder / "list").write_text("".join(f"{s} {utt}\n" for s in speakers for utt in utts))
    command = "score", system, models, tests, folder / "list"
    return [
        best(lambda n=n: spkgmm(*command, inputs.fresh("scores") / "all", cores=n)) for n in (1, 2)
    ]


def cores(inputs: Inputs) -> Iterator[Row]:
    steps = {
        "MFCC": [extract(inputs, "make-mfcc", inputs.minutes, n) for n in (1, 2)],
        "Pitch": [extract(inputs, "make-pitch", inputs.minutes, n) for n in (1, 2)],
        "EM iteration": [em_iteration(inputs, inputs.minutes, ITERATIONS, n) for n in (1, 2)],
        "GMM-UBM trials": trials(inputs),
        "`pretrained` embeddings": [
            embed(inputs, "pretrained", inputs.speakers, n) for n in (1, 2)
        ],
    }
    for name, (one, two) in steps.items():
        serial = min(max(2 * two.seconds / one.seconds - 1, 0), 1)  # Amdahl's law
        ratio, implied = one.seconds / two.seconds, 1 / (serial + (1 - serial) / 32)
        yield name, one, two, f"{ratio:.2f}x", f"{serial:.0%}", f"{implied:.1f}x"


def growth(inputs: Inputs) -> Iterator[Row]:
    sizes = inputs.speakers // 10, inputs.speakers
    for name in SYSTEMS:
        steps = {"embed": [embed(inputs, trained(inputs, name), size, 1) for size in sizes]}
        if name != "pretrained":
            steps["train"] = [train(inputs, name, size) for size in sizes]
        for step, (tenth, whole) in steps.items():
            time, memory = whole.seconds / tenth.seconds, whole.megabytes / tenth.megabytes
            yield f"`{step}`, `{name}`", tenth, whole, f"{time:.1f}x", f"{memory:.2f}x"
