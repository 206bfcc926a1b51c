"""How the data-directory tools read their sources and publish their results.

An existing directory is never swapped for a new one, because it may hold archives, audio or
someone's shell. Only its text files are replaced, after a backup.
"""

import itertools
import logging
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from spkgmm.artifacts.publish import publish_folder, scratch
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.layout import candidate_files, has_table_name, read_if_extra
from spkgmm.errors import SpkgmmError, examples

logger = logging.getLogger(__name__)

BACKUP = ".backup"


def read_source(folder: Path) -> DataDir:
    """Read a directory to be copied from, and name any file that will be left behind."""
    data = DataDir.read(folder)
    carried = {"spk2utt", *data.tables, *data.extras}
    if others := [path.name for path in candidate_files(folder) if path.name not in carried]:
        logger.info("%s: not copying %s (not tables, nor small text)", folder, examples(others))
    return data


def check_destination(destination: Path, sources: Sequence[Path]) -> None:
    if not destination.exists():
        return
    if any(source.exists() and destination.samefile(source) for source in sources):
        raise SpkgmmError(f"{destination} is also a source; name another destination")
    is_data = (destination / "utt2spk").exists() or (destination / BACKUP).exists()
    if not is_data and (not destination.is_dir() or _has_visible_files(destination)):
        raise SpkgmmError(f"{destination} exists and has no utt2spk; name a new or empty folder")


def publish_data(data: DataDir, destination: Path) -> None:
    """Make `destination` hold exactly these tables."""
    if not destination.exists():
        with publish_folder(destination, "utt2spk") as folder:
            data.write(folder)
        return
    files = data.files()
    stale = [
        path
        for path in candidate_files(destination)
        if path.name not in files and _is_part_of_data(path)
    ]
    if not stale and not changed_files(destination, files):
        return
    old = [destination / name for name in files if (destination / name).exists()] + stale
    if old:
        back_up(destination, old, {})
        logger.info("the files that %s held are now in %s", destination, destination / BACKUP)
    # With utt2spk gone first and back last, no step can read a mixture of old and new tables.
    replace_files(destination, files, remove=[destination / "utt2spk", *stale])


def changed_files(folder: Path, files: Mapping[str, str]) -> dict[str, str]:
    """Those of `files` that the folder does not already hold."""
    return {
        name: text
        for name, text in files.items()
        if not (folder / name).is_file() or (folder / name).read_bytes() != text.encode()
    }


def back_up(folder: Path, paths: Iterable[Path], notes: Mapping[str, str]) -> None:
    """Copy files to .backup, with `notes`. An earlier backup becomes .backup.1, and so on."""
    with scratch(folder) as work:
        (work / BACKUP).mkdir()
        for path in paths:
            shutil.copy2(path, work / BACKUP)
        for name, text in notes.items():
            (work / BACKUP / name).write_bytes(text.encode())
        if (folder / BACKUP).exists():
            numbered = (folder / f"{BACKUP}.{number}" for number in itertools.count(1))
            (folder / BACKUP).rename(next(path for path in numbered if not path.exists()))
        (work / BACKUP).rename(folder / BACKUP)


def replace_files(folder: Path, files: Mapping[str, str], remove: Iterable[Path] = ()) -> None:
    """Write all the files aside before touching any, so that a full disk changes nothing."""
    with scratch(folder) as work:
        for name, text in files.items():
            (work / name).write_bytes(text.encode())
        for path in remove:
            path.unlink(missing_ok=True)
        for name in sorted(files, key=lambda name: name == "utt2spk"):
            (work / name).replace(folder / name)


def _is_part_of_data(path: Path) -> bool:
    return has_table_name(path.name) or read_if_extra(path) is not None


def _has_visible_files(folder: Path) -> bool:
    return any(not path.name.startswith(".") for path in folder.iterdir())
