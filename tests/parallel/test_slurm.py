"""A real Slurm of one node, which these tests start on the loopback address and stop again."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from recipes.test_driver import recipe_in
from support import environment, refused, run, spkgmm
from worker_jobs import KILL_THE_WORKER, commands_data, wait_until

pytest.importorskip("dask_jobqueue")
psutil = pytest.importorskip("psutil")

HOST = socket.gethostname()
QUEUE = "slurm jobs=2 memory=1GB walltime=00:20:00 wait=120"
# Slurm can be kept off other interfaces only by binding it to the host's own name.
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=cpu Nodes=ALL Default=YES
"""


def can_run_slurm():
    is_installed = all(map(shutil.which, ["munged", "slurmctld", "slurmd", "sbatch"]))
    return is_installed and os.geteuid() == 0 and socket.gethostbyname(HOST) == "127.0.0.1"


pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not can_run_slurm(), reason="needs Slurm, root, and a loopback host name"),
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def slurm():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        ports = free_port(), free_port()
        conf = folder / "slurm.conf"
        conf.write_text(CONFIGURATION.format(host=HOST.split(".")[0], ports=ports, folder=folder))
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("SLURM_CONF", str(conf))
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(128))

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command))
            stack.callback(daemon.terminate)
            return daemon

        files = [f"--{name}-file={folder}/{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", f"--socket={folder}/munge", *files)
        wait_until((folder / "munge").exists)
        daemons = start("slurmctld", "-D"), start("slurmd", "-D")
        wait_until(lambda: "idle\n" in subprocess.getoutput("sinfo -h -o %t") + "\n")
        for daemon in daemons:
            assert {address.ip for address in listening(daemon.pid)} == {"127.0.0.1"}
        yield
        run("scancel", "--partition", "cpu")
        wait_until(lambda: not jobs())


@pytest.fixture(autouse=True)
def all_is_released(slurm, tmp_path, monkeypatch):
    (tmp_path / "my recipe").mkdir()
    monkeypatch.chdir(tmp_path / "my recipe")
    yield
    wait_until(lambda: not jobs() and not list(tmp_path.rglob(".spkgmm-*")))


def jobs():
    return run("squeue", "-h", "-o", "%i").split()


def listening(pid):
    sockets = psutil.Process(pid).net_connections()
    return [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]


def processes_of(job):
    lines = subprocess.getoutput(f"scontrol listpids {job}").splitlines()[1:]
    return [int(line.split()[0]) for line in lines if line[0].isdigit()]


def kill_a_busy_worker():
    """A worker holds a file named for its task's number open while it works."""
    for pid in (pid for job in jobs() for pid in processes_of(job)):
        with suppress(psutil.NoSuchProcess):
            worker = psutil.Process(pid)
            if any(re.search(r"\.spkgmm-\w+/\d+$", file.path) for file in worker.open_files()):
                worker.kill()
                return True
    return False


def test_a_recipe_gives_the_local_results_though_a_worker_is_killed():
    local, queued = (recipe_in(Path(name).absolute()) for name in ("local", "queued"))
    run(*local.command)
    (queued.folder / "cmd.sh").write_text(f'export SPKGMM_SCHEDULER="{QUEUE}"\n')
    with subprocess.Popen(queued.command) as recipe:
        wait_until(kill_a_busy_worker)
    assert recipe.returncode == 0
    for name in ("gmm-ubm/fold1/scores", "results.csv"):
        assert (queued.exp / name).read_text() == (local.exp / name).read_text()


def test_an_utterance_that_kills_each_new_worker_is_named():
    data = commands_data(Path("data"), u17=KILL_THE_WORKER)
    assert "working on u17;" in refused("make-mfcc", "--scheduler", QUEUE, data)


@pytest.mark.parametrize(
    ("description", "message"),
    [("slurm --partition=gpu", "Invalid partition"), ("slurm corse=2", "corse"), ("lsb", "slurm")],
)
def test_a_bad_description_is_a_clear_error(description, message):
    assert message in refused("cluster", description)


def test_a_scripts_cluster_opens_only_tls_ports_and_ends_with_the_script():
    script = f"read -r contact < <(exec spkgmm cluster '{QUEUE}'); echo $! $contact; read -r"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["bash", "-c", script], env=environment(), text=True, **pipes) as shell:
        scheduler, contact = shell.stdout.readline().strip().split(" ", 1)
        spkgmm("durations", "--scheduler", contact, commands_data(Path("data")))
        ports = [each for job in jobs() for pid in processes_of(job) for each in listening(pid)]
        (own_port,) = listening(int(scheduler))
        address = json.loads(Path(contact).read_text())["address"]
        shell.kill()
        assert address == f"tls://127.0.0.1:{own_port.port}"
    assert 2 <= len(ports) <= 4  # one for each worker, and one for the process that restarts it
    assert {each.ip for each in [own_port, *ports]} == {"127.0.0.1"}
