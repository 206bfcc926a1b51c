"""What train, score, score-pairs and embed write, keep and refuse."""

import shutil
import subprocess
from itertools import permutations

import kaldiio
import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose
from voices import RATE, column, scores_in, speak, write_data

import spkgmm
from spkgmm.frames import trial_scores
from spkgmm.steps import export, scoring, training
from spkgmm.systems.config import load_config
from spkgmm.systems.store import load_system


def train(data, folder, components=2):
    training.train(data, folder, load_config("gmm-ubm", {"components": components}))


def score(paths, toy, output, **options):
    scoring.score(paths.system, paths.models, toy.test, toy.trials, output, **options)


def test_retraining_keeps_the_system_that_models_were_enrolled_with(gmm_ubm, toy, tmp_path):
    system = shutil.copytree(gmm_ubm.system, tmp_path / "system")
    for components in (2, 3, 2):
        train(toy.enroll, system, components)
    assert len(list((system / "earlier").iterdir())) == 3
    earlier = system / "earlier" / (gmm_ubm.models / "system.id").read_text().strip()
    scoring.score(earlier, gmm_ubm.models, toy.test, toy.trials, tmp_path / "scores")
    assert (tmp_path / "scores").read_text() == gmm_ubm.scores.read_text()


@pytest.mark.parametrize("moved", [["arrays.npz"], ["arrays.npz", "system.json"]])
def test_a_half_replaced_system_is_not_up_to_date(moved, toy, tmp_path):
    train(toy.enroll, tmp_path / "system")
    identity = load_system(tmp_path / "system").identity
    train(toy.enroll, tmp_path / "killed", components=3)
    for name in moved:
        shutil.copy(tmp_path / "killed" / name, tmp_path / "system")
    train(toy.enroll, tmp_path / "system")
    assert load_system(tmp_path / "system").identity == identity


