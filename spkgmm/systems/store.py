"""Systems on disk: JSON beside plain arrays, with a format version."""

import hashlib
import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spkgmm.arrays import Arrays
from spkgmm.errors import SpkgmmError
from spkgmm.systems import codec
from spkgmm.systems.formats import FORMAT, SCHEMA, check_format, migrated
from spkgmm.systems.system import System
from spkgmm.version import VERSION

PRETRAINED = "pretrained"
SYSTEM_FILE = "system.json"
EARLIER = "earlier"  # in a retrained folder: the systems that it held before, by identity
_SHIPPED = Path(__file__).with_name(PRETRAINED)  # a system folder, with its calibration
_ARRAYS_FILE = "arrays.npz"
_INDEX_MEMBER = "index.json"
# What zipfile, json and numpy raise for a damaged file.
DAMAGE = (
    zipfile.BadZipFile,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def save_system(system: System, folder: Path) -> str:
    """Write the system, and return its identity."""
    folder.mkdir(parents=True, exist_ok=True)
    arrays: Arrays = {}
    description = codec.encode(system, arrays, SCHEMA)
    identity = _identity(description, arrays)
    write_archive(folder / _ARRAYS_FILE, identity, arrays)
    header = {"format": FORMAT, "spkgmm": VERSION, "system": description}
    (folder / SYSTEM_FILE).write_text(json.dumps(header, indent=1) + "\n", encoding="utf-8")
    return identity


def load_system(system: Path | str) -> System:
    """Read a folder that `train` wrote, or the built-in system that the word `pretrained` names."""
    return _read_system(_SHIPPED if is_built_in(system) else Path(system))


def system_files(system: Path | str) -> list[Path]:
    folder = _SHIPPED if is_built_in(system) else Path(system)
    return [folder / SYSTEM_FILE, folder / _ARRAYS_FILE]


def is_built_in(system: Path | str) -> bool:
    """A system that was trained into a folder of that name keeps it."""
    return str(system) == PRETRAINED and not Path(PRETRAINED, SYSTEM_FILE).exists()


def _read_system(folder: Path) -> System:
    path = folder / SYSTEM_FILE
    if not path.is_file():
        raise SpkgmmError(f"{folder} has no {SYSTEM_FILE}; make a system with `spkgmm train`")
    try:
        header = json.loads(path.read_text(encoding="utf-8-sig"))
        check_format(header["format"], path)
        identity, arrays = read_archive(folder / _ARRAYS_FILE)
        if identity != _identity(header["system"], arrays):
            raise ValueError(f"{SYSTEM_FILE} was edited, or is another system's")
        description = migrated(header["system"], arrays, header["format"])
    except DAMAGE as error:
        raise SpkgmmError(f"{folder} is damaged ({error}); restore it or train again") from error
    return replace(codec.decode(System, description, arrays), identity=identity)


def write_archive(path: Path, contents: object, arrays: Arrays) -> None:
    """An npz file with a JSON member. It has no dates, so equal contents give equal bytes."""
    with zipfile.ZipFile(path, "w") as archive:
        index = json.dumps({"format": FORMAT, "contents": contents})
        archive.writestr(zipfile.ZipInfo(_INDEX_MEMBER), index)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_archive(path: Path, skip: tuple[str, ...] = ()) -> tuple[Any, Arrays]:
    """Each member's checksum is verified before numpy sees its header.

    Arrays whose names start with one of `skip` are left unread.
    """
    with zipfile.ZipFile(path) as archive:
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise ValueError("it is compressed, so spkgmm did not write it")
        index = json.loads(archive.read(_INDEX_MEMBER))
        check_format(index["format"], path)
        return index["contents"], {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
            if name != _INDEX_MEMBER and not name.startswith(skip)
        }


def _identity(description: dict[str, Any], arrays: Arrays) -> str:
    """A digest of all that shapes a score, as it is stored, so that migration never changes it."""
    digest = hashlib.sha256(json.dumps(description | {"notes": []}, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()[:24]
