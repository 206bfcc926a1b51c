"""The one way to write a file or a folder. docs/outputs.md gives the rules that it keeps.

Each function checks its target, holds its lock, and yields a scratch path. What is written there
takes the target's place only if the block succeeds. `stamp` is a fingerprint of everything that
the output is made from, for `is_current`.
"""

import itertools
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from spkgmm.artifacts import ownership
from spkgmm.artifacts.inputs import Inputs, refuse_inputs
from spkgmm.artifacts.locks import locked, scratch
from spkgmm.artifacts.ownership import STAMP, is_current
from spkgmm.artifacts.replacing import MOVING, back_up, make_private, move_into, replace_file
from spkgmm.errors import SpkgmmError, examples

__all__ = ["Inputs", "back_up", "is_current", "locked", "scratch"]  # for steps, with what follows

_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d+)")
_HEAD_BYTES = 4096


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
            replace_file(work / target.name, target)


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
            make_private(new, target)
        if target.exists():
            move_into(new, target, marker, unwanted)
        else:
            new.rename(target.resolve())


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


def _check_kind(target: Path, marker: str) -> None:
    is_ours = (target / marker).exists() or (target / MOVING).exists()
    if not is_ours and (target.is_file() or ownership.visible_files(target)):
        raise SpkgmmError(f"{target} exists and has no {marker}; name a new or empty folder")


def _check_nothing_added(target: Path, marker: str) -> None:
    _, written = ownership.folder_stamp(target)
    if target.is_file() or (marker and not written):
        _check_kind(target, marker or STAMP)
    elif others := sorted(ownership.contents(target) - written.keys()):
        raise SpkgmmError(f"{target} holds {examples(others)}; name a new or empty folder")
