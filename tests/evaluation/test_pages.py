"""The examples of docs/evaluation.md and docs/comparing.md."""

import shutil
from itertools import product

import numpy as np
import pytest
from pages import follow
from report.latex import needs_latex

from spkgmm import evaluate
from spkgmm.datadir.directory import DataDir
from spkgmm.evaluation.scores import write_scores
from spkgmm.evaluation.trials import Trials, read_trials, write_trials
from spkgmm.networks.campplus import campplus_is_at_hand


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


@pytest.mark.slow
@needs_latex
@pytest.mark.skipif(not campplus_is_at_hand(), reason="needs the speaker network")
def test_comparing(toy, tmp_path):
    for name in ("background", "enroll", "test"):
        shutil.copytree(getattr(toy, name), tmp_path / "data" / name)
    for seed, name in enumerate(["kaldi", "campplus"]):
        write_noisy_scores(tmp_path / f"exp/{name}.scores", read_trials(toy.trials), seed)
    shutil.copy(toy.trials, tmp_path / "exp/trials")
    assert '"eer_difference"' in follow("comparing.md", tmp_path)
    assert "hybrid" in (tmp_path / "exp/table.tex").read_text()
    assert (tmp_path / "exp/paper.pdf").read_bytes().startswith(b"%PDF")
