"""Putting finished files in place, and keeping what was there if it cannot be made again."""

import filecmp
import itertools
import logging
import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from spkgmm.artifacts import ownership
from spkgmm.artifacts.locks import locked, scratch
from spkgmm.artifacts.ownership import STAMP

logger = logging.getLogger(__name__)

BACKUP = ".backup"
MOVING = ".moving"  # left by a run killed while it filled the folder, which is ours all the same


def replace_file(new: Path, target: Path) -> None:
    if target.exists():
        is_foreign = ownership.file_stamp(target) is None and target.stat().st_size
        if is_foreign and not _holds_the_same(target, new):
            kept = shutil.copy2(target, _unused(target, ".bak"))
            logger.warning("%s may not have been spkgmm's, so it is kept as %s", target, kept)
        shutil.copymode(target, new)
    new.replace(target)


def replace_if_different(old: Path, new: Path) -> None:
    """A file that would not change is left alone, so that what was made from it stays current."""
    if not _holds_the_same(old, new):
        new.replace(old)


def move_into(new: Path, target: Path, marker: str, unwanted: Iterable[Path] = ()) -> None:
    """With the marker last, no step takes a half-filled folder for a whole one."""
    (target / MOVING).touch()
    for path in unwanted:
        path.unlink(missing_ok=True)
    for path in sorted(new.iterdir(), key=lambda path: (path.name == STAMP, path.name == marker)):
        if path.is_dir() and (target / path.name).is_dir():
            move_into(path, target / path.name, marker)
        else:
            replace_if_different(target / path.name, path)
    (target / MOVING).unlink()


def back_up(folder: Path, paths: Iterable[Path]) -> Path:
    """Copy files to the folder's `.backup`. An earlier backup becomes `.backup.1`, and so on."""
    with locked(folder), scratch(folder) as work:
        (work / BACKUP).mkdir()
        for path in paths:
            shutil.copy2(path, work / BACKUP)
        if (folder / BACKUP).exists():
            (folder / BACKUP).rename(_unused(folder / BACKUP, ""))
        return (work / BACKUP).rename(folder / BACKUP)


def make_private(new: Path, target: Path) -> None:
    mode = target.stat().st_mode if target.exists() else 0
    group = mode & stat.S_IRWXG if mode & stat.S_ISGID else 0
    for path in (new, *new.rglob("*")):
        path.chmod((stat.S_IRWXU | group) & (0o777 if path.is_dir() else 0o666))
    if mode & stat.S_IRWXO:
        with suppress(PermissionError):
            target.chmod(stat.S_IMODE(mode) & ~stat.S_IRWXO)


def _holds_the_same(old: Path, new: Path) -> bool:
    return old.is_file() and filecmp.cmp(old, new, shallow=False)


def _unused(path: Path, suffix: str) -> Path:
    numbers = itertools.chain([""], (f".{number}" for number in itertools.count(1)))
    names = (Path(f"{path}{number}{suffix}") for number in numbers)
    return next(name for name in names if not os.path.lexists(name))
