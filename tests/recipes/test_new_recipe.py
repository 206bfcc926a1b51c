import shutil
import subprocess
import sys
import tarfile

import pytest
import soundfile
from corpus_trees import bilingual_tree, tree
from installs import git_url, snapshot, wheel
from support import ROOT, refused, run, spkgmm
from voices import RATE, speak

BARE = {"PATH": "/usr/bin:/bin"}


@pytest.fixture
def recipe(tmp_path):
    spkgmm("new-recipe", "my recipe", cwd=tmp_path)
    return tmp_path / "my recipe"


def failure(recipe, *arguments):
    done = subprocess.run([recipe / "run.sh", *arguments], capture_output=True, text=True, env=BARE)
    assert done.returncode == 1, done.stdout
    return done.stderr


def test_it_fills_an_empty_folder_and_spares_any_other(tmp_path):
    spkgmm("new-recipe", ".", cwd=tmp_path)
    assert (tmp_path / "conf/experiments.toml").exists()
    assert "already exists" in refused("new-recipe", tmp_path)


@pytest.mark.parametrize(("stage", "remedy"), [(1, "stage 0"), (2, "stage 1"), (3, "0 to 2")])
def test_a_stage_names_the_earlier_one_that_has_not_run(recipe, stage, remedy):
    assert f"{remedy} first" in failure(recipe, "--stage", str(stage))


def test_a_failing_stage_stops_the_run_and_keeps_its_log(recipe, tmp_path):
    (bilingual_tree(tmp_path / "c") / "a/en/s1/empty.wav").touch()
    message = failure(recipe, "--corpus-dir", tmp_path / "c")
    assert "empty.wav" in message
    assert "empty.wav" in (recipe / "work/custom/log/1_manifests.log").read_text()
    assert not (recipe / "work/custom/data").exists()


def test_relative_paths_start_where_the_user_is_and_a_rerun_changes_nothing(recipe, tmp_path):
    (bilingual_tree(tmp_path / "my corpus") / "a/en/s1/empty.wav").touch()
    options = ["--corpus-dir", "my corpus", "--work-dir=my work", "--skip-bad", "--stop-stage=2"]
    data = tmp_path / "my work/data/all"

    def states():
        run("my recipe/run.sh", *options, cwd=tmp_path, env=BARE)
        return {path.name: path.stat().st_mtime_ns for path in data.iterdir()}

    assert states() == states()
    assert "empty.wav" in (data / "skipped").read_text()
    run(recipe / "utils/validate_data_dir.sh", "--no-feats", data, env=BARE)


def test_stage_0_downloads_a_named_corpus(recipe, tmp_path):
    shutil.copy(ROOT / "egs/mandarin_english/local/prepare_dspspeech20.sh", recipe / "local")
    with tarfile.open(tmp_path / "release.tar.gz", "w:gz") as archive:
        archive.add(tree(tmp_path / "source", "speech_data/17/17-00-01.wav"), "release")
    mirror = (tmp_path / "release.tar.gz").as_uri()
    options = ["--corpus=dspspeech20", "--corpus-url", mirror, "--stop-stage=1"]
    assert "1 speaker, 1 utterance" in run(recipe / "run.sh", *options, env=BARE)


def write_voices(root):
    for speaker in range(4):
        for language in ("aaa", "bbb"):
            for take in range(8):
                path = root / f"voice{speaker}/{language}/day{take // 2}/{take}.wav"
                path.parent.mkdir(parents=True, exist_ok=True)
                soundfile.write(path, speak(speaker, language, take), RATE)


@pytest.mark.slow
@pytest.mark.parametrize("package", [wheel, git_url])
def test_a_clean_install_runs_a_new_recipe_to_its_report(tmp_path, package):
    venv = tmp_path / "clean env"
    run(sys.executable, "-m", "venv", venv)
    pins = ROOT / "constraints.txt"
    run(
        venv / "bin/pip", "install", "--no-compile", "-c", pins, package(snapshot(tmp_path / "src"))
    )
    shutil.rmtree(tmp_path / "src")

    write_voices(tmp_path / "my corpus")
    run(venv / "bin/spkgmm", "new-recipe", "my recipe", cwd=tmp_path, env=BARE)
    run("my recipe/run.sh", "--corpus-dir", "my corpus", cwd=tmp_path, env=BARE)
    results = tmp_path / "my recipe/work/custom/exp"
    assert "aaa" in (results / "results.csv").read_text()
    assert "bbb" in (results / "report.html").read_text()
    shutil.rmtree(venv)  # a gigabyte that pytest would keep
