"""A MODELS folder: one file for each speaker, so that enrolling one never touches another."""

import hashlib
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from spkgmm.arrays import Arrays
from spkgmm.artifacts import faults
from spkgmm.artifacts.fingerprint import file_state
from spkgmm.artifacts.outputs import add_to_folder, locked, scratch
from spkgmm.artifacts.ownership import STAMP
from spkgmm.errors import SpkgmmError
from spkgmm.recognition.results import Speaker
from spkgmm.recognition.speakers import Speakers
from spkgmm.systems import codec, store
from spkgmm.systems.system import Model

_MARKER = "system.id"
_CLOCK_SECONDS = 2  # file systems may give the same time to changes that are closer than this


@dataclass(frozen=True)
class SpeakerFile:
    system: str
    speaker: str
    model: Model
    frame_seconds: float = 0.01  # format 1 did not say


class ModelFolder(Speakers):
    """`system` is the identity of the system that the models must belong to, or None for any."""

    def __init__(self, path: Path, system: str | None = None, frame_seconds: float = 0.01) -> None:
        super().__init__(frame_seconds)
        self.path, self._system = path, system
        self._loaded: dict[object, tuple[Speaker, Model]] = {}  # by file and its state
        self._seen: tuple[object, float] = None, 0  # the folder's state, and until when to trust it

    def __str__(self) -> str:
        return str(self.path)

    def locked(self) -> AbstractContextManager[object]:
        return locked(self.path)

    def has(self, speaker: str) -> bool:
        return (self.path / _file_name(speaker)).is_file()

    def read(self, speakers: Iterable[str]) -> dict[str, Model]:
        self._check_system()
        return {name: self._load(_file_name(name))[1] for name in self._require(speakers)}

    def is_empty(self) -> bool:
        """Whether nothing was ever enrolled here. If anything was, it must be this system's."""
        is_filled = self.path.is_file() or any(self.path.glob("[!.]*"))
        if is_filled and not (self.path / _MARKER).exists():
            with self.locked():  # another run may be moving the first models in
                self._check_system()
        elif is_filled:
            self._check_system()
        return not is_filled

    def add(
        self,
        models: Mapping[str, Model],
        *,
        skipped: Mapping[str, str] | None = None,
        alone: bool = False,
        stamp: str = "",
    ) -> None:
        """Add or replace these speakers. If they are to be `alone`, all other models go."""
        with add_to_folder(self.path, (), marker=_MARKER, stamp=stamp, private=True) as new:
            if not alone and (self.path / _MARKER).exists():
                self._check_system()
            (new / _MARKER).write_text(f"{self._system}\n")
            for name, model in models.items():
                arrays: Arrays = {}
                stored = SpeakerFile(str(self._system), name, model, self._frame_seconds)
                store.write_archive(new / _file_name(name), codec.encode(stored, arrays), arrays)
            if skipped is not None:
                faults.record(skipped, new / "skipped", self.path / "skipped")
                (self.path / "skipped").unlink(missing_ok=True)
            (self.path / STAMP).unlink(missing_ok=True)
            for old in self.path.glob("*.????????????????.npz") if alone else ():
                old.unlink()

    def remove(self, speaker: str) -> None:
        self._check_system()
        with self.locked(), scratch(self.path):  # which sweeps away what killed runs left
            self._require([speaker])
            (self.path / STAMP).unlink(missing_ok=True)
            (self.path / _file_name(speaker)).unlink()

    def _refresh(self) -> None:
        state, now = file_state(self.path), time.time()
        if state == self._seen[0] and now < self._seen[1]:
            return
        self._check_system()
        loaded: dict[object, tuple[Speaker, Model]] = {}
        for file in sorted(path.name for path in self.path.glob("[!.]*.npz")):
            key = file, file_state(f"{self.path}/{file}")
            with suppress(FileNotFoundError):  # removed this instant
                loaded[key] = self._loaded.get(key) or self._load(file)
        if loaded.keys() != self._loaded.keys():
            self._loaded, self._everyone = loaded, None
            self._enrolled = {speaker.name: (speaker, model) for speaker, model in loaded.values()}
        is_settled = now - self.path.stat().st_mtime > _CLOCK_SECONDS
        self._seen = state, time.time() + is_settled * _CLOCK_SECONDS

    def _load(self, file: str) -> tuple[Speaker, Model]:
        path = self.path / file
        try:
            stored = codec.decode(SpeakerFile, *store.read_archive(path))
        except (FileNotFoundError, PermissionError):
            raise
        except store.DAMAGE as error:
            raise SpkgmmError(f"{path} is damaged ({error}); restore it or enrol again") from error
        if self._system not in (None, stored.system):
            raise SpkgmmError(f"{path} belongs to another system; enrol {stored.speaker} again")
        if file != _file_name(stored.speaker):
            raise SpkgmmError(f"{path} is {stored.speaker}'s model, renamed; restore or delete it")
        date = datetime.fromtimestamp(path.stat().st_mtime).astimezone()
        seconds = int(stored.model.frames) * stored.frame_seconds
        return Speaker(stored.speaker, seconds, date), stored.model

    def _check_system(self) -> None:
        if not (self.path / _MARKER).is_file():
            raise SpkgmmError(
                f"{self.path} is not a folder of models; `spkgmm speakers add` or `spkgmm enroll` "
                "makes one, in a new or empty folder"
            )
        owner = (self.path / _MARKER).read_text(errors="replace").strip()
        if self._system not in (None, owner):
            raise SpkgmmError(
                f"the models in {self.path} belong to another system; use that one (if SYSTEM was "
                f"retrained, it is SYSTEM/earlier/{owner}), or enrol into a new folder"
            )


def _file_name(speaker: str) -> str:
    """Readable, yet safe for any id and distinct on a file system that ignores case."""
    digest = hashlib.sha256(speaker.encode(errors="surrogateescape")).hexdigest()[:16]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', speaker)[:60]}.{digest}.npz"
