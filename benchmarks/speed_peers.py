"""The speed benchmark's rows that have a peer. Each compares the two outputs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from sys import executable

import numpy as np
from speed_inputs import AS_THEY_ARE, SAMPLE_MINUTES, Inputs, spoken
from timing import Row, Run, best, spkgmm, timed

from spkgmm.kaldi.archives import read_arrays
from spkgmm.kaldi.gmm_files import read_gmm
from spkgmm.networks.campplus import campplus_file

HERE = Path(__file__).parent
ITERATIONS = 4  # as in Kaldi's recipe for a diagonal UBM


def beside(work: str, ours: Run, peer: str, theirs: Run, check: str, agrees: bool) -> Row:
    ratio = f"{theirs.seconds / ours.seconds:.2f}x"
    return work, ours, peer, theirs, ratio, check + " DISAGREES" * (not agrees)


def paired(ours: str, theirs: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    entries = zip(read_arrays(ours), read_arrays(theirs), strict=True)
    for (_, first), (_, second) in islice(entries, 500):
        yield first[: len(second)], second[: len(first)]


@cache
def extract(inputs: Inputs, step: str, minutes: int, cores: int) -> Run:
    conf = "--mfcc-config", inputs.conf
    return best(lambda: spkgmm(step, *conf, inputs.words(minutes), cores=cores))


def mfcc(inputs: Inputs) -> Iterator[Row]:
    for minutes in sorted({min(each, inputs.minutes) for each in (10, 60, inputs.minutes)}):
        ours, data = extract(inputs, "make-mfcc", minutes, 1), inputs.work / "words"
        command = f"--config={inputs.conf}", f"scp:{data}/wav.scp", f"ark:{data}/.kaldi.ark"
        theirs = best(lambda command=command: timed("compute-mfcc-feats", *command))
        pairs = paired(f"scp:{data}/feats.scp", command[-1])
        difference = np.mean([np.abs(first - second).mean() for first, second in pairs])
        check = f"mean difference {difference:.2g}", difference < 1e-4
        yield beside(f"MFCC, {spoken(minutes)}", ours, "Kaldi", theirs, *check)


def pitch(inputs: Inputs) -> Iterator[Row]:
    ours, data = extract(inputs, "make-pitch", inputs.minutes, 1), inputs.work / "words"
    command = "--sample-frequency=8000", f"scp:{data}/wav.scp", f"ark:{data}/.kaldi.ark"
    theirs = best(lambda: timed("compute-kaldi-pitch-feats", *command))
    frames = np.vstack([np.hstack(pair) for pair in paired(f"scp:{data}/pitch.scp", command[-1])])
    f0, _, correlation, kaldi_f0 = frames.T
    voiced = (f0 > 0) & (correlation > 0.7)
    apart = np.mean(np.abs(f0[voiced] / kaldi_f0[voiced] - 1) > 0.2)
    check = f"{apart:.1%} of voiced frames are 20% apart", apart < 0.06
    yield beside(f"Pitch, {spoken(inputs.minutes)}", ours, "Kaldi", theirs, *check)


@cache
def em_iteration(inputs: Inputs, minutes: int, iterations: int, cores: int) -> Run:
    """Each iteration's share of a whole `train` command, which also reads and copies its input."""
    start = "--ubm", inputs.ubm(64), "--ubm-iterations", iterations
    command = "train", *AS_THEY_ARE, *start, inputs.frames(minutes)
    whole = best(lambda: spkgmm(*command, inputs.fresh("system"), cores=cores))
    return replace(whole, seconds=whole.seconds / iterations)


def em(inputs: Inputs) -> Iterator[Row]:
    few, results = min(inputs.minutes, SAMPLE_MINUTES), inputs.fresh("em")
    ours = em_iteration(inputs, inputs.minutes, ITERATIONS, 1)
    first = em_iteration(inputs, inputs.minutes, 1, 1)
    further = (ITERATIONS * ours.seconds - first.seconds) / (ITERATIONS - 1)
    em_iteration.__wrapped__(inputs, few, 1, 1)
    spkgmm("export-gmm", inputs.work / "system", results / "ours")
    sample = f"scp:{inputs.frames(few)}/feats.scp"
    peer = timed(executable, HERE / "sklearn_pass.py", inputs.ubm(64), sample, results / "peer")
    theirs = replace(peer, seconds=float(peer.output) * inputs.minutes / few)
    # By the median, as we alone split a component to replace an empty one.
    difference = np.median(np.abs(read_gmm(results / "ours")[1] - read_gmm(results / "peer")[1]))
    check = f"means differ by {difference:.2g}", difference < 1e-3
    name = f"EM iteration, 64 components, {spoken(inputs.minutes)}"
    yield beside(name, ours, "scikit-learn", theirs, *check)
    ours = replace(ours, seconds=further)
    yield beside("The same, after the first", ours, "scikit-learn", theirs, *check)


@cache
def embed(inputs: Inputs, system: Path | str, speakers: int, cores: int) -> Run:
    def measure() -> Run:
        output = f"ark:{inputs.fresh('embeddings')}/ours"
        return spkgmm("embed", system, inputs.readers(speakers), output, cores=cores)

    return best(measure)


def embeddings(inputs: Inputs) -> Iterator[Row]:
    embed(inputs, "pretrained", inputs.speakers // 10, 1)  # a first run compiles the networks
    data, folder = inputs.readers(inputs.speakers), inputs.work / "embeddings"
    ours = embed(inputs, "pretrained", inputs.speakers, 1)
    script = HERE / "sherpa_embeddings.py", campplus_file(), data / "wav.scp", folder / "peer.npz"
    theirs = best(lambda: timed(executable, *script))
    exact = "env", "SPKGMM_FLOAT32=1", "spkgmm", "embed", "pretrained"
    timed(*exact, inputs.readers(inputs.speakers // 10), f"ark:{folder}/exact")
    quick, peers = dict(read_arrays(f"ark:{folder}/ours")), np.load(folder / "peer.npz")
    least = min(quick[utt] @ vector for utt, vector in read_arrays(f"ark:{folder}/exact"))
    alike = np.median([quick[utt] @ vector for utt, vector in peers.items()])
    check = f"least cosine with float32 {least:.4f}; median with the peer {alike:.2f}"
    name = f"`pretrained`, audio to embeddings, {spoken(inputs.readers_minutes)}"
    yield beside(name, ours, "sherpa-onnx", theirs, check, least >= 0.995)


def ivectors(inputs: Inputs) -> Iterator[Row]:
    """The mismatch benchmark's three folds, from audio to scores, by its own scripts."""
    if not inputs.tools:
        return
    benchmark, folds = (executable, inputs.tools / "mismatch_benchmark.py"), inputs.work / "folds"
    if not folds.exists():
        timed(*benchmark, "build", folds)
    ours = timed(*benchmark, "run", folds, "--system", "ivector")
    theirs = timed(inputs.tools / "kaldi_baseline.sh", folds)
    graded = timed(*benchmark, "grade", folds, "--system", "kaldi")
    errors = [
        [line.split("cross EER")[1].split()[0] for line in run.output.splitlines()]
        for run in (ours, graded)
    ]
    check = "cross EER {} against {}".format(*map(" / ".join, errors))
    no_worse = (np.array(errors[0], float) <= np.array(errors[1], float)).all()
    yield beside("I-vectors, audio to scores", ours, "Kaldi", theirs, check, no_worse)
