"""Sending tasks to a Dask cluster: one that the user runs, or one started in a batch queue."""

import json
import logging
import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from spkgmm.errors import SpkgmmError
from spkgmm.parallel.tasks import Result, Task, new_job

try:
    import distributed
except ImportError as error:
    raise SpkgmmError("a cluster needs Dask; run `pip install 'spkgmm[dask]'`") from error

logger = logging.getLogger(__name__)

CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 600  # a batch queue can take minutes to start it
NEXT_WORKER_SECONDS = 20  # for a worker that died to be restarted, where no queue replaces it
CREDENTIALS = "credentials.pem"

_ROLES = "scheduler", "worker", "client"
_QUEUE = re.compile(r"[a-z]+( |$)")
_LOSSES = CancelledError, distributed.client.ClosedClientError, distributed.comm.CommClosedError
_SEE_LOGS = "check that input, and the logs of the workers"


class Cluster:
    """`scheduler` is an address, a batch queue's description, or what `spkgmm cluster` printed."""

    def __init__(self, scheduler: str, stack: ExitStack) -> None:
        self._scheduler, self._stack = scheduler, stack
        self._patience, self._patience_after_loss = FIRST_WORKER_SECONDS, NEXT_WORKER_SECONDS
        quieten(stack)
        if not _QUEUE.match(scheduler):  # a queue is asked for workers only if there is work
            _ = self._client

    def run(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
        if not self._has_workers():
            logger.info("waiting for the cluster's workers")
        with new_job(on_cluster=True) as job:
            # As partials, the arguments are safe from Dask's search of lists and tuples for tasks.
            calls = (partial(job.perform, function, task, n) for n, task in enumerate(tasks))
            futures: deque[Any] = deque()
            try:
                futures.extend(self._client.submit(call, pure=False) for call in calls)
                while futures:
                    if not self._finishes(futures[0]):
                        raise job.failure("the cluster was left without workers", _SEE_LOGS)
                    yield futures[0].result()
                    futures.popleft()
            except distributed.KilledWorker as error:
                number = len(tasks) - len(futures)
                raise job.failure("workers died again and again", _SEE_LOGS, number) from error
            except _LOSSES as error:
                raise SpkgmmError("the cluster lost this work; check its scheduler") from error
            finally:
                for future in futures:
                    future.release()

    def _finishes(self, future: Any) -> bool:
        """Dask itself would wait for ever for a worker."""
        last_seen = time.monotonic()
        while time.monotonic() < last_seen + self._patience:
            with suppress(TimeoutError):
                future.exception(timeout=1)
                return True
            if self._has_workers():
                last_seen = time.monotonic()
        return False

    def _has_workers(self) -> bool:
        if found := bool(self._client.nthreads()):
            self._patience = self._patience_after_loss
        return found

    @cached_property
    def _client(self) -> Any:
        address, security = self._scheduler, None
        if _QUEUE.match(address):
            from spkgmm.parallel.batch_queue import started

            address = str(self._stack.enter_context(started(address)))
        try:
            if address.endswith(".json"):
                contact = json.loads(Path(address).read_bytes())
                security, address = credentials(Path(address).parent), contact["address"]
                self._patience = self._patience_after_loss = contact["wait"]
            client = distributed.Client(address, timeout=CONNECT_SECONDS, security=security)
        except (OSError, ValueError, KeyError) as error:
            raise SpkgmmError(
                f"no Dask scheduler answers at {address}; start one, or unset "
                "SPKGMM_SCHEDULER (see cmd.sh) to work on this machine"
            ) from error
        return self._stack.enter_context(client)


def quieten(stack: ExitStack) -> None:
    """These libraries log tracebacks for what we report in one line."""
    for library in ("asyncio", "distributed", "distributed.client", "tornado.application"):
        library_logger = logging.getLogger(library)
        stack.callback(library_logger.setLevel, library_logger.level)
        library_logger.setLevel(logging.CRITICAL)


def credentials(folder: Path) -> Any:
    """One self-signed certificate and key admit the scheduler, the workers and the clients."""
    file = str(folder / CREDENTIALS)
    roles = (f"tls_{role}_{part}" for role in _ROLES for part in ("cert", "key"))
    return distributed.Security(True, tls_ca_file=file, **dict.fromkeys(roles, file))
