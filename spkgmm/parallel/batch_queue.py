"""A Dask cluster of our own, whose workers are jobs of Slurm or another batch queue."""

import json
import os
import shlex
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from spkgmm.errors import SpkgmmError
from spkgmm.parallel.cluster import CREDENTIALS, credentials, quieten
from spkgmm.parallel.tasks import workers_folder

try:
    import dask_jobqueue
    import distributed
except ImportError as error:
    raise SpkgmmError("a queue needs dask-jobqueue; run `pip install 'spkgmm[dask]'`") from error

_QUEUES = {"slurm": "SLURM", "sge": "SGE", "pbs": "PBS", "lsf": "LSF"}
_DEFAULTS = {"jobs": 2, "cores": 1, "walltime": "04:00:00", "wait": 3600}
_GIGABYTES_PER_CORE = 2
# Near a memory limit of its own a worker pauses, perhaps for ever. The queue's limit is enough.
_WORKER_OPTIONS = f"--no-dashboard --memory-limit 0 --worker-class {__name__}.Worker"


class _NoWebServer:
    """Dask serves HTTP, with no password, even when its dashboard is turned off."""

    def start_http_server(self, *_: object, **__: object) -> None:
        pass


class Scheduler(_NoWebServer, distributed.Scheduler):  # type: ignore[misc]
    pass


class Worker(_NoWebServer, distributed.Worker):  # type: ignore[misc]
    pass


class _RefusableJob:
    """Dask cannot close a cluster while a job that the queue refused still counts as new."""

    async def start(self) -> None:
        self.status = distributed.Status.failed
        await super().start()  # type: ignore[misc]


@contextmanager
def started(description: str) -> Iterator[Path]:
    """Submit the jobs, and yield a private file with the scheduler's address and credentials."""
    kind, options = _parse(description)
    jobs, wait = options.pop("jobs"), options.pop("wait")
    with ExitStack() as stack:
        quieten(stack)
        folder = stack.enter_context(workers_folder(on_cluster=True))
        temporary = distributed.Security.temporary()
        (folder / CREDENTIALS).write_text(temporary.tls_client_key + temporary.tls_client_cert)
        try:
            cluster = stack.enter_context(kind(**_arguments(options, folder)))
            cluster.sync(_submit, cluster, jobs)
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            reason = str(error).split("job_kwargs=")[0].split("stderr:")[-1].strip()
            raise SpkgmmError(f"cannot start `{description}`: {reason}") from error
        cluster.adapt(minimum_jobs=jobs, maximum_jobs=jobs)  # replaces the jobs that end
        contact = {"address": cluster.scheduler_address, "wait": wait}
        (folder / "cluster.json").write_text(json.dumps(contact))
        yield folder / "cluster.json"


async def _submit(cluster: Any, jobs: int) -> None:
    """Wait for the queue's answer, so that a refusal is an error."""
    cluster.scale(jobs=jobs)
    await cluster


def _parse(description: str) -> tuple[Any, dict[str, Any]]:
    """`slurm jobs=4 cores=8 --qos=long`: the queue, settings, and the queue's own options."""
    name, *words = shlex.split(description)
    directives = [word for word in words if word.startswith("-")]
    settings = [word.partition("=") for word in words if word not in directives]
    if name not in _QUEUES or not all(value for _, _, value in settings):
        raise SpkgmmError(
            f"`{description}` is not a cluster; write tcp://HOST:PORT, or one of "
            f"{', '.join(_QUEUES)} and then settings, as in `slurm jobs=4 cores=8 memory=16GB`"
        )
    options = {key: int(value) if value.isdecimal() else value for key, _, value in settings}
    kind = getattr(dask_jobqueue, f"{_QUEUES[name]}Cluster")
    job = type("Job", (_RefusableJob, kind.job_cls), {})
    return kind, _DEFAULTS | options | {"job_extra_directives": directives, "job_cls": job}


def _arguments(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    folder = Path(os.path.relpath(folder))  # job scripts do not quote paths
    scheduler_options: dict[str, Any] = {"dashboard": False}
    worker_options = [_WORKER_OPTIONS]
    if "interface" not in options:  # told neither that nor a host, Dask listens everywhere
        scheduler_options["host"] = options.pop("host", socket.gethostname())
        worker_options += ['--host "$(hostname)"']
    return {
        "processes": options["cores"],
        "memory": f"{_GIGABYTES_PER_CORE * options['cores']}GB",
        "job_name": "spkgmm",
        "log_directory": str(folder),
        "job_script_prologue": [f"cd {shlex.quote(str(Path.cwd()))}"],
        "security": credentials(folder),
        "scheduler_cls": Scheduler,
        "scheduler_options": scheduler_options,
        "worker_extra_args": worker_options,
        "silence_logs": "critical",
        **options,
    }
