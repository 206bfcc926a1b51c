"""One writer at a time, and working space that a killed writer does not leave for ever."""

import itertools
import logging
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from spkgmm.errors import SpkgmmError

SCRATCH = ".partial-"

_OUR_SCRATCH = f"{SCRATCH}{os.uname().nodename}-"
_POLL_SECONDS = 0.02
_QUIET_POLLS = 100
_held: set[tuple[int, int, Path]] = set()  # process, thread and lock file


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold `path` against other processes and threads. A thread may hold it more than once."""
    path = path.resolve()
    for attempt in itertools.count():
        file = _lock_file(path)
        with ExitStack() as stack:
            # Another writer may have made the folder meanwhile, which moves the lock inside.
            if _acquire(file, stack) and file == _lock_file(path):
                yield
                return
        if not wait:
            raise SpkgmmError(f"another run is using {path}; wait for it, or name another")
        if attempt == _QUIET_POLLS:
            logging.getLogger(__name__).info("waiting for another run to finish with %s", path)
        time.sleep(_POLL_SECONDS)


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A private, temporary folder in `parent`, which cluster workers reach as they reach that."""
    parent = parent.absolute()
    with _writing_in(parent):
        _remove_abandoned(parent)
        prefix = f"{_OUR_SCRATCH}{os.getpid()}-"
        folder = tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True)
    with folder as name:
        yield Path(name)


def _lock_file(path: Path) -> Path:
    """Inside a folder, whose parent may not be writable, and beside anything else."""
    return path / ".lock" if path.is_dir() else path.with_name(f".{path.name[:60]}.lock")


def _acquire(file: Path, stack: ExitStack) -> bool:
    from filelock import FileLock, Timeout

    holder = os.getpid(), threading.get_ident(), file
    if holder not in _held:
        with _writing_in(file.parent):
            try:
                stack.enter_context(FileLock(file, timeout=0))
            except Timeout:
                return False
        stack.callback(_remove_lock, file, file.stat())
        _held.add(holder)
        stack.callback(_held.remove, holder)
    return True


def _remove_lock(file: Path, ours: os.stat_result) -> None:
    """While it is still held, so that whoever has opened it finds it gone and starts again."""
    with suppress(FileNotFoundError):
        if os.path.samestat(file.stat(), ours):
            file.unlink()


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise SpkgmmError(f"cannot write in {folder}: {error.strerror}; choose another") from error


def _remove_abandoned(parent: Path) -> None:
    """Delete the scratch folders of this machine's killed runs."""
    for folder in parent.glob(f"{_OUR_SCRATCH}*"):
        process = folder.name.removeprefix(_OUR_SCRATCH).partition("-")[0]
        try:
            os.kill(int(process), 0)
        except ProcessLookupError:
            shutil.rmtree(folder, ignore_errors=True)
        except (PermissionError, ValueError):
            continue
