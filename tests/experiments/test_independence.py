"""Figures depend on the data alone: not on names, nor on the other systems."""

import shutil

import kaldiio
import numpy as np
import soundfile
from experiments.toy import QUICK, recorded, rows_of, times
from voices import RATE

from spkgmm.datadir.directory import DataDir
from spkgmm.kaldi.tables import read_table


def figures(exp, system):
    return [row for row in rows_of(exp) if row["system"] == system and not row["speaker"]]


def value(exp, system, metric, condition=""):
    wanted = {"metric": metric, "condition": condition, "split": ""}
    (row,) = [row for row in figures(exp, system) if wanted.items() <= row.items()]
    return float(row["value"])


def test_renaming_every_file_and_speaker_changes_no_score(tmp_path, experiment):
    data = DataDir.read(recorded(tmp_path / "data", sessions=2, without=["utt2session"]))
    order = np.random.default_rng(0).permutation(len(data.utterances))
    names = {utt: f"x{number}" for utt, number in zip(data.utterances, order, strict=True)}
    tables = {k: {names[utt]: table[utt] for utt in table} for k, table in data.tables.items()}
    tables["utt2spk"] = {
        k: dict(zip("pqrs", "dacb", strict=True))[v] for k, v in tables["utt2spk"].items()
    }
    tables["wav.scp"] = {
        k: str(shutil.copy(v, tmp_path / f"{k}.wav")) for k, v in tables["wav.scp"].items()
    }
    DataDir(tables).write(tmp_path / "renamed")

    assert "optimistic" in experiment(tmp_path / "data")
    experiment(tmp_path / "renamed", exp="again")
    for system in ("mfcc-gmm", "gmm-ubm"):
        assert figures(tmp_path / "exp", system) == figures(tmp_path / "again", system)
        files = (tmp_path / exp / system / "fold1/scores" for exp in ("exp", "again"))
        assert np.array_equal(*(np.loadtxt(file, usecols=2) for file in files))


def test_a_new_system_changes_no_other_and_its_losses_are_counted(tmp_path, experiment):
    data, exp = recorded(tmp_path / "data", sessions=2), tmp_path / "exp"
    hiss = np.random.default_rng(0).normal(0, 0.1, RATE) * np.hanning(RATE) ** 2
    soundfile.write(data / "wav/0-0-1.wav", np.pad(np.diff(hiss), RATE // 2), RATE)
    experiment(data)
    before, made = figures(exp, "gmm-ubm"), times(exp / "gmm-ubm")

    more = QUICK.format(4).replace('["mfcc-gmm"', '["voiced", "mfcc-gmm"')
    (tmp_path / "quick.toml").write_text(
        f'{more}[systems.voiced]\nextends = "prosody-gmm"\ncomponents = 4'
    )
    summary = experiment(data)
    assert figures(exp, "gmm-ubm") == before and times(exp / "gmm-ubm") == made
    assert (
        "voiced lost 0 speaker(s), 1 utterance(s) and 4 of 128 trials: is silent, or has no voiced"
        in summary
    )
    assert (value(exp, "voiced", "lost_trials"), value(exp, "gmm-ubm", "lost_trials")) == (4, 0)

    experiment(data, "--common-trials")
    assert value(exp, "gmm-ubm", "lost_trials") == 4


def write_table_of(path, data, shape):
    """Arrays whose mean tells the speaker."""
    rng = np.random.default_rng(0)
    arrays = {
        utt: np.float32(
            rng.normal(size=shape) + np.random.default_rng(ord(speaker)).normal(0, 3, 6)
        )
        for utt, speaker in read_table(data / "utt2spk").items()
    }
    kaldiio.save_ark(str(path.with_suffix(".ark")), arrays, scp=str(path))
    return path


def test_outside_scores_embeddings_and_features_stand_beside_ours(tmp_path, experiment):
    data, exp = recorded(tmp_path / "data", "pqrstu", sessions=2), tmp_path / "exp"
    write_table_of(data / "feats.scp", data, (80, 6))
    vectors = write_table_of(tmp_path / "vectors.scp", data, (6,))
    for step in ("features", "trials"):
        experiment(data, step=step)
    for trials in exp.glob("data/fold?/trials"):
        text = trials.read_text().replace(" nontarget", " 1").replace(" target", " 0")
        (tmp_path / f"{trials.parent.name}.txt").write_text(text)

    options = ["--scores", f"wrong={tmp_path}/{{fold}}.txt", "--embeddings", f"theirs={vectors}"]
    experiment(data, *options, "--kaldi-feats")
    assert value(exp, "wrong", "eer", "cross") == 50
    assert value(exp, "theirs", "eer", "other-session") < 20
    assert (exp / "kaldi-feats/fold1/scores").exists()

    (tmp_path / "other.txt").write_text("a b 1\n")
    message = experiment(data, "--scores", f"x={tmp_path}/other.txt", status=1)
    assert "other.txt scores none of the trials" in message


def test_features_without_audio_reach_a_report(tmp_path, experiment):
    data = recorded(tmp_path / "data", sessions=2, without=["wav.scp"])
    write_table_of(data / "feats.scp", data, (80, 6))
    assert "give --kaldi-feats" in experiment(data, status=1)
    assert "gmm-ubm was not run: it needs the audio" in experiment(data, "--kaldi-feats")
    assert {row["system"] for row in rows_of(tmp_path / "exp")} == {"kaldi-feats"}
