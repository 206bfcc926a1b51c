"""All parallel work: joblib on local cores or on a Dask cluster, with tqdm progress."""

import atexit
import gc
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from spkgmm.errors import SpkgmmError

Task = TypeVar("Task")
Result = TypeVar("Result")

SCHEDULER_VARIABLE = "SPKGMM_SCHEDULER"
CONNECT_SECONDS = 5
WORKER_WAIT_SECONDS = 600  # a batch queue can take minutes to start the first worker


@dataclass(frozen=True)
class _Pool:
    jobs: int | None
    on_cluster: bool


_pool: ContextVar[_Pool | None] = ContextVar("pool", default=None)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Share the work inside the block among `jobs` cores (default: all), or a Dask cluster.

    Outside any such block, and inside a task, work runs in the calling process.
    """
    if jobs is None and scheduler is None and _pool.get() is not None:
        yield
        return
    if jobs is not None and jobs < 1:
        raise SpkgmmError(f"the number of jobs is {jobs}; give 1 or more")
    scheduler = scheduler or os.environ.get(SCHEDULER_VARIABLE)
    with ExitStack() as stack:
        if scheduler:
            _connect(scheduler, stack)
        if "numpy" in sys.modules:  # the command starts BLAS with one thread instead
            from threadpoolctl import threadpool_limits

            stack.enter_context(threadpool_limits(1))
        stack.callback(_pool.reset, _pool.set(_Pool(jobs, bool(scheduler))))
        yield


def run(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    label: str | None = None,
    *,
    small: bool = False,
) -> Iterator[Result]:
    """Yield `function(task)` in task order, with a progress bar named `label`.

    A task may run twice when a cluster loses a worker. `small` says that the whole job takes
    about a second, which is less than starting local workers would cost.
    """
    pool = _pool.get()
    if (
        pool is None
        or not tasks
        or (not pool.on_cluster and (small or len(tasks) < 2 or _cores(pool) < 2))
    ):
        results: Iterator[Result] = (_alone(function, task) for task in tasks)
    else:
        results = _shared_out(function, tasks, pool)
    return progress(results, len(tasks), label) if label and pool else results


def progress(items: Iterator[Result], total: int, label: str) -> Iterator[Result]:
    """Show a bar once the work proves long. In a log it is seldom redrawn."""
    start, on_terminal = time.monotonic(), sys.stderr.isatty()
    for done, item in enumerate(items, 1):
        yield item
        if done < total and time.monotonic() - start > (1 if on_terminal else 2):
            from tqdm import tqdm

            style: Any = {"mininterval": 0.2 if on_terminal else 5, "leave": not on_terminal}
            yield from tqdm(items, label, total, initial=done, **style)
            return


def collect_garbage_seldom() -> None:
    """For our own processes: Python's default doubles the time that importing numba takes."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # spares a last collection, which takes 0.2 s


def _cores(pool: _Pool) -> int:
    import joblib

    return pool.jobs or joblib.cpu_count()


def _start_worker() -> None:
    collect_garbage_seldom()
    threading.Thread(target=_exit_with_parent, args=[os.getppid()], daemon=True).start()


def _exit_with_parent(parent: int) -> None:
    """Left alone, the workers of a killed run would hold its memory and pipes for minutes."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _alone(function: Callable[[Task], Result], task: Task) -> Result:
    token = _pool.set(None)
    try:
        return function(task)
    finally:
        _pool.reset(token)


def _in_folder(folder: Path, function: Callable[[Task], Result], task: Task) -> Result:
    """Relative paths, as in wav.scp, must mean to a worker what they mean to the caller."""
    os.chdir(folder)
    return function(task)


def _shared_out(
    function: Callable[[Task], Result], tasks: Sequence[Task], pool: _Pool
) -> Iterator[Result]:
    from concurrent.futures import BrokenExecutor, CancelledError

    import joblib

    if pool.on_cluster:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError

        backend = {"backend": "dask", "n_jobs": -1, "wait_for_workers_timeout": WORKER_WAIT_SECONDS}
        losses: Any = KilledWorker, CancelledError, ClosedClientError, CommClosedError
        remedy = "the cluster lost this work; check the logs of its scheduler and workers"
    else:
        backend = {"backend": "loky", "n_jobs": _cores(pool), "inner_max_num_threads": 1}
        backend["initializer"] = _start_worker
        losses, remedy = BrokenExecutor, "a worker died, probably out of memory; lower --nj"
    try:
        with joblib.parallel_config(**backend):
            share = joblib.Parallel(return_as="generator", batch_size=1)
        yield from share(joblib.delayed(_in_folder)(Path.cwd(), function, task) for task in tasks)
    except losses as error:
        raise SpkgmmError(remedy) from error


def _connect(scheduler: str, stack: ExitStack) -> None:
    try:
        from distributed import Client
    except ImportError as error:
        raise SpkgmmError(
            "a scheduler needs Dask; run `pip install 'dask[distributed]'`"
        ) from error
    for library in ("asyncio", "distributed", "distributed.client", "tornado"):
        logger = logging.getLogger(library)  # they log tracebacks for what we report in one line
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
    try:
        stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS))
    except (OSError, ValueError) as error:
        raise SpkgmmError(
            f"no Dask scheduler answers at {scheduler}; start one, or unset "
            f"{SCHEDULER_VARIABLE} (see cmd.sh) to work on this machine"
        ) from error
