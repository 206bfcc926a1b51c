"""Outputs that appear whole or not at all: write beside the target, then rename."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spkgmm.artifacts.outputs import is_stream, scratch, scratch_for
from spkgmm.errors import SpkgmmError

__all__ = ["is_stream", "publish_file", "publish_folder", "publish_into", "scratch", "scratch_for"]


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


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())
