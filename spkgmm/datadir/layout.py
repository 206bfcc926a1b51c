"""Which files of a data directory are tables, and what their keys are."""

import re
from collections.abc import Container, Mapping, Sequence
from enum import Enum
from itertools import islice
from pathlib import Path

from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.tables import Table, read_lines, read_table, split_entry

MAX_EXTRA_BYTES = 2**20

_TABLE_NAME = re.compile(r"(utt|spk|reco)2\w+|text|segments|.+\.(scp|stamp)")
_IGNORED_NAME = re.compile(r"\..*|.*~|.*\.(bak|old|orig|ark|wav|flac|sph|mp3|ogg|opus)", re.I)
_SAMPLED_KEYS = 100


class Scope(Enum):
    """What the keys of a table name."""

    UTTERANCE = "utterance"
    SPEAKER = "speaker"
    RECORDING = "recording"


Ids = Mapping[Scope, set[str]]

# Kaldi, or a step here, needs each of these to have an entry for every id. Others may have gaps.
COMPLETE_TABLES = {
    "utt2spk": Scope.UTTERANCE,
    "segments": Scope.UTTERANCE,
    "text": Scope.UTTERANCE,
    "feats.scp": Scope.UTTERANCE,
    "vad.scp": Scope.UTTERANCE,
    "utt2lang": Scope.UTTERANCE,
    "utt2session": Scope.UTTERANCE,
    "utt2dur": Scope.UTTERANCE,
    "utt2num_frames": Scope.UTTERANCE,
    "utt2uniq": Scope.UTTERANCE,
    "spk2gender": Scope.SPEAKER,
    "cmvn.scp": Scope.SPEAKER,
    "wav.scp": Scope.RECORDING,
    "reco2dur": Scope.RECORDING,
    "reco2file_and_channel": Scope.RECORDING,
}
_PREFIXES = {"utt2": Scope.UTTERANCE, "spk2": Scope.SPEAKER, "reco2": Scope.RECORDING}


def scope_of(name: str, table: Table, ids: Ids) -> Scope:
    """A table's scope: from its name if that tells, or else from the ids that its keys match."""
    if name in COMPLETE_TABLES:
        return COMPLETE_TABLES[name]
    for prefix, scope in _PREFIXES.items():
        if name.startswith(prefix):
            return scope
    return max(Scope, key=lambda scope: len(table.keys() & ids[scope]))


def has_table_name(name: str) -> bool:
    return _TABLE_NAME.fullmatch(name) is not None


def candidate_files(folder: Path) -> list[Path]:
    """The files of a folder, but for hidden ones, backups, archives and audio."""
    paths = (path for path in folder.iterdir() if not _IGNORED_NAME.fullmatch(path.name))
    return sorted(filter(Path.is_file, paths))


def read_if_table(path: Path, known: Sequence[Container[str]]) -> Table | None:
    """The entries of a file with any name, if its keys are unique and mostly in some set of ids."""
    if "trials" in path.name:  # a short trial list can look like a table of speakers
        return None
    try:
        keys = [split_entry(line)[0] for _, line in islice(read_lines(path), _SAMPLED_KEYS)]
        matches = {key for key in keys if any(key in ids for ids in known)}
        return read_table(path) if 2 * len(matches) > len(keys) else None
    except SpkgmmError:
        return None


def read_if_extra(path: Path) -> str | None:
    """The content of a small text file, such as `frame_shift` or `notes`."""
    if path.stat().st_size > MAX_EXTRA_BYTES:
        return None
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (UnicodeDecodeError, PermissionError):
        return None
    return None if "\0" in text else text
