"""The work that the speed benchmark times. Each case yields rows, and checks its outputs."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from sys import executable

import numpy as np
from speed_inputs import Inputs
from timing import Run, best, spkgmm, timed, total

from spkgmm.datadir.directory import DataDir
from spkgmm.evaluation.trials import Trials, write_trials
from spkgmm.kaldi.archives import read_arrays
from spkgmm.kaldi.gmm_files import read_gmm

SHAPES = {"2 s files": 2, "long files": 3600}
AS_THEY_ARE = ["--system=gmm-ubm", "--kaldi-feats", "--set=delta_order=0", "--set=normalise=none"]
PASSES = 4  # as in Kaldi's recipe for a diagonal UBM
SKLEARN_MINUTES = 34  # about 200,000 frames
MODELS = 10


@dataclass(frozen=True)
class Row:
    work: str
    ours: Run
    peer: str = ""
    theirs: Run | None = None
    check: str = ""


def agreement(name: str, value: float, most: float) -> str:
    return f"{name} {value:.2g}" + ("" if value <= most else " DISAGREES")


def _paired(ours: str, theirs: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for (_, first), (_, second) in islice(
        zip(read_arrays(ours), read_arrays(theirs), strict=True), 500
    ):
        shared = min(len(first), len(second), 100_000)
        yield first[:shared], second[:shared]


def extract(inputs: Inputs, step: str, minutes: int, seconds: int = 2, cores: int = 1) -> Run:
    conf = "--mfcc-config", inputs.conf
    return best(lambda: spkgmm(step, *conf, inputs.recordings(minutes, seconds), cores=cores))


def kaldi(*command: object) -> Run:
    return best(lambda: timed(*command))


def mfcc(inputs: Inputs, minutes: int) -> Iterator[Row]:
    for shape, seconds in SHAPES.items():
        ours, data = extract(inputs, "make-mfcc", minutes, seconds), inputs.work / "recordings"
        output = f"ark,scp:{data}/.kaldi.ark,{data}/.kaldi.scp"
        theirs = kaldi(
            "compute-mfcc-feats", f"--config={inputs.conf}", f"scp:{data}/wav.scp", output
        )
        pairs = _paired(f"scp:{data}/feats.scp", f"scp:{data}/.kaldi.scp")
        difference = np.mean([np.abs(first - second).mean() for first, second in pairs])
        yield Row(
            f"MFCC, {shape}", ours, "Kaldi", theirs, agreement("mean difference", difference, 1e-4)
        )


def pitch(inputs: Inputs, minutes: int) -> Iterator[Row]:
    for shape, seconds in SHAPES.items():
        ours, data = extract(inputs, "make-pitch", minutes, seconds), inputs.work / "recordings"
        output = f"ark:{data}/.kaldi.ark"
        theirs = kaldi(
            "compute-kaldi-pitch-feats", "--sample-frequency=8000", f"scp:{data}/wav.scp", output
        )
        frames = np.vstack([np.hstack(pair) for pair in _paired(f"scp:{data}/pitch.scp", output)])
        f0, _, correlation, kaldi_f0 = frames.T
        voiced = (f0 > 0) & (correlation > 0.7)
        apart = np.mean(np.abs(f0[voiced] / kaldi_f0[voiced] - 1) > 0.2)
        yield Row(
            f"Pitch, {shape}", ours, "Kaldi", theirs, agreement("share 20% apart", apart, 0.06)
        )


def starting_ubm(inputs: Inputs, components: int, *, full: bool = False) -> Path:
    path = inputs.work / f"ubm-{components}"
    if not path.exists():
        system = inputs.fresh("system")
        settings = f"--set=components={components}", "--set=max_passes=1"
        spkgmm("train", *AS_THEY_ARE, *settings, inputs.frames(SKLEARN_MINUTES), system, cores=2)
        spkgmm("export-gmm", system, path)
    if full:
        timed("gmm-global-to-fgmm", path, path := path.with_suffix(".full"))
    return path


def em_passes(
    inputs: Inputs, start: Path, minutes: int, passes: int = PASSES, cores: int = 1
) -> Run:
    """The time for each pass of a whole `train` command, which also reads and copies its input."""
    command = "train", *AS_THEY_ARE, "--ubm", start, "--ubm-passes", passes, inputs.frames(minutes)
    return best(lambda: spkgmm(*command, inputs.fresh("system"), cores=cores)).per(passes)


def _means_agree(ours: Path, theirs: Path) -> str:
    """By the median, as we alone split a component to replace an empty one."""
    difference = np.median(np.abs(read_gmm(ours)[1] - read_gmm(theirs)[1]))
    return agreement("means differ by", difference, 1e-3)


def em(inputs: Inputs, minutes: int) -> Iterator[Row]:
    few, work = min(minutes, SKLEARN_MINUTES), inputs.work
    for components, full in ((64, False), (512, False), (2048, False), (64, True)):
        name = f"EM pass, {components}{' full' if full else ''} components"
        start = starting_ubm(inputs, components, full=full)
        ours = em_passes(inputs, start, minutes)
        first = em_passes(inputs, start, minutes, passes=1)
        further = replace(ours, seconds=(PASSES * ours.seconds - first.seconds) / (PASSES - 1))
        em_passes(inputs, start, few, passes=1)
        spkgmm("export-gmm", work / "system", work / "ours")
        sample = f"scp:{inputs.frames(few)}/feats.scp"
        peer = timed(
            executable, Path(__file__).with_name("sklearn_pass.py"), start, sample, work / "peer"
        )
        scaled = replace(peer, seconds=float(peer.output) * minutes / few)
        yield Row(name, ours, "scikit-learn", scaled, _means_agree(work / "ours", work / "peer"))
        yield Row(f"{name}, after the first", further, "scikit-learn", scaled)
        if not full:  # conda-forge's Kaldi cannot train full covariances
            theirs = _kaldi_pass(start, f"scp:{inputs.frames(minutes)}/feats.scp", work / "peer")
            _kaldi_pass(start, sample, work / "peer")
            yield Row(name, ours, "Kaldi", theirs, _means_agree(work / "ours", work / "peer"))


def _kaldi_pass(start: Path, features: str, output: Path) -> Run:
    keep_all = "--remove-low-count-gaussians=false", "--min-gaussian-occupancy=0"
    return total(
        kaldi("gmm-global-acc-stats", start, features, output.with_suffix(".acc")),
        timed("gmm-global-est", *keep_all, start, output.with_suffix(".acc"), output),
    )


def trial_list(inputs: Inputs, minutes: int, cores: int = 1) -> tuple[Run, Trials]:
    """Score ten 128-component models against every utterance."""
    work, enrolled, tests = inputs.work, inputs.frames(SKLEARN_MINUTES), inputs.frames(minutes)
    system, models = inputs.fresh("system"), inputs.fresh("models")
    spkgmm("train", *AS_THEY_ARE, "--ubm", starting_ubm(inputs, 128), enrolled, system)
    spkgmm("enroll", system, enrolled, models)
    speakers = list(DataDir.read(enrolled).spk2utt)[:MODELS]
    trials = Trials.all_pairs({each: each for each in speakers}, DataDir.read(tests).utt2spk)
    write_trials(work / "trials", trials)
    return spkgmm(
        "score", system, models, tests, work / "trials", work / "scores", cores=cores
    ), trials


def scoring(inputs: Inputs, minutes: int) -> Iterator[Row]:
    (ours, trials), work = trial_list(inputs, minutes), inputs.work
    features, runs = f"scp:{inputs.frames(minutes)}/feats.scp", []
    for choice in (
        [],
        *(["--models", work / "models", "--speaker", each] for each in trials.models),
    ):
        spkgmm("export-gmm", *choice, work / "system", work / "gmm")
        runs.append(
            timed("gmm-global-get-frame-likes", "--average=true", work / "gmm", features, "ark,t:-")
        )
    background, *speakers = (np.array(run.output.split()[1::2], float) for run in runs)
    difference = np.abs(
        np.loadtxt(work / "scores", usecols=2) - np.ravel(speakers - background)
    ).max()
    name = f"GMM-UBM trials, {MODELS} models"
    yield Row(name, ours, "Kaldi", total(*runs), agreement("largest difference", difference, 2e-3))


def ten_million(inputs: Inputs, minutes: int) -> Iterator[Row]:
    """Every test against as many one-utterance models as make ten million trials."""
    work, background = inputs.work, inputs.fresh("background")
    inputs.recordings(SKLEARN_MINUTES).rename(background)
    data = DataDir.read(tests := inputs.recordings(min(minutes, 334)))
    enrolled = data.utterances[:: max(1, len(data.utt2spk) ** 2 // 10**7)]
    wavs = {utt: data.tables["wav.scp"][utt] for utt in enrolled}
    DataDir({"wav.scp": wavs, "utt2spk": {utt: utt for utt in wavs}}).write(inputs.fresh("enroll"))
    trials = Trials.all_pairs({utt: data.utt2spk[utt] for utt in enrolled}, data.utt2spk)
    write_trials(work / "trials", trials)
    for name in ("isv", "ivector"):
        system, models = inputs.fresh("system"), inputs.fresh("models")
        spkgmm("train", "--system", name, background, system, cores=2)
        spkgmm("enroll", system, work / "enroll", models, cores=2)
        scored = spkgmm("score", system, models, tests, work / "trials", work / "scores")
        evaluated = spkgmm("evaluate", "--json", work / "trials", work / "scores")
        figures = json.loads(evaluated.output)
        counted = figures["targets"] + figures["nontargets"]
        check = agreement("trials lost", len(trials) - counted, 0)
        yield Row(
            f"Score and evaluate {len(trials):,} trials, {name}",
            total(scored, evaluated),
            check=check,
        )


def _streaming_steps(inputs: Inputs, minutes: int, cores: int) -> dict[str, Run]:
    return {
        "MFCC": extract(inputs, "make-mfcc", minutes, cores=cores),
        "Pitch": extract(inputs, "make-pitch", minutes, cores=cores),
        "EM pass, 512 components": em_passes(
            inputs, starting_ubm(inputs, 512), minutes, cores=cores
        ),
        "GMM-UBM trials": trial_list(inputs, minutes, cores)[0],
    }


def scaling(inputs: Inputs, minutes: int) -> Iterator[Row]:
    one, two = (_streaming_steps(inputs, minutes, cores) for cores in (1, 2))
    tenth = _streaming_steps(inputs, max(1, minutes // 10), cores=1)
    yield from (Row(f"{name}, two cores", two[name], "one core", one[name]) for name in one)
    yield from (Row(f"{name}, a tenth", tenth[name], "all of it", one[name]) for name in one)


def start_up(inputs: Inputs, minutes: int) -> Iterator[Row]:
    data, system, models = inputs.recordings(10), inputs.fresh("system"), inputs.fresh("models")
    spkgmm("train", data, system, cores=2)
    spkgmm("enroll", system, data, models, cores=2)
    audio = next(iter(DataDir.read(data).tables["wav.scp"].values()))
    yield Row("`--help`", best(lambda: spkgmm("--help")))
    yield Row("`validate`, 300 utterances", spkgmm("validate", data))
    yield Row("`subset`, 300 utterances", spkgmm("subset", data, 100, inputs.fresh("subset")))
    yield Row("`verify`, default system", spkgmm("verify", system, models, "s00", audio))


def ivector_recipe(inputs: Inputs, tools: Path) -> Iterator[Row]:
    """The mismatch benchmark's three folds, from audio to scores, by its own scripts."""
    benchmark, folds = (executable, tools / "mismatch_benchmark.py"), inputs.fresh("folds")
    timed(*benchmark, "build", folds)
    ours = timed(*benchmark, "run", folds, "--system", "ivector")
    theirs = timed(tools / "kaldi_baseline.sh", folds)
    graded = timed(*benchmark, "grade", folds, "--system", "kaldi")
    errors = [
        [line.split("cross EER")[1].split()[0] for line in run.output.splitlines()]
        for run in (ours, graded)
    ]
    check = "cross EER {} against {}".format(*map(" / ".join, errors))
    worse = (np.array(errors[0], float) > np.array(errors[1], float)).any()
    yield Row(
        "I-vectors, audio to scores", ours, "Kaldi", theirs, check + " DISAGREES" * bool(worse)
    )
