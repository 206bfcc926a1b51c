"""Folders that know what they were made from, so that only out-of-date work is done again."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.artifacts.publish import publish_folder
from spkgmm.errors import SpkgmmError

_STAMP_FILE = ".stamp"


@dataclass(frozen=True)
class Output:
    folder: Path
    step: str  # the one that makes it
    stamp: str  # of its inputs and settings

    @property
    def is_fresh(self) -> bool:
        path = self.folder / _STAMP_FILE
        return path.is_file() and path.read_bytes() == self._seal(self.folder)

    @contextmanager
    def publish(self) -> Iterator[Path]:
        with publish_folder(self.folder, _STAMP_FILE) as partial:
            yield partial
            (partial / _STAMP_FILE).write_bytes(self._seal(partial))

    def require(self) -> Path:
        if not self.is_fresh:
            raise SpkgmmError(
                f"{self.folder} is missing, or was made from other data or settings; run the step "
                f"`{self.step}` and those after it, or `all`"
            )
        return self.folder

    def _seal(self, folder: Path) -> bytes:
        """The files' sizes are part of it, so that one that is lost or cut short is made again."""
        files = sorted((path.name, path.stat().st_size) for path in folder.glob("[!.]*"))
        return fingerprint(self.stamp, files).encode()
