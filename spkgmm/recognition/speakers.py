"""Enrolled speakers, in memory or in a MODELS folder. Threads and processes may share either."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import NamedTuple

from spkgmm.errors import SpkgmmError, examples
from spkgmm.recognition.results import Speaker
from spkgmm.systems.system import Model, stack_models


class Everyone(NamedTuple):
    names: list[str]
    models: Sequence[Model]
    stacked: Model


class Speakers:
    """In memory. `frame_seconds` is the length of the frames that models count."""

    def __init__(self, frame_seconds: float = 0.01) -> None:
        self._frame_seconds = frame_seconds
        self._enrolled: dict[str, tuple[Speaker, Model]] = {}
        self._everyone: Everyone | None = None
        self._lock = threading.RLock()

    def __str__(self) -> str:
        return "this Recogniser"

    def locked(self) -> AbstractContextManager[object]:
        """Keep other writers out between reading a model and replacing it."""
        return self._lock

    def is_empty(self) -> bool:
        return not self._enrolled

    def has(self, speaker: str) -> bool:
        return speaker in self._enrolled

    def read(self, speakers: Iterable[str]) -> dict[str, Model]:
        with self._lock:
            return {name: self._enrolled[name][1] for name in self._require(speakers)}

    def listing(self) -> list[Speaker]:
        with self._lock:
            self._refresh()
            return sorted((each for each, _ in self._enrolled.values()), key=lambda each: each.name)

    def everyone(self) -> Everyone | None:
        with self._lock:
            self._refresh()
            if self._everyone is None and self._enrolled:
                speakers, models = zip(*self._enrolled.values(), strict=True)
                names = [each.name for each in speakers]
                self._everyone = Everyone(names, models, stack_models(models))
            return self._everyone

    def add(self, models: Mapping[str, Model]) -> None:
        """Add or replace these speakers."""
        with self._lock:
            for name, model in models.items():
                seconds = int(model.frames) * self._frame_seconds
                self._enrolled[name] = Speaker(name, seconds, datetime.now().astimezone()), model
            self._everyone = None

    def remove(self, speaker: str) -> None:
        with self._lock:
            self._require([speaker])
            del self._enrolled[speaker]
            self._everyone = None

    def _refresh(self) -> None:
        """Catch up with other processes, which only a folder needs to."""

    def _require(self, speakers: Iterable[str]) -> list[str]:
        speakers = list(speakers)
        if missing := [name for name in speakers if not self.has(name)]:
            raise SpkgmmError(
                f"{self} has no model for {len(missing)} speaker(s): {examples(missing)}; "
                "enrol them, or correct the ids"
            )
        return speakers
