"""What travels with a task to another process, and how a worker's death is traced to an input."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeVar

from spkgmm.errors import SpkgmmError, examples

Task = TypeVar("Task")
Result = TypeVar("Result")

NO_COMMANDS_VARIABLE = "SPKGMM_NO_COMMANDS"

_commands_allowed: ContextVar[bool] = ContextVar("commands_allowed")
_trace: ContextVar[BinaryIO | None] = ContextVar("trace", default=None)
_is_worker = False


def may_run_commands() -> bool:
    """A worker has only the permission that came with its task."""
    return _commands_allowed.get(not _is_worker) and not os.environ.get(NO_COMMANDS_VARIABLE)


def working_on(name: str) -> None:
    """Note which utterance a task has reached, where it will outlast the worker."""
    if trace := _trace.get():
        os.pwrite(trace.fileno(), f"{name}\n".encode(), 0)


@dataclass(frozen=True)
class Job:
    """What the tasks of one `run` take from their caller."""

    folder: Path  # relative paths, as in wav.scp, must mean to a worker what they mean here
    commands_allowed: bool
    traces: Path

    def perform(self, function: Callable[[Task], Result], task: Task, number: int) -> Result:
        global _is_worker
        _is_worker = True
        os.chdir(self.folder)
        with self._trace_file(number) as trace:
            permission, tracing = _commands_allowed.set(self.commands_allowed), _trace.set(trace)
            try:
                return function(task)
            finally:
                _commands_allowed.reset(permission)
                _trace.reset(tracing)

    def failure(self, what: str, remedy: str, number: int | None = None) -> SpkgmmError:
        """An error that names where task `number` stopped, or else every unfinished task."""
        paths = list(self.traces.glob(str(number))) or sorted(self.traces.glob("*"))
        names = []
        for path in paths:
            with suppress(FileNotFoundError):  # that task has finished since
                names += path.read_text(encoding="utf-8", errors="replace").split("\n")[:-1][:1]
        one_of = "one of " if len(names) > 1 else ""
        where = f" while working on {one_of}{examples(names, 64)}" if names else ""
        return SpkgmmError(f"{what}{where}; {remedy}")

    @contextmanager
    def _trace_file(self, number: int) -> Iterator[BinaryIO | None]:
        if not self.traces.is_dir():  # on another machine, out of this worker's reach
            yield None
            return
        path = self.traces / str(number)
        with path.open("wb") as file:
            try:
                yield file
            finally:
                path.unlink(missing_ok=True)


@contextmanager
def new_job(*, on_cluster: bool = False) -> Iterator[Job]:
    with workers_folder(on_cluster=on_cluster) as traces:
        yield Job(Path.cwd(), may_run_commands(), traces)


@contextmanager
def workers_folder(*, on_cluster: bool) -> Iterator[Path]:
    """A private, temporary folder. A cluster's workers share the current folder, not $TMPDIR."""
    parent = Path.cwd() if on_cluster and os.access(".", os.W_OK) else None
    with tempfile.TemporaryDirectory("", ".spkgmm-", parent, ignore_cleanup_errors=True) as name:
        yield Path(name)