def test_the_word_pretrained_is_no_output(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(spkgmm.SpkgmmError, match="built-in"):
        spkgmm.train(toy.enroll, "pretrained", system="gmm-ubm")


def test_scores_are_current_until_a_model_changes(gmm_ubm, toy, tmp_path, monkeypatch):
    models, output = shutil.copytree(gmm_ubm.models, tmp_path / "models"), tmp_path / "scores"
    scoring.score(gmm_ubm.system, models, toy.test, toy.trials, output)
    with monkeypatch.context() as patch:
        patch.delattr(scoring, "spool")
        scoring.score(gmm_ubm.system, models, toy.test, toy.trials, output)
    spkgmm.enroll(gmm_ubm.system, write_data(tmp_path / "again", [0], [9]), models, jobs=1)
    scoring.score(gmm_ubm.system, models, toy.test, toy.trials, output)
    changed = np.abs(scores_in(output) - scores_in(gmm_ubm.scores)) > 1e-3
    assert set(np.array(column(output, 0))[changed]) == {"s00"}


def test_scores_never_replace_an_input(gmm_ubm, toy):
    inputs = [*gmm_ubm.system.glob("[!.]*"), *gmm_ubm.models.glob("[!.]*"), toy.trials]
    for path in [*inputs, toy.test / "utt2lang", min(toy.test.glob("wav/*"))]:
        before = path.read_bytes()
        with pytest.raises(spkgmm.SpkgmmError, match="name another"):
            score(gmm_ubm, toy, path)
        assert path.read_bytes() == before


def test_standard_output_can_be_appended_to(gmm_ubm, toy, tmp_path):
    (tmp_path / "all").write_text("a b 1\n")
    with (tmp_path / "all").open("a") as output:
        command = "spkgmm", "score", gmm_ubm.system, gmm_ubm.models, toy.test, toy.trials
        subprocess.run([*command, "/dev/stdout"], stdout=output, check=True)
    assert (tmp_path / "all").read_text() == "a b 1\n" + gmm_ubm.scores.read_text()


def test_skipping_leaves_out_clicks_and_unenrolled_speakers_and_lists_them(gmm_ubm, tmp_path):
    data = write_data(tmp_path / "data", [0], [3, 4], ["aaa"])
    soundfile.write(data / "wav/s00-aaa-4.wav", speak(0)[1200:2000], RATE)
    trials, output = tmp_path / "trials", tmp_path / "scores"
    trials.write_text("nobody s00-aaa-3\ns02 s00-aaa-4\ns01 s00-aaa-3\n")
    with pytest.raises(spkgmm.SpkgmmError, match="nobody"):
        scoring.score(gmm_ubm.system, gmm_ubm.models, data, trials, output)
    scoring.score(gmm_ubm.system, gmm_ubm.models, data, trials, output, skip_bad=True)
    assert_allclose(scores_in(output), scores_in(gmm_ubm.scores)[1:2], atol=1e-4)
    listed = (tmp_path / "scores.skipped").read_text()
    assert "nobody is not enrolled" in listed
    assert "s00-aaa-4 has too little speech" in listed


def test_scoring_a_copy_of_background_audio_is_reported(gmm_ubm, toy, tmp_path, caplog):
    score(gmm_ubm, toy, tmp_path / "apart")
    assert "background" not in caplog.text
    data = write_data(tmp_path / "data", [0], [0], ["aaa"])
    samples, _ = soundfile.read(min(toy.background.glob("wav/*")))
    soundfile.write(data / "wav/s00-aaa-0.wav", samples, RATE, format="FLAC")
    (tmp_path / "trials").write_text("s00 s00-aaa-0\n")
    scoring.score(gmm_ubm.system, gmm_ubm.models, data, tmp_path / "trials", tmp_path / "scores")
    assert "background, which flatters their scores: s00-aaa-0" in caplog.text


@pytest.mark.parametrize("trained", ["gmm_ubm", "default"])
def test_pairs_score_as_models_of_one_utterance_do(trained, tmp_path, request, monkeypatch):
    system, data = request.getfixturevalue(trained).system, tmp_path / "data"
    utts = column(write_data(data, range(2), [3]) / "utt2spk", 0)
    (data / "spk2utt").unlink()
    (data / "utt2spk").write_text("".join(f"{utt} {utt}\n" for utt in utts))
    pairs = list(permutations(utts, 2))[::-2]
    (tmp_path / "ids").write_text("".join(f"{a} {b}\n" for a, b in pairs))
    (tmp_path / "files").write_text("".join(f"0 wav/{a}.m4a wav/{b}.wav\n" for a, b in pairs))
    spkgmm.enroll(system, data, tmp_path / "models", jobs=1)
    scoring.score(system, tmp_path / "models", data, tmp_path / "ids", tmp_path / "expected")
    monkeypatch.setattr(trial_scores, "_MODEL_BYTES", 1)
    scoring.score(system, None, data, tmp_path / "files", tmp_path / "found")
    assert_allclose(scores_in(tmp_path / "found"), scores_in(tmp_path / "expected"), atol=1e-3)


def test_embeddings_of_files_and_of_a_data_directory_agree(default, toy, tmp_path):
    files = sorted(toy.test.glob("wav/*"))[:3]
    export.export_arrays("embeddings", default.system, files, str(tmp_path / "files.npz"))
    export.export_arrays(
        "embeddings", default.system, [toy.test], f"ark,scp:{tmp_path}/a.ark,{tmp_path}/a.scp"
    )
    by_id, by_path = kaldiio.load_scp(str(tmp_path / "a.scp")), np.load(tmp_path / "files.npz")
    assert list(by_id) == column(toy.test / "utt2spk", 0)
    for file in files:
        assert by_path[str(file).replace(" ", "_")] @ by_id[file.stem] == pytest.approx(1, abs=1e-5)


def test_a_system_without_vectors_embeds_nothing(gmm_ubm, toy, tmp_path):
    with pytest.raises(spkgmm.SpkgmmError, match="makes no embeddings"):
        export.export_arrays("embeddings", gmm_ubm.system, [toy.test], str(tmp_path / "a.npz"))
