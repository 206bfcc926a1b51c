"""EXP/conf: each system's settings, the lists that a recipe's driver reads, and what has run."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from spkgmm.artifacts.outputs import write_file
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.tables import Table, format_table, read_table
from spkgmm.systems.config import SystemConfig, flat_settings


@dataclass(frozen=True)
class Conf:
    exp: Path
    inputs: Sequence[Path] = ()

    def settings(self, system: str) -> Path:
        """A file that `train --system` takes."""
        return self.exp / "conf" / f"{system}.toml"

    def write_settings(self, systems: Mapping[str, SystemConfig]) -> None:
        for name, config in systems.items():
            settings = flat_settings(config)
            self.write(self.settings(name).name, (f"{k} = {json.dumps(v)}" for k, v in settings))

    def write(self, name: str, lines: Iterable[str]) -> None:
        path, text = self.exp / "conf" / name, "".join(f"{line}\n" for line in lines).encode()
        if not path.is_file() or path.read_bytes() != text:
            with write_file(path, self.inputs) as partial:
                partial.write_bytes(text)

    def finish(self, step: str, stamps: Table) -> None:
        self.write(f".{step}.done", format_table(self._done(step) | stamps).splitlines())

    def require(self, step: str, stamps: Table) -> None:
        """Refuse to build on a step that last ran with other data or settings."""
        done = self._done(step)
        if stale := [name for name in stamps if done.get(name) != stamps[name]]:
            raise out_of_date(stale[0], step)

    def _done(self, step: str) -> Table:
        path = self.exp / "conf" / f".{step}.done"
        return read_table(path) if path.is_file() else {}


def out_of_date(what: object, step: str) -> SpkgmmError:
    return SpkgmmError(
        f"{what} is missing, or was made from other data or settings; run the step `{step}` and "
        "those after it, or `all`"
    )
