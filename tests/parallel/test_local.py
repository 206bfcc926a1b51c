"""Local workers, both forked and pooled."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from worker_jobs import wait_until

from spkgmm import parallel
from spkgmm.parallel.tasks import may_run_commands

SCRIPT = """
import os, pathlib, sys, time
from spkgmm import parallel
from spkgmm.errors import SpkgmmError

def work(number):
    parallel.working_on(f"utterance{{number}}")
    {}

try:
    with parallel.workers(2):
        results = parallel.run(work, range(6), once={})
        pathlib.Path("begun").touch()
        print(list(results))
except (SpkgmmError, KeyboardInterrupt) as error:
    sys.exit(repr(error))
"""

pytestmark = pytest.mark.parametrize("once", [False, True])


def start(work, once, folder):
    command = [sys.executable, "-c", SCRIPT.format(work, once)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=folder, text=True, start_new_session=True, **pipes)


def test_results_come_in_order_from_other_processes(once, tmp_path):
    process = start("return number, os.getppid()", once, tmp_path)
    assert process.communicate() == (f"{[(n, process.pid) for n in range(6)]}\n", "")


def test_a_death_names_the_utterance(once, tmp_path):
    _, errors = start("number == 3 and os.kill(os.getpid(), 9)", once, tmp_path).communicate()
    assert "a worker died while working on" in errors
    assert "utterance3" in errors


@pytest.mark.parametrize("moment", ["begun", "working"])
def test_ctrl_c_leaves_no_traceback_and_no_worker(once, moment, tmp_path):
    process = start("pathlib.Path('working').touch(); time.sleep(600)", once, tmp_path)
    wait_until((tmp_path / moment).exists)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=60) == ("", "KeyboardInterrupt()\n")


def test_permission_to_run_commands_comes_only_with_the_task(once, monkeypatch):
    def permissions(_):
        with ThreadPoolExecutor() as without_the_task:
            return may_run_commands(), without_the_task.submit(may_run_commands).result()

    monkeypatch.delenv("SPKGMM_NO_COMMANDS", raising=False)
    with parallel.workers(2):
        assert set(parallel.run(permissions, [1, 2], once=once)) == {(True, False)}
        monkeypatch.setenv("SPKGMM_NO_COMMANDS", "1")
        assert set(parallel.run(permissions, [1, 2], once=once)) == {(False, False)}
