"""The one way to write a file or a folder. docs/outputs.md gives the rules that it keeps.

Each function checks its target, holds its lock, and yields a scratch path. What is written there
takes the target's place only if the block succeeds. `stamp` is a fingerprint of everything that
the output is made from, for `is_current`.
"""

import filecmp
import itertools
import logging
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from spkgmm.artifacts import ownership
from spkgmm.artifacts.inputs import Inputs, refuse_inputs
from spkgmm.artifacts.locks import locked, scratch
from spkgmm.artifacts.ownership import STAMP, is_current
from spkgmm.errors import SpkgmmError, examples

__all__ = [
    "Inputs",
    "add_to_folder",
    "back_up",
    "is_current",
    "is_stream",
    "locked",
    "replace_if_different",
    "scratch",
    "scratch_for",
    "write_file",
    "write_folder",
]

logger = logging.getLogger(__name__)

BACKUP = ".backup"

_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d+)")
_HEAD_BYTES = 4096
_MOVING = ".moving"  # left by a run killed while it filled the folder, which is ours all the same


@contextmanager
def write_file(
    target: Path, inputs: Inputs, *, like: bytes = b"", stamp: str = ""
) -> Iterator[Path]:
    """Write one file, or append to a stream.

    A file in the way must start with a match of the pattern `like`, which tells this kind of
    output from others. Unless spkgmm is known to have written it, it is kept as NAME.bak.
    """
    if target.is_dir():
        raise SpkgmmError(f"{target} is a folder; name a file to write")
    is_other_kind = False
    if target.is_file():
        head = b"" if is_stream(target) else _head(target)
        is_other_kind = bool(head) and not re.match(like, head)
        refuse_inputs([target], inputs, in_folders=bool(head) and (is_other_kind or not like))
    if is_other_kind:
        raise SpkgmmError(f"{target} is another kind of file; name another output, or delete it")
    if (descriptor := _descriptor(target)) is not None:
        # Opening it by name would start the file afresh, even after `>>`.
        with scratch_for(None) as work, open(descriptor, "wb", closefd=False) as stream:
            yield work / target.name
            with (work / target.name).open("rb") as written:
                shutil.copyfileobj(written, stream)
    elif is_stream(target):
        yield target
    else:
        target = target.resolve()
        with locked(target), scratch(target.parent) as work:
            yield work / target.name
            ownership.stamp_file(work / target.name, stamp)
            _replace_file(work / target.name, target)


@contextmanager
def write_folder(
    target: Path, inputs: Inputs, *, stamp: str = "", marker: str = ""
) -> Iterator[Path]:
    """Write a whole folder, in place of an earlier one to which nobody has added files.

    A folder with no list of its files counts as an earlier one if it holds `marker`.
    """
    refuse_inputs(itertools.chain([target], target.rglob("*")), inputs)
    _check_nothing_added(target, marker)
    with locked(target), scratch(target.resolve().parent) as work:
        (work / "new").mkdir()
        yield work / "new"
        ownership.stamp_folder(work / "new", stamp)
        _check_nothing_added(target, marker)
        target = target.resolve()
        if target.exists():
            target.rename(work / "old")
        (work / "new").rename(target)


@contextmanager
def add_to_folder(
    target: Path,
    inputs: Inputs,
    *,
    marker: str,
    stamp: str = "",
    private: bool = False,
    clear: Callable[[], list[Path]] = list,
) -> Iterator[Path]:
    """Add or replace files of a folder that is new, empty or holds `marker`. The rest stay.

    `private` files are for their owner alone, or for its group too if the folder is setgid.
    `clear` is called once all is written, and gives files to delete before any is moved in.
    """
    inputs = list(inputs) if target.exists() else []
    refuse_inputs([target], inputs)
    with locked(target), scratch_for(target) as work:
        _check_kind(target, marker)
        (new := work / "new").mkdir()
        yield new
        if stamp:
            ownership.stamp_folder(new, stamp)
        unwanted = clear() if target.exists() else []
        refuse_inputs([*unwanted, *(target / path.name for path in new.iterdir())], inputs)
        if private:
            _make_private(new, target)
        if target.exists():
            _move_into(new, target, marker, unwanted)
        else:
            new.rename(target.resolve())


