"""Folders that record what they were made from, so that a rerun leaves current ones alone."""

import json
import logging
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spkgmm.pipeline.publish import publish_folder

log = logging.getLogger(__name__)

STAMP = ".stamp"
BACKUP = ".backup"
_CHECKSUMMED_BYTES = 2**28


def is_current(folder: Path, inputs: str) -> bool:
    """Whether the folder came from these inputs, and the files written then are as they were."""
    try:
        stamp = json.loads((folder / STAMP).read_bytes())
        current = stamp["inputs"] == inputs and all(
            _mark(folder, name) == mark for name, mark in stamp["files"].items()
        )
    except (OSError, ValueError, LookupError, TypeError):
        return False
    if current:
        log.info("%s is up to date", folder)
    return current


@contextmanager
def publish_stamped(target: Path, inputs: str) -> Iterator[Path]:
    """Yield an empty folder that replaces `target`, an earlier such output.

    What the user added to `target` or edited there moves to its `.backup`.
    """
    with publish_folder(target, STAMP) as folder:
        yield folder
        names = [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]
        stamp = {"inputs": inputs, "files": {name: _mark(folder, name) for name in names}}
        (folder / STAMP).write_text(json.dumps(stamp))
        if (target / STAMP).exists():
            _back_up(target, folder / BACKUP)


def _mark(folder: Path, name: str) -> int:
    """A checksum for the tables at the top, and only the size for the audio below."""
    path = folder / name
    size = path.stat().st_size
    is_table = path.parent == folder and size <= _CHECKSUMMED_BYTES
    return zlib.crc32(path.read_bytes()) if is_table else size


def _back_up(old: Path, backup: Path) -> None:
    try:
        written = json.loads((old / STAMP).read_bytes())["files"]
    except (ValueError, LookupError, TypeError):
        written = {}
    if (old / BACKUP).is_dir():
        shutil.copytree(old / BACKUP, backup, symlinks=True)
    saved = 0
    for path in old.rglob("*"):
        name = str(path.relative_to(old))
        is_archive = path.suffix == ".ark" and name.startswith("data/")  # features are remade
        if name.startswith((STAMP, BACKUP)) or is_archive or not path.is_file():
            continue
        if written.get(name) != _mark(old, name):
            (backup / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, backup / name)
            saved += 1
    if saved:
        log.warning("%d file(s) added to or edited in %s are now in its %s", saved, old, BACKUP)
