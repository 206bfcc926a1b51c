"""The examples of docs/evaluation.md and docs/comparing.md."""

from itertools import product

import numpy as np
from pages import follow

from spkgmm import evaluate
from spkgmm.datadir.directory import DataDir
from spkgmm.evaluation.scores import write_scores
from spkgmm.evaluation.trials import Trials, write_trials


def write_noisy_scores(path, trials, seed):
    noise = np.random.default_rng(seed).normal(size=len(trials))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_scores(path, trials, 2 * trials.is_target + noise)


def test_evaluation(tmp_path):
    speakers = "abcdefghijkl"
    for name, languages in {"enroll": ["cmn"], "test": ["cmn", "eng"]}.items():
        utts = {"-".join(each): each for each in product(speakers, languages, "12345")}
        names = "utt2spk", "utt2lang", "utt2dur"
        tables = {table: {utt: utts[utt][n] for utt in utts} for n, table in enumerate(names)}
        tables["spk2gender"] = dict(zip(speakers, "fm" * 6, strict=True))
        DataDir(tables).write(tmp_path / "data" / name)
    exp = tmp_path / "exp"
    for prefix, own in {"dev.": speakers[:6], "": speakers[6:]}.items():
        tests = {utt: utt[0] for utt in utts if utt[0] in own}
        trials = Trials.all_pairs({speaker: speaker for speaker in own}, tests)
        for name in ("scores", "other"):
            write_noisy_scores(exp / f"{prefix}{name}", trials, list(f"{prefix}{name}".encode()))
        write_trials(exp / f"{prefix}trials", trials)
    assert "gender f" in follow("evaluation.md", tmp_path)
    calibrated, fused = (evaluate(exp / "trials", exp / name) for name in ("calibrated", "fused"))
    assert fused.overall.cllr < calibrated.overall.cllr < 1
