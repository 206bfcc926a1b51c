"""Workers on this machine's cores."""

import atexit
import gc
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spkgmm.parallel.tasks import Job, Result, Task, new_job

_inherited: list[Callable[[int], Any]] = []  # how a forked worker performs a task, by its number


def cores() -> int:
    import joblib

    return int(joblib.cpu_count())


def can_fork() -> bool:
    """Only a process with one thread can be copied safely."""
    return len(list(Path("/proc/self/task").glob("*"))) == 1


def run_forked(
    function: Callable[[Task], Result], tasks: Sequence[Task], count: int
) -> Iterator[Result]:
    """Copies of this process start at once, with its imports and all the tasks."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    with _local_job() as job:
        _inherited[:] = [lambda number: job.perform(function, tasks[number], number)]
        others = set(active_children())
        pool = ProcessPoolExecutor(min(count, len(tasks)), get_context("fork"), _start_worker)
        try:
            with _interrupts_held():
                results = pool.map(_perform_inherited, range(len(tasks)))
            yield from results
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in set(active_children()) - others:
                worker.kill()
            raise
        finally:
            _inherited.clear()
        pool.shutdown()


def run_in_pool(
    function: Callable[[Task], Result], tasks: Sequence[Task], count: int
) -> Iterator[Result]:
    """joblib keeps its workers, and whatever they have loaded, for the next job."""
    from multiprocessing import resource_tracker

    import joblib
    from joblib.externals.loky.backend import resource_tracker as loky_tracker

    for tracker in (resource_tracker, loky_tracker):  # starting one later would unblock Ctrl-C
        tracker.ensure_running()
    warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning, "joblib")  # ... were cancelled
    with joblib.parallel_config("loky", inner_max_num_threads=1, initializer=_start_worker):
        share = joblib.Parallel(count, return_as="generator", batch_size=1)
    with _local_job() as job:
        perform = joblib.delayed(job.perform)
        with _interrupts_held():
            results = share(perform(function, task, number) for number, task in enumerate(tasks))
        yield from results


def collect_garbage_seldom() -> None:
    """For our own processes: Python's default doubles the time that importing numba takes."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # spares a last collection, which takes 0.2 s


def wait_for_parent_to_end(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)


@contextmanager
def _local_job() -> Iterator[Job]:
    from concurrent.futures import BrokenExecutor

    with new_job() as job:
        try:
            yield job
        except BrokenExecutor as error:
            raise job.failure("a worker died", "if it was out of memory, lower --nj") from error


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers started now never see Ctrl-C, so they print nothing. The caller stops them."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _perform_inherited(number: int) -> Any:
    return _inherited[0](number)


def _start_worker() -> None:
    collect_garbage_seldom()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, args=[os.getppid()], daemon=True).start()


def _exit_with_parent(parent: int) -> None:
    """Left alone, the workers of a killed run would hold its memory and pipes for minutes."""
    wait_for_parent_to_end(parent)
    os._exit(1)
