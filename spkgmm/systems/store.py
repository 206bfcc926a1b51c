"""Systems and speaker models on disk: JSON beside plain arrays, with a format version."""

import hashlib
import io
import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spkgmm.arrays import Arrays
from spkgmm.errors import SpkgmmError
from spkgmm.systems import records
from spkgmm.systems.system import Model, System
from spkgmm.version import VERSION

FORMAT = 1
SYSTEM_FILE = "system.json"
_ARRAYS_FILE = "arrays.npz"
_INDEX_MEMBER = "index.json"
# What zipfile, json and numpy raise for a damaged file.
_DAMAGE = (
    zipfile.BadZipFile,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class SpeakerFile:
    """One speaker's model, with the identity of the system that made it."""

    system: str
    speaker: str
    model: Model


def save_system(system: System, folder: Path) -> str:
    """Write the system, and return its identity."""
    folder.mkdir(parents=True, exist_ok=True)
    arrays: Arrays = {}
    description = records.encode(system, arrays)
    identity = _identity(description, arrays)
    _write_archive(folder / _ARRAYS_FILE, identity, arrays)
    header = {"format": FORMAT, "spkgmm": VERSION, "system": description}
    (folder / SYSTEM_FILE).write_text(json.dumps(header, indent=1) + "\n", encoding="utf-8")
    return identity


def load_system(folder: Path) -> System:
    return load_system_and_identity(folder)[0]


def load_system_and_identity(folder: Path) -> tuple[System, str]:
    """The identity is a digest of all that shapes a score. Models record it."""
    path = folder / SYSTEM_FILE
    if not path.is_file():
        raise SpkgmmError(f"{folder} has no {SYSTEM_FILE}; make a system with `spkgmm train`")
    try:
        header = json.loads(path.read_text(encoding="utf-8-sig"))
        _check_format(header["format"], path)
        identity, arrays = _read_archive(folder / _ARRAYS_FILE)
        if identity != _identity(header["system"], arrays):
            raise ValueError(f"{SYSTEM_FILE} was edited, or is another system's")
    except _DAMAGE as error:
        raise SpkgmmError(f"{folder} is damaged ({error}); restore it or train again") from error
    return records.decode(System, header["system"], arrays), identity


def save_speaker(path: Path, speaker: SpeakerFile) -> None:
    _save(path, speaker)


def load_speaker(path: Path) -> SpeakerFile:
    return _load(path, SpeakerFile)


def save_models(path: Path, models: dict[str, Model]) -> None:
    """Many models in one file. Ids stay out of the arrays' names."""
    _save(path, tuple(SpeakerFile("", name, model) for name, model in models.items()))


def load_models(path: Path) -> dict[str, Model]:
    return {each.speaker: each.model for each in _load(path, tuple[SpeakerFile, ...])}


def _save(path: Path, value: object) -> None:
    arrays: Arrays = {}
    _write_archive(path, records.encode(value, arrays), arrays)


def _load(path: Path, hint: Any) -> Any:
    try:
        return records.decode(hint, *_read_archive(path))
    except _DAMAGE as error:
        raise SpkgmmError(f"{path} is damaged ({error}); restore it or enrol again") from error


def _write_archive(path: Path, contents: object, arrays: Arrays) -> None:
    """An npz file with a JSON member. It has no dates, so equal contents give equal bytes."""
    with zipfile.ZipFile(path, "w") as archive:
        index = json.dumps({"format": FORMAT, "contents": contents})
        archive.writestr(zipfile.ZipInfo(_INDEX_MEMBER), index)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _read_archive(path: Path) -> tuple[Any, Arrays]:
    """Each member's checksum is verified before numpy sees its header."""
    with zipfile.ZipFile(path) as archive:
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise ValueError("it is compressed, so spkgmm did not write it")
        index = json.loads(archive.read(_INDEX_MEMBER))
        _check_format(index["format"], path)
        return index["contents"], {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
            if name != _INDEX_MEMBER
        }


def _check_format(found: object, path: Path) -> None:
    if found != FORMAT:
        raise SpkgmmError(f"{path} has format {found}, and this spkgmm reads {FORMAT}; upgrade it")


def _identity(description: dict[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(description | {"notes": []}, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()[:24]
