"""All parallel work: on local cores or on a Dask cluster, with tqdm progress."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from spkgmm.errors import SpkgmmError
from spkgmm.parallel import local
from spkgmm.parallel.local import collect_garbage_seldom
from spkgmm.parallel.tasks import Result, Task, working_on

if TYPE_CHECKING:
    from spkgmm.parallel.cluster import Cluster

__all__ = ["collect_garbage_seldom", "progress", "run", "workers", "working_on"]

SCHEDULER_VARIABLE = "SPKGMM_SCHEDULER"


@dataclass(frozen=True)
class _Pool:
    jobs: int | None
    cluster: "Cluster | None"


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
    with ExitStack() as stack:
        cluster = None
        if scheduler := scheduler or os.environ.get(SCHEDULER_VARIABLE):
            from spkgmm.parallel.cluster import Cluster

            cluster = Cluster(scheduler, stack)
        if "numpy" in sys.modules:  # the command starts BLAS with one thread instead
            from threadpoolctl import threadpool_limits

            stack.enter_context(threadpool_limits(1))
        stack.callback(_pool.reset, _pool.set(_Pool(jobs, cluster)))
        yield


def run(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    label: str | None = None,
    *,
    small: bool = False,
    once: bool = False,
) -> Iterator[Result]:
    """Yield `function(task)` in task order, with a progress bar named `label`.

    A task may run twice when a cluster loses a worker. `small` says that the whole job takes
    less than starting local workers would: about a second, or a fifth of that with `once`, which
    says that no like job follows, so that the workers need not be kept.
    """
    pool = _pool.get()

    def alone(task: Task) -> Result:
        token = _pool.set(None)
        try:
            return function(task)
        finally:
            _pool.reset(token)

    if pool and pool.cluster and tasks:
        results = pool.cluster.run(function, tasks)
    elif not pool or small or len(tasks) < 2 or (cores := pool.jobs or local.cores()) < 2:
        results = map(alone, tasks)
    elif once and local.can_fork():
        results = local.run_forked(alone, tasks, cores)
    else:
        results = local.run_in_pool(function, tasks, cores)
    return progress(results, len(tasks), label) if label and pool else results


def progress(items: Iterator[Result], total: int, label: str) -> Iterator[Result]:
    """Show a bar once the work proves long. In a log it is seldom redrawn."""
    start, on_terminal = time.monotonic(), sys.stderr.isatty()
    is_wanted = logging.getLogger("spkgmm").isEnabledFor(logging.INFO)
    for done, item in enumerate(items, 1):
        yield item
        if done < total and is_wanted and time.monotonic() - start > (1 if on_terminal else 2):
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # its thread would keep the next job from forking
            style: Any = {"mininterval": 0.2 if on_terminal else 5, "leave": not on_terminal}
            yield from tqdm(items, label, total, initial=done, **style)
            return
