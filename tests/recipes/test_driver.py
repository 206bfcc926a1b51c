"""Stages 3 to 8 on toy voices, with one small system."""

import json
import os
import signal
import subprocess
import time
from types import SimpleNamespace

import pytest
from experiments.toy import recorded
from support import run, spkgmm

from spkgmm.networks.campplus import campplus_file, campplus_is_at_hand

BARE = {"PATH": "/usr/bin:/bin"}
QUICK = """run = ["mismatch"]
[experiments.mismatch]
systems = ["gmm-ubm"]
[systems.gmm-ubm]
components = 4
"""


def recipe_in(folder):
    spkgmm("new-recipe", folder)
    (folder / "conf/experiments.toml").write_text(QUICK)
    work = folder / "my work"
    recorded(work / "data/all", "pq", sessions=2)
    recorded(work / "data/background", "xy", sessions=1, first_voice=2)
    command = [folder / "run.sh", "--stage=3", "--nj=2", "--work-dir", work]
    return SimpleNamespace(folder=folder, work=work, exp=work / "exp", command=command)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    recipe = recipe_in(tmp_path_factory.mktemp("driver") / "my recipe")
    run(*recipe.command, env=BARE)
    return recipe


def test_a_logged_line_runs_alone_and_its_outputs_are_ordinary(finished, tmp_path):
    out = finished.exp / "gmm-ubm/fold1"
    log = (finished.work / "log/5_training.log").read_text().splitlines()
    (line,) = [line for line in log if "steps/train.py" in line]
    assert line in (out / "log/train.log").read_text()
    run("bash", "-c", line.replace("fold1/system", "fold1/again"), cwd=tmp_path, env=BARE)
    assert (out / "again/arrays.npz").read_bytes() == (out / "system/arrays.npz").read_bytes()

    audio = finished.work / "data/all/wav/1-0-0.wav"
    assert "q:" in spkgmm("identify", out / "system", out / "models", audio)
    trials = finished.work / "data/fold1/trials"
    assert json.loads(spkgmm("evaluate", "--json", trials, out / "scores"))["eer"] < 50
    for name in ("background", "enroll", "test"):
        spkgmm("validate", "--no-text", trials.with_name(name))


@pytest.mark.slow
@pytest.mark.skipif(not campplus_is_at_hand(), reason="the speaker network is not at hand")
def test_pretrained_joins_with_no_training(tmp_path):
    recipe = recipe_in(tmp_path / "recipe")
    with_network = QUICK.replace("[systems", 'network_systems = ["pretrained"]\n[systems')
    (recipe.folder / "conf/experiments.toml").write_text(with_network)
    run(*recipe.command, env=BARE | {"SPKGMM_MODEL": str(campplus_file())})
    assert "mismatch,pretrained," in (recipe.exp / "results.csv").read_text()
    assert not (recipe.exp / "pretrained/fold1/system").exists()
    audio = recipe.work / "data/all/wav/1-0-0.wav"
    assert "q:" in spkgmm("identify", "pretrained", recipe.exp / "pretrained/fold1/models", audio)


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("waited a minute")


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:  # noqa: PTH123
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.slow
def test_a_run_holds_its_folder_and_a_kill_ends_its_step_and_resumes(finished, tmp_path):
    recipe = recipe_in(tmp_path / "my recipe")
    enroll, started = recipe.folder / "steps/enroll.py", tmp_path / "pid"
    real = enroll.read_text()
    enroll.write_text(f'#!/bin/sh\necho $$ >"{started}"\nexec sleep 100\n')
    with subprocess.Popen(recipe.command, env=BARE, stdout=subprocess.DEVNULL) as first:
        wait_for(lambda: started.exists() and started.read_text())
        second = subprocess.run(recipe.command, env=BARE, capture_output=True, text=True)
        os.kill(first.pid, signal.SIGKILL)
    assert second.returncode == 1 and "another run is using" in second.stderr
    wait_for(lambda: not is_running(int(started.read_text())))

    enroll.write_text(real)
    run(*recipe.command, env=BARE)
    for name in ("results.csv", "gmm-ubm/fold1/scores"):
        assert (recipe.exp / name).read_bytes() == (finished.exp / name).read_bytes()
