"""A MODELS folder: one file for each speaker, so that enrolling one never touches another."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from spkgmm.artifacts.publish import publish_into
from spkgmm.errors import SpkgmmError, examples
from spkgmm.systems import store
from spkgmm.systems.system import Model

_MARKER = "system.id"


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    system: str  # the identity of the system that the models must belong to

    def read(self, speakers: Iterable[str]) -> dict[str, Model]:
        self._check_system()
        paths = {speaker: self.path / _file_name(speaker) for speaker in speakers}
        if missing := [speaker for speaker, path in paths.items() if not path.is_file()]:
            raise SpkgmmError(
                f"{self.path} has no model for {len(missing)} speaker(s): {examples(missing)}; "
                "enrol them, or correct the ids"
            )
        return dict(map(self._load, paths.values()))

    def read_all(self) -> dict[str, Model]:
        self._check_system()
        if not (models := dict(map(self._load, sorted(self.path.glob("*.npz"))))):
            raise SpkgmmError(f"{self.path} holds no models; run `spkgmm enroll`")
        return models

    def has(self, speaker: str) -> bool:
        return (self.path / _file_name(speaker)).is_file()

    def check_can_add(self) -> None:
        if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            self._check_system()

    def add(self, models: Mapping[str, Model]) -> None:
        """Add or replace these speakers."""
        self.check_can_add()
        with publish_into(self.path, _MARKER) as partial:
            (partial / _MARKER).write_text(f"{self.system}\n")
            for speaker, model in models.items():
                record = store.SpeakerFile(self.system, speaker, model)
                store.save_speaker(partial / _file_name(speaker), record)

    def _load(self, path: Path) -> tuple[str, Model]:
        record = store.load_speaker(path)
        if record.system != self.system:
            raise SpkgmmError(f"{path} belongs to another system; enrol {record.speaker} again")
        if path.name != _file_name(record.speaker):
            raise SpkgmmError(f"{path} is {record.speaker}'s model, renamed; restore or delete it")
        return record.speaker, record.model

    def _check_system(self) -> None:
        if not (self.path / _MARKER).is_file():
            raise SpkgmmError(
                f"{self.path} is not a folder of models; `spkgmm enroll` makes one, "
                "in a new or empty folder"
            )
        if (self.path / _MARKER).read_bytes().strip() != self.system.encode():
            raise SpkgmmError(
                f"the models in {self.path} belong to another system; use that system, or enrol "
                "with this one into a new folder"
            )


def _file_name(speaker: str) -> str:
    """Readable, yet safe for any id and distinct on a file system that ignores case."""
    digest = hashlib.sha256(speaker.encode(errors="surrogateescape")).hexdigest()[:16]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', speaker)[:60]}.{digest}.npz"
