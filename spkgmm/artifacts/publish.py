"""Outputs that appear whole or not at all: write beside the target, then rename."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from spkgmm.errors import SpkgmmError

_SCRATCH_PREFIX = f".partial-{os.uname().nodename}-"


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A temporary folder in `parent`, which cluster workers can reach as they reach the output."""
    parent = parent.absolute()
    parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(parent)
    prefix = f"{_SCRATCH_PREFIX}{os.getpid()}-"
    try:
        folder = tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True)
    except OSError as error:
        raise SpkgmmError(f"cannot write in {parent}: {error.strerror}; choose another") from error
    with folder as name:
        yield Path(name)


def scratch_for(output: Path | None) -> AbstractContextManager[Path]:
    """Scratch beside an output file, or in the temporary folder if the output is a stream."""
    if output is None or is_stream(output):
        return scratch(Path(tempfile.gettempdir()))
    return scratch(output.parent)


@contextmanager
def publish_file(target: Path) -> Iterator[Path]:
    """Yield a path to write, which replaces `target` if the block succeeds."""
    if target.is_dir():
        raise SpkgmmError(f"{target} is a folder; name a file to write")
    if is_stream(target):
        yield target
        return
    target = target.resolve()
    with scratch(target.parent) as folder:
        yield folder / target.name
        (folder / target.name).replace(target)


@contextmanager
def publish_folder(target: Path, marker: str) -> Iterator[Path]:
    """Yield an empty folder, which replaces `target` if the block succeeds.

    An existing `target` is replaced only when it is empty or holds the file `marker`, which
    shows that it is an earlier output of the same kind.
    """
    if target.exists() and not (target / marker).exists() and not _is_empty_folder(target):
        raise SpkgmmError(f"{target} exists and has no {marker}; name a new or empty folder")
    target = target.resolve()
    with scratch(target.parent) as folder:
        (folder / "new").mkdir()
        yield folder / "new"
        if target.exists():
            target.rename(folder / "old")
        (folder / "new").rename(target)


@contextmanager
def publish_into(target: Path, marker: str) -> Iterator[Path]:
    """Like `publish_folder`, but an earlier output keeps the files that the block does not write.

    All files are written before any takes its place.
    """
    if not (target / marker).exists():
        with publish_folder(target, marker) as folder:
            yield folder
        return
    with scratch(target) as folder:
        yield folder
        for path in sorted(folder.iterdir()):
            path.replace(target / path.name)


def is_stream(path: Path) -> bool:
    """A device or a named pipe, which can be written but not replaced."""
    is_descriptor = str(path).startswith(("/dev/std", "/dev/fd/"))
    return is_descriptor or (path.exists() and not path.is_file())


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _remove_abandoned(parent: Path) -> None:
    """Delete the scratch folders of this machine's killed runs."""
    for folder in parent.glob(f"{_SCRATCH_PREFIX}*"):
        process = folder.name.removeprefix(_SCRATCH_PREFIX).partition("-")[0]
        try:
            os.kill(int(process), 0)
        except ProcessLookupError:
            shutil.rmtree(folder, ignore_errors=True)
        except (PermissionError, ValueError):
            continue
