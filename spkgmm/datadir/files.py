"""How the data-directory tools read their sources and publish their results.

An existing directory is never swapped for a new one, because it may hold archives, audio or
someone's shell. Only its text files are replaced, after a backup.
"""

import logging
import re
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from pathlib import Path

from spkgmm.artifacts import ownership
from spkgmm.artifacts.inputs import refuse_inputs
from spkgmm.artifacts.outputs import Inputs, add_to_folder, back_up
from spkgmm.datadir.directory import AUDIO_STATES, DataDir
from spkgmm.datadir.layout import candidate_files, has_table_name, read_if_extra
from spkgmm.errors import examples
from spkgmm.kaldi.tables import Table

logger = logging.getLogger(__name__)

ARCHIVES = "data"

_OUR_ENTRY = re.compile(r"\.[0-9a-f]{12,}\.ark:\d+$")  # our archives have a digest in their names


def read_source(folder: Path) -> DataDir:
    """Read a directory to be copied from, and name any file that will be left behind."""
    data = DataDir.read(folder)
    carried = {"spk2utt", *data.tables, *data.extras}
    if others := [path.name for path in candidate_files(folder) if path.name not in carried]:
        logger.info("%s: not copying %s (not tables, nor small text)", folder, examples(others))
    return data


def publish_data(data: DataDir, folder: Path, inputs: Inputs = (), *, stamp: str = "") -> None:
    """Make `folder` hold exactly these tables.

    A `stamp` says that the step can make them again. Then those that it wrote before need no
    backup, and if they turn out the same, whatever later steps added to them stays.
    """
    files, inputs = data.files(), list(inputs) if folder.exists() else []
    clear = partial(_clear_for, folder, files, inputs, is_derived=bool(stamp))
    with add_to_folder(folder, inputs, marker="utt2spk", stamp=stamp, clear=clear) as new:
        _write(new, files)


def update_files(
    folder: Path, files: Mapping[str, str], *, keep: Iterable[str], remove: Collection[str] = ()
) -> None:
    """Change some of a directory's files. Those named in `keep` are backed up first."""

    def clear() -> list[Path]:
        _back_up(folder, keep)
        return [folder / name for name in remove]

    with add_to_folder(folder, (), marker="utt2spk", clear=clear) as new:
        _write(new, files)


def store_scripts(data: DataDir, files: Mapping[str, str], outdated: Collection[str] = ()) -> None:
    """Store scp files and what goes with them. Any that another tool made is backed up."""
    assert data.path is not None
    changed = changed_files(data.path, files)
    replaced = (data.tables.get(name, {}) for name in changed if name.endswith(".scp"))
    keep = [name for name in outdated if name.endswith(".scp")]
    keep += [] if all(map(is_our_script, replaced)) else changed
    update_files(data.path, {name: files[name] for name in changed}, keep=keep, remove=outdated)


def is_our_script(table: Table) -> bool:
    return all(map(_OUR_ENTRY.search, table.values()))


def changed_files(folder: Path, files: Mapping[str, str]) -> list[str]:
    """Those of `files` that the folder does not already hold."""
    return [
        name
        for name, text in files.items()
        if not (folder / name).is_file() or (folder / name).read_bytes() != text.encode()
    ]


def _clear_for(
    folder: Path, files: Mapping[str, str], inputs: Inputs, *, is_derived: bool
) -> list[Path]:
    ours = ownership.intact_files(folder) if is_derived else set()
    stale = {
        path.name
        for path in candidate_files(folder)
        if path.name not in files and (has_table_name(path.name) or read_if_extra(path) is not None)
    }
    is_same = set(changed_files(folder, files)) <= {AUDIO_STATES}
    if is_same and (not stale or (ours ^ files.keys()) <= {AUDIO_STATES}):
        return []
    refuse_inputs((folder / name for name in (*files, *stale)), inputs)
    _back_up(folder, {*files, *stale} - ours)
    # With utt2spk gone first and back last, no step can read a mixture of old and new tables.
    return [folder / name for name in ("utt2spk", *stale)]


def _back_up(folder: Path, names: Iterable[str]) -> None:
    if present := sorted(name for name in names if (folder / name).exists()):
        backup = back_up(folder, [folder / name for name in present])
        logger.info("the earlier %s can be found in %s", examples(present), backup)


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
