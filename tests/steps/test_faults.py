"""Bad input and interrupted runs, through the command."""

import resource
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile
from support import refused, spkgmm
from voices import RATE, column, speak, write_data, write_trials

SMALL = ["--system", "gmm-ubm", "--set", "components=8"]
BAD = ["empty", "missing", "pipe", "silent", "stereo", "text", "truncated"]


@pytest.fixture
def faulty(tmp_path):
    """Good utterances of two speakers, and one of each kind of bad one."""
    data = write_data(tmp_path / "data", range(2), range(2))
    (data / "utt2lang").unlink()
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not audio\n" * 50)
    (tmp_path / "truncated.wav").write_bytes(min(data.glob("wav/*")).read_bytes()[:9000])
    soundfile.write(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    soundfile.write(tmp_path / "stereo.wav", np.column_stack([speak(0), speak(0)[::-1]]), RATE)
    with (data / "wav.scp").open("a") as wavs, (data / "utt2spk").open("a") as speakers:
        for kind in BAD:
            print(
                f"s00-{kind}", "false |" if kind == "pipe" else tmp_path / f"{kind}.wav", file=wavs
            )
            print(f"s00-{kind} s00", file=speakers)
    return data


@pytest.mark.parametrize("step", ["train", "enroll", "score"])
def test_one_run_lists_every_bad_item_and_skipping_leaves_a_list(step, faulty, gmm_ubm, tmp_path):
    out, trials = tmp_path / "out", write_trials(tmp_path / "trials", faulty, faulty)
    arguments, listing = {
        "train": ([*SMALL, faulty, out], out / "skipped"),
        "enroll": ([gmm_ubm.system, faulty, out], out / "skipped"),
        "score": ([gmm_ubm.system, gmm_ubm.models, faulty, trials, out], tmp_path / "out.skipped"),
    }[step]
    message = refused(step, *arguments)
    assert all(f"s00-{kind}:" in message for kind in BAD)
    assert "--skip-bad" in message
    assert not out.exists()
    spkgmm(step, "--skip-bad", "--channel", "0", *arguments)
    assert column(listing, 0) == [f"s00-{kind}" for kind in BAD if kind != "stereo"]


def test_make_mfcc_lists_bad_items_and_names_silent_ones(faulty):
    message = refused("make-mfcc", faulty)
    assert all(f"s00-{kind}" in message for kind in BAD)
    assert not (faulty / "feats.scp").exists()
    spkgmm("make-mfcc", "--skip-bad", faulty)
    kept, skipped = column(faulty / "feats.scp", 0), column(faulty / "log/skipped", 0)
    assert sorted(kept + skipped) == sorted(column(faulty / "utt2spk", 0))


def test_no_commands_refuses_a_pipe_even_when_skipping(faulty, tmp_path):
    wavs = faulty / "wav.scp"
    wavs.write_text(wavs.read_text().replace("false |", f"touch {tmp_path}/ran |"))
    assert "refusing" in refused("train", "--no-commands", "--skip-bad", faulty, tmp_path / "out")
    assert not (tmp_path / "ran").exists()


def test_speakers_with_fewer_frames_than_components_are_all_named(toy, tmp_path):
    spkgmm(
        "train", "--system", "mfcc-gmm", "--set", "components=5000", toy.enroll, tmp_path / "big"
    )
    message = refused("enroll", tmp_path / "big", toy.enroll, tmp_path / "models")
    assert all(f"s0{speaker}: " in message for speaker in range(5))
    assert "cannot fit 5000 components" in message


def test_systems_and_models_that_do_not_belong_together(gmm_ubm, default, toy, tmp_path):
    out = tmp_path / "scores"
    assert "another system" in refused(
        "score", default.system, gmm_ubm.models, toy.test, toy.trials, out
    )
    assert "another system" in refused("enroll", default.system, toy.enroll, gmm_ubm.models)
    mixed = shutil.copytree(gmm_ubm.models, tmp_path / "mixed")
    shutil.copy(min(default.models.glob("*.npz")), mixed)
    assert "another system" in refused("score", gmm_ubm.system, mixed, toy.test, toy.trials, out)
    assert "trained on audio" in refused("enroll", "--kaldi-feats", gmm_ubm.system, toy.test, out)


@pytest.mark.parametrize("trial", ["nobody s00-aaa-3", "s00 nobody"])
def test_a_trial_with_an_unknown_id_is_an_error(trial, gmm_ubm, toy, tmp_path):
    (tmp_path / "trials").write_text(f"s01 s01-aaa-3\n{trial}\n")
    paths = gmm_ubm.system, gmm_ubm.models, toy.test, tmp_path / "trials", tmp_path / "scores"
    assert "nobody" in refused("score", *paths)


def test_an_output_never_replaces_a_users_own_files(gmm_ubm, toy, tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    refused("train", *SMALL, toy.enroll, tmp_path)
    refused("enroll", gmm_ubm.system, toy.enroll, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_scores_never_replace_an_input(gmm_ubm, toy):
    for path in (toy.trials, toy.test / "wav.scp"):
        paths = gmm_ubm.system, gmm_ubm.models, toy.test, toy.trials, path
        assert "overwrite" in refused("score", *paths)


def test_training_again_keeps_other_files_in_the_system_folder(gmm_ubm, toy, tmp_path):
    system = shutil.copytree(gmm_ubm.system, tmp_path / "system")
    shutil.copytree(gmm_ubm.models, system / "models")
    spkgmm("train", *SMALL, toy.enroll, system)
    assert len(list(system.glob("models/*.npz"))) == 5


def test_a_full_disk_leaves_nothing_and_a_rerun_gives_the_same_result(gmm_ubm, toy, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    arguments = "train", *SMALL, toy.background, tmp_path / "system"
    assert "too large" in refused(*arguments, preexec_fn=limit_file_size)
    assert not list(tmp_path.iterdir())
    spkgmm(*arguments)
    assert (tmp_path / "system/arrays.npz").read_bytes() == (
        gmm_ubm.system / "arrays.npz"
    ).read_bytes()


def test_a_killed_run_leaves_no_output_and_a_rerun_clears_up(gmm_ubm, toy, tmp_path):
    arguments = "train", *SMALL, toy.background, tmp_path / "system"
    with subprocess.Popen([sys.executable, "-m", "spkgmm", *arguments]) as process:
        while process.poll() is None and not any(path.is_file() for path in tmp_path.rglob("*")):
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "system").exists()
    spkgmm(*arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["system"]
    assert (tmp_path / "system/arrays.npz").read_bytes() == (
        gmm_ubm.system / "arrays.npz"
    ).read_bytes()
