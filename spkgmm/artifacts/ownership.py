"""What spkgmm wrote, and from what.

A folder says so in its `.stamp`. A single file says so in an extended attribute, which needs no
second file; where the file system has none, a file counts as another tool's and as out of date.
"""

import json
import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from spkgmm.artifacts.locks import SCRATCH

STAMP = ".stamp"

_ATTRIBUTE = "user.spkgmm"
_MAX_CHECKSUM_BYTES = 2**25


def is_current(path: Path, stamp: str) -> bool:
    """Whether `path` was written with this stamp, and is still as it was written."""
    if not path.is_dir():
        return bool(stamp) and file_stamp(path) == stamp
    written_with, files = folder_stamp(path)
    return bool(stamp) and written_with == stamp and intact_files(path) == files.keys()


def intact_files(folder: Path) -> set[str]:
    """The files that are still as spkgmm wrote them."""
    _, files = folder_stamp(folder)
    return {name for name, check in files.items() if check == _check(folder, name)}


def file_stamp(path: Path) -> str | None:
    """The stamp of a file that spkgmm wrote and nobody has changed since."""
    if sys.platform == "linux":
        with suppress(OSError):
            state, _, stamp = os.getxattr(path, _ATTRIBUTE).decode().partition(" ")
            return stamp if state == _state(path) else None
    return None


def stamp_file(path: Path, stamp: str) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(path, _ATTRIBUTE, f"{_state(path)} {stamp}".encode())


def folder_stamp(folder: Path) -> tuple[str, dict[str, int]]:
    """The stamp that a folder was written with, and a check of each file written."""
    try:
        stored = json.loads((folder / STAMP).read_bytes())
        return stored["inputs"], dict(stored["files"])
    except (OSError, ValueError, TypeError, KeyError):
        return "", {}


def stamp_folder(folder: Path, stamp: str) -> None:
    files = {name: _check(folder, name) for name in sorted(contents(folder))}
    (folder / STAMP).write_text(json.dumps({"inputs": stamp, "files": files}))


def visible_files(folder: Path) -> set[str]:
    """The files at any depth, by their paths from `folder`, but for hidden ones."""
    found = set()
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        place = Path(parent).relative_to(folder)
        found |= {str(place / name) for name in files if not name.startswith(".")}
    return found


def contents(folder: Path) -> set[str]:
    """The visible files, and hidden folders such as `.git` and `.backup`, but not scratch."""
    hidden = (path.name for path in folder.glob(".*") if path.is_dir())
    return visible_files(folder) | {name for name in hidden if not name.startswith(SCRATCH)}


def _state(path: Path) -> str:
    state = path.stat()
    return f"{state.st_size}:{state.st_mtime_ns}"


def _check(folder: Path, name: str) -> int | None:
    """A checksum for the tables at the top, and only the size for audio and archives."""
    with suppress(OSError):
        size = (folder / name).stat().st_size
        is_bulk = "/" in name or size > _MAX_CHECKSUM_BYTES
        return size if is_bulk else zlib.crc32((folder / name).read_bytes())
    return None