def back_up(folder: Path, paths: Iterable[Path]) -> Path:
    """Copy files to the folder's `.backup`. An earlier backup becomes `.backup.1`, and so on."""
    with locked(folder), scratch(folder) as work:
        (work / BACKUP).mkdir()
        for path in paths:
            shutil.copy2(path, work / BACKUP)
        if (folder / BACKUP).exists():
            (folder / BACKUP).rename(_unused(folder / BACKUP, ""))
        return (work / BACKUP).rename(folder / BACKUP)


def replace_if_different(old: Path, new: Path) -> None:
    """A file that would not change is left alone, so that what was made from it stays current."""
    if not _holds_the_same(old, new):
        new.replace(old)


def scratch_for(output: Path | None) -> AbstractContextManager[Path]:
    """Scratch in an output folder, beside any other output, or in $TMPDIR for a stream."""
    if output is None or is_stream(output):
        return scratch(Path(tempfile.gettempdir()))
    return scratch(output if output.is_dir() else output.resolve().parent)


def is_stream(path: Path) -> bool:
    """An open descriptor, a device or a named pipe, which can be written but not replaced."""
    is_special = path.exists() and not path.is_file() and not path.is_dir()
    return is_special or _descriptor(path) is not None


def _descriptor(path: Path) -> int | None:
    if named := _DESCRIPTOR.fullmatch(str(path)):
        return int(named[1])
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _replace_file(new: Path, target: Path) -> None:
    if target.exists():
        is_foreign = ownership.file_stamp(target) is None and target.stat().st_size
        if is_foreign and not _holds_the_same(target, new):
            kept = shutil.copy2(target, _unused(target, ".bak"))
            logger.warning("%s may not have been spkgmm's, so it is kept as %s", target, kept)
        shutil.copymode(target, new)
    new.replace(target)


def _holds_the_same(old: Path, new: Path) -> bool:
    return old.is_file() and filecmp.cmp(old, new, shallow=False)


def _unused(path: Path, suffix: str) -> Path:
    numbers = itertools.chain([""], (f".{number}" for number in itertools.count(1)))
    names = (Path(f"{path}{number}{suffix}") for number in numbers)
    return next(name for name in names if not os.path.lexists(name))


def _check_kind(target: Path, marker: str) -> None:
    is_ours = (target / marker).exists() or (target / _MOVING).exists()
    if not is_ours and (target.is_file() or ownership.visible_files(target)):
        raise SpkgmmError(f"{target} exists and has no {marker}; name a new or empty folder")


def _check_nothing_added(target: Path, marker: str) -> None:
    _, written = ownership.folder_stamp(target)
    if target.is_file() or (marker and not written):
        _check_kind(target, marker or STAMP)
    elif others := sorted(ownership.added_files(target) - written.keys()):
        raise SpkgmmError(f"{target} holds {examples(others)}; name a new or empty folder")


def _move_into(new: Path, target: Path, marker: str, unwanted: Iterable[Path] = ()) -> None:
    """With the marker last, no step takes a half-filled folder for a whole one."""
    (target / _MOVING).touch()
    for path in unwanted:
        path.unlink(missing_ok=True)
    for path in sorted(new.iterdir(), key=lambda path: (path.name == STAMP, path.name == marker)):
        if path.is_dir() and (target / path.name).is_dir():
            _move_into(path, target / path.name, marker)
        else:
            replace_if_different(target / path.name, path)
    (target / _MOVING).unlink()


def _make_private(new: Path, target: Path) -> None:
    mode = target.stat().st_mode if target.exists() else 0
    group = mode & stat.S_IRWXG if mode & stat.S_ISGID else 0
    for path in (new, *new.rglob("*")):
        path.chmod((stat.S_IRWXU | group) & (0o777 if path.is_dir() else 0o666))
    if mode & stat.S_IRWXO:
        with suppress(PermissionError):
            target.chmod(stat.S_IMODE(mode) & ~stat.S_IRWXO)
