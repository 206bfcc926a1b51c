"""One system on one fold of a protocol: the steps to call, and where their outputs are."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from spkgmm.errors import SpkgmmError
from spkgmm.experiments.conf import Conf
from spkgmm.experiments.lists import MAIN_PROTOCOL, Lists
from spkgmm.kaldi.tables import Table, read_table
from spkgmm.steps.enrolment import enroll
from spkgmm.steps.scoring import score
from spkgmm.steps.training import train
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.store import PRETRAINED

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """Each step skips what its system cannot use, and the analysis counts those losses."""

    exp: Path
    name: str
    config: SystemConfig
    lists: Lists
    background: Path
    develops: bool = False  # whether to score the development trials too
    is_built_in: bool = False

    @property
    def system(self) -> Path:
        trained = self.exp / self.name / self.lists.fold / "system"
        return Path(PRETRAINED) if self.is_built_in else trained

    @property
    def folder(self) -> Path:
        return self.exp / self.name / self.lists.place

    @property
    def is_listed(self) -> bool:
        """Whether it is a plain job of the main comparison, which a recipe's driver runs."""
        is_plain = self.background == self.lists.background and not self.develops
        return is_plain and self.lists.protocol == MAIN_PROTOCOL

    def train(self) -> None:
        settings = Conf(self.exp).settings(self.name)
        with self._logged("train", "--system", settings, self.background, self.system):
            train(self.background, self.system, self.config, skip_bad=True)

    def enroll(self) -> None:
        paths = self.system, self.lists / "enroll", self.folder / "models"
        with self._logged("enroll", "--replace", *paths):
            enroll(*paths, replace=True, skip_bad=True)

    def score(self) -> None:
        for prefix in ["", "dev_"] if self.develops else [""]:
            trials, scores = self.lists / f"{prefix}trials", self.folder / f"{prefix}scores"
            paths = self.system, self.folder / "models", self.lists / "test", trials, scores
            with self._logged("score", *paths):
                score(*paths, skip_bad=True)

    def skipped(self, name: str) -> Table:
        """Why each item is in the list of skipped ones that a step left."""
        return read_table(self.folder / name) if (self.folder / name).is_file() else {}

    @contextmanager
    def _logged(self, step: str, *arguments: object) -> Iterator[None]:
        """Keep the command that does the same, and its messages, in the step's log."""
        logger.info("%s: %s, %s", step, self.name, self.lists.place)
        path, package = self.folder / "log" / f"{step}.log", logging.getLogger("spkgmm")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", buffering=1) as log:
            print(f"# in {Path.cwd()}", file=log)
            print(shlex.join(["spkgmm", step, "--skip-bad", *map(str, arguments)]), file=log)
            before = package.handlers, package.propagate
            package.handlers, package.propagate = [logging.StreamHandler(log)], False
            try:
                yield
            except SpkgmmError as error:
                raise SpkgmmError(f"{error}\nThe command is in {path}.") from error
            finally:
                package.handlers, package.propagate = before
