"""A real Dask scheduler and two workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from numpy.testing import assert_allclose
from support import environment, refused, spkgmm
from voices import scores_in
from worker_jobs import KILL_THE_WORKER, commands_data, wait_until

from spkgmm import SpkgmmError, make_mfcc, parallel, workers
from spkgmm.parallel.tasks import may_run_commands

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

DASK = Path(sys.executable).with_name("dask")
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen(
                [DASK, *arguments, *LOOPBACK], cwd=tmp_path, env=environment()
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        contact = tmp_path / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        processes = [start("worker", address, "--no-nanny", "--nthreads", "1") for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        pids = client.run(os.getpid)

        def busy_workers():
            busy = {pids[name] for name, tasks in client.processing().items() if tasks}
            return [worker for worker in processes if worker.pid in busy]

        yield SimpleNamespace(
            address=address, scheduler=scheduler, workers=processes, busy_workers=busy_workers
        )


def start_training(cluster, toy, output):
    """With relative paths, from a folder other than the workers'."""
    command = [sys.executable, "-m", "spkgmm", "train", toy.background.name, output]
    variables = environment(SPKGMM_SCHEDULER=cluster.address)
    process = subprocess.Popen(
        command, cwd=toy.background.parent, env=variables, stderr=subprocess.PIPE, text=True
    )
    wait_until(lambda: len(cluster.busy_workers()) == 2)
    return process


@pytest.mark.parametrize("lose_a_worker", [False, True])
def test_a_cluster_gives_the_local_results(lose_a_worker, cluster, default, toy, tmp_path):
    system, models, scores = (tmp_path / name for name in ("system", "models", "scores"))
    with start_training(cluster, toy, system) as training:
        if lose_a_worker:
            cluster.busy_workers()[0].kill()
        errors = training.communicate(timeout=300)[1]
    assert training.returncode == 0, errors
    spkgmm("enroll", "--scheduler", cluster.address, system, toy.enroll, models)
    spkgmm("score", "--scheduler", cluster.address, system, models, toy.test, toy.trials, scores)
    assert_allclose(scores_in(scores), scores_in(default.scores), atol=1e-4)


def test_losing_the_scheduler_is_a_clear_error(cluster, toy, tmp_path):
    with start_training(cluster, toy, tmp_path / "system") as training:
        cluster.scheduler.kill()
        errors = training.communicate(timeout=300)[1]
    assert training.returncode == 1
    assert "cluster lost" in errors
    assert "Traceback" not in errors
    assert not (tmp_path / "system").exists()


def test_a_lone_worker_does_the_work_with_the_callers_permission(cluster, tmp_path, monkeypatch):
    def reach(_):
        return os.getpid(), may_run_commands()

    cluster.workers[0].kill()
    with workers(scheduler=cluster.address):
        assert list(parallel.run(reach, [1])) == [(cluster.workers[1].pid, True)]
        monkeypatch.setenv("SPKGMM_NO_COMMANDS", "1")
        assert list(parallel.run(reach, [1])) == [(cluster.workers[1].pid, False)]


def test_an_utterance_that_kills_every_worker_is_named(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("spkgmm.parallel.cluster.NEXT_WORKER_SECONDS", 2)
    data = commands_data(tmp_path / "data", u17=KILL_THE_WORKER)
    with workers(scheduler=cluster.address), pytest.raises(SpkgmmError, match="working on u17;"):
        make_mfcc(data)
    assert not (data / "feats.scp").exists()


def test_an_unreachable_scheduler_is_a_clear_error(toy, tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        message = refused("train", "--scheduler", address, toy.background, tmp_path / "system")
    assert f"no Dask scheduler answers at {address}" in message
