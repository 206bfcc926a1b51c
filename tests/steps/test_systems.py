"""Train, enrol and score, through the Python API."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose
from voices import RATE, column, scores_in, speak, write_data, write_trials

import spkgmm
from spkgmm.systems.store import load_system


def digest(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("system", "settings"),
    [
        ("mfcc-gmm", {}),
        ("mfcc-gmm", {"covariance": "full", "components": 2, "delta_order": 0}),
        ("prosody-gmm", {}),
        ("language-gmm", {}),
        ("qing-chen-td-gmm", {}),
        ("qing-chen-td-hmm", {"components": 4}),
        ("qing-chen-ti-gmm", {}),
        ("gmm-ubm", {"normalise": "sliding", "method": "z"}),
        ("gmm-ubm", {"normalise": "speaker", "method": "t", "calibrate": True}),
        ("supervector", {"method": "adaptive-s", "closest": 20}),
        ("isv", {"rank": 5}),
        ("ivector", {"dim": 30}),
        ("ivector", {"dim": 30, "projection": "lda", "scorer": "plda", "nuisance_rank": 2}),
    ],
    ids=str,
)
def test_every_system_tells_the_toy_voices_apart(system, settings, run_system, toy, tmp_path):
    paths = run_system(tmp_path, system, {"components": 8} | settings)
    assert column(paths.scores, 0) == column(toy.trials, 0)
    assert column(paths.scores, 1) == column(toy.trials, 1)
    assert spkgmm.evaluate(toy.trials, paths.scores).overall.eer < 15


def test_the_default_system_is_calibrated(default, toy):
    figures = spkgmm.evaluate(toy.trials, default.scores).overall
    assert figures.eer < 3
    assert figures.cllr < figures.min_cllr + 0.15


def test_no_step_changes_its_data(run_system, toy, tmp_path):
    before = digest(toy.test.parent)
    run_system(tmp_path)
    assert digest(toy.test.parent) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["models", "scores", "system"]


@pytest.mark.parametrize("system", ["mfcc-gmm", "gmm-ubm", "default"])
def test_results_depend_on_neither_jobs_nor_order(system, run_system, toy, tmp_path, monkeypatch):
    expected = scores_in(run_system(tmp_path / "plain", system).scores)
    backwards = SimpleNamespace(trials=tmp_path / "trials")
    backwards.trials.write_text("\n".join(toy.trials.read_text().splitlines()[::-1]))
    for name in ("background", "enroll", "test"):
        folder = shutil.copytree(getattr(toy, name), tmp_path / name)
        setattr(backwards, name, folder)
        for table in ("wav.scp", "utt2spk"):
            (folder / table).write_text("\n".join((folder / table).read_text().splitlines()[::-1]))
    share_out = spkgmm.parallel.run
    monkeypatch.setattr(
        spkgmm.parallel, "run", lambda *args, small=False, **more: share_out(*args, **more)
    )
    found = scores_in(run_system(tmp_path / "backwards", system, data=backwards, jobs=2).scores)
    assert_allclose(found[::-1], expected, atol=1e-4)


@pytest.mark.parametrize("trained", ["gmm_ubm", "default"])
def test_a_score_depends_only_on_its_own_trial(trained, toy, tmp_path, request):
    paths = request.getfixturevalue(trained)
    (tmp_path / "trials").write_text("\n".join(toy.trials.read_text().splitlines()[::7]))
    spkgmm.score(paths.system, paths.models, toy.test, tmp_path / "trials", tmp_path / "scores")
    assert_allclose(scores_in(tmp_path / "scores"), scores_in(paths.scores)[::7], atol=1e-3)


def test_enrolling_one_more_leaves_the_others_untouched(default, tmp_path):
    models = shutil.copytree(default.models, tmp_path / "models")
    before = digest(models)
    spkgmm.enroll(default.system, write_data(tmp_path / "new", [7], [0]), models)
    after = digest(models)
    assert len(after) == len(before) + 1
    assert before.items() <= after.items()


def test_a_voxceleb_list_names_files(gmm_ubm, toy, tmp_path):
    each_alone = shutil.copytree(toy.test, tmp_path / "data")
    utts = column(toy.test / "utt2spk", 0)
    (each_alone / "utt2spk").write_text("".join(f"{utt} {utt}\n" for utt in utts))
    (tmp_path / "trials").write_text(
        "1 wav/s00-aaa-3.wav wav/s00-aaa-4.wav\n0 wav/s00-aaa-3.wav wav/s01-aaa-4.wav\n"
    )
    spkgmm.enroll(gmm_ubm.system, each_alone, tmp_path / "models")
    spkgmm.score(
        gmm_ubm.system, tmp_path / "models", toy.test, tmp_path / "trials", tmp_path / "out"
    )
    assert spkgmm.evaluate(tmp_path / "trials", tmp_path / "out").overall.eer == 0


@pytest.mark.parametrize(
    ("speakers", "takes", "languages", "remark"),
    [
        (1, 2, ["aaa", "bbb"], "uncalibrated"),
        (4, 1, ["aaa"], "uncalibrated"),
        (12, 3, ["aaa"], "monolingual"),
    ],
)
def test_a_poor_background_works_and_says_so(
    speakers, takes, languages, remark, run_system, toy, tmp_path
):
    background = write_data(tmp_path / "data", range(10, 10 + speakers), range(takes), languages)
    paths = run_system(
        tmp_path, "default", {}, data=SimpleNamespace(**vars(toy) | {"background": background})
    )
    system = load_system(paths.system)
    assert remark in " ".join(system.notes)
    assert system.calibrated == (remark != "uncalibrated")
    assert spkgmm.evaluate(toy.trials, paths.scores).overall.eer < 15


def test_one_long_recording_for_each_speaker_trains_and_calibrates(run_system, toy, tmp_path):
    background = write_data(tmp_path / "data", range(10, 19), [0], ["aaa"])
    for speaker, path in enumerate(sorted(background.glob("wav/*")), 10):
        soundfile.write(path, speak(speaker, syllables=150), RATE)
    data = SimpleNamespace(**vars(toy) | {"background": background})
    assert load_system(
        run_system(tmp_path, "default", {"gate": "none"}, data=data).system
    ).calibrated


def test_a_background_beyond_the_memory_limit_is_sampled_and_says_so(run_system, tmp_path):
    paths = run_system(tmp_path, "supervector", {"components": 64, "memory_mb": 1})
    assert "memory_mb" in " ".join(load_system(paths.system).notes)


def test_training_again_is_skipped_until_something_changes(tmp_path):
    data, system = write_data(tmp_path / "data", range(3), range(2)), tmp_path / "system"

    def trained_at(components):
        spkgmm.train(data, system, system="gmm-ubm", settings={"components": components})
        return (system / "arrays.npz").stat().st_mtime_ns

    first = trained_at(2)
    assert trained_at(2) == first
    assert (second := trained_at(3)) != first
    soundfile.write(min(data.glob("wav/*")), speak(9), RATE)
    assert trained_at(3) != second


def test_any_lossless_container_segment_or_pipe_scores_alike(gmm_ubm, toy, tmp_path):
    samples = soundfile.read(toy.test / "wav/s00-aaa-3.wav")[0]
    soundfile.write(tmp_path / "a.flac", samples, RATE, "PCM_24")
    soundfile.write(tmp_path / "b.wav", np.concatenate([np.zeros(RATE), samples]), RATE, "FLOAT")
    (tmp_path / "wav.scp").write_text(f"a {tmp_path}/a.flac\nb cat {tmp_path}/b.wav |\n")
    (tmp_path / "segments").write_text("s00-a a 0 -1\ns00-b b 1 -1\n")
    (tmp_path / "utt2spk").write_text("s00-a s00\ns00-b s00\n")
    trials = write_trials(tmp_path / "trials", toy.enroll, tmp_path)
    spkgmm.score(gmm_ubm.system, gmm_ubm.models, tmp_path, trials, tmp_path / "scores")
    assert_allclose(
        scores_in(tmp_path / "scores"), np.tile(scores_in(gmm_ubm.scores)[:5], 2), atol=1e-4
    )
