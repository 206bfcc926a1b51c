"""Folders that record what they were made from, so that a rerun leaves current ones alone."""

import json
import logging
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from spkgmm.artifacts.publish import publish_file, publish_folder
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.files import changed_files, check_destination, publish_data
from spkgmm.errors import SpkgmmError, examples

log = logging.getLogger(__name__)

_STAMP = ".stamp"


@dataclass(frozen=True)
class Stamp:
    """A fingerprint of the inputs, what the step reported, and a mark of each file it wrote."""

    inputs: str
    summary: str = ""
    files: dict[str, int] = field(default_factory=dict)


def current_stamp(folder: Path, inputs: str) -> Stamp | None:
    """The folder's stamp, if it came from these inputs and its files are as they were written."""
    stamp = _read_stamp(folder)
    try:
        if stamp.inputs != inputs or stamp.files != _marks(folder, stamp.files):
            return None
    except OSError:
        return None
    log.info("%s is up to date", folder)
    return stamp


@contextmanager
def publish_stamped(target: Path, stamp: Stamp) -> Iterator[Path]:
    """Yield an empty folder that replaces `target`, which may hold only an earlier such output."""
    if others := sorted(_file_names(target) - _read_stamp(target).files.keys()):
        raise SpkgmmError(f"{target} holds {examples(others)}; name a new or empty folder")
    with publish_folder(target, _STAMP) as folder:
        yield folder
        _write_stamp(folder, stamp, _file_names(folder))


def publish_stamped_data(data: DataDir, target: Path, stamp: Stamp) -> None:
    """If the tables turn out as before, whatever later steps added to them stays."""
    check_destination(target, [])
    files = data.files()
    if files.keys() != _read_stamp(target).files.keys() or changed_files(target, files):
        publish_data(data, target)
    _write_stamp(target, stamp, files)


def _file_names(folder: Path) -> set[str]:
    return {str(path.relative_to(folder)) for path in folder.rglob("[!.]*") if path.is_file()}


def _marks(folder: Path, names: Iterable[str]) -> dict[str, int]:
    """A checksum for the tables at the top, and only the size for the audio below."""
    return {
        name: (folder / name).stat().st_size
        if "/" in name
        else zlib.crc32((folder / name).read_bytes())
        for name in sorted(names)
    }


def _read_stamp(folder: Path) -> Stamp:
    try:
        return Stamp(**json.loads((folder / _STAMP).read_bytes()))
    except (OSError, ValueError, TypeError):
        return Stamp("")


def _write_stamp(folder: Path, stamp: Stamp, names: Iterable[str]) -> None:
    with publish_file(folder / _STAMP) as partial:
        partial.write_text(json.dumps(asdict(replace(stamp, files=_marks(folder, names)))))
