"""Finished frames on disk, which any worker can read a little at a time."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.artifacts.faults import Faults
from spkgmm.errors import SpkgmmError

_INDEX_FILE = "index.json"
_BLOCK_FRAMES = 8192


class Span(NamedTuple):
    """A float32 matrix in one of the store's files."""

    file: str
    offset: int
    rows: int
    columns: int

    @property
    def end(self) -> int:
        return self.offset + 4 * self.rows * self.columns


class Piece(NamedTuple):
    """An utterance, a part of one or an augmented copy, with its frames for each stream."""

    utt: str
    part: int
    speed: float
    degraded: bool
    spans: Sequence[Span]

    @property
    def frame_count(self) -> int:
        return self.spans[0].rows


@dataclass(frozen=True)
class FrameStore:
    """Pieces by key. A whole utterance's key is its id."""

    folder: Path
    pieces: dict[str, Piece]
    skipped: Faults = field(default_factory=dict)

    @classmethod
    def open(cls, folder: Path) -> "FrameStore":
        rows, skipped = json.loads((folder / _INDEX_FILE).read_bytes())
        pieces = {
            key: Piece._make([*row[:-1], list(map(Span._make, row[-1]))])
            for key, row in rows.items()
        }
        return cls(folder.absolute(), pieces, skipped)

    def save(self) -> None:
        (self.folder / _INDEX_FILE).write_text(json.dumps([self.pieces, self.skipped]))

    @cached_property
    def frame_counts(self) -> dict[str, int]:
        return {key: piece.frame_count for key, piece in self.pieces.items()}

    @property
    def total_frames(self) -> int:
        return sum(self.frame_counts.values())

    @property
    def dims(self) -> tuple[int, ...]:
        return tuple(span.columns for span in next(iter(self.pieces.values())).spans)

    def subset(self, keys: Iterable[str]) -> "FrameStore":
        return replace(self, pieces={key: self.pieces[key] for key in keys}, skipped={})

    def split(self, frames: int) -> list["FrameStore"]:
        """Consecutive parts of about this many frames."""
        before = np.cumsum([0, *self.frame_counts.values()])[:-1]
        parts: dict[int, list[str]] = {}
        for key, part in zip(self.pieces, (before // frames).tolist(), strict=True):
            parts.setdefault(part, []).append(key)
        return [self.subset(keys) for keys in parts.values()]

    def read(self, keys: Iterable[str]) -> list[list[Floats]]:
        """The frames of each piece, for each stream."""
        keys = list(keys)
        streams = [list(self.stream(keys, index)) for index in range(len(self.dims))]
        return [list(each) for each in zip(*streams, strict=True)]

    def stream(self, keys: Iterable[str], stream: int) -> Iterator[Floats]:
        """One stream's frames for each piece."""
        return self._read(self.pieces[key].spans[stream] for key in keys)

    def blocks(self, stream: int) -> Iterator[Floats]:
        """All of one stream's frames, with neighbouring pieces read together."""
        joined: list[Span] = []
        for span in (piece.spans[stream] for piece in self.pieces.values()):
            if (
                joined
                and (last := joined[-1]).rows < _BLOCK_FRAMES
                and span[:2] == (last.file, last.end)
            ):
                joined[-1] = Span(last.file, last.offset, last.rows + span.rows, last.columns)
            else:
                joined.append(span)
        return self._read(joined)

    def _read(self, spans: Iterable[Span]) -> Iterator[Floats]:
        for name, group in groupby(spans, lambda span: span.file):
            with (self.folder / name).open("rb") as file:
                for span in group:
                    frames = np.empty((span.rows, span.columns), np.float32)
                    file.seek(span.offset)
                    if file.readinto(frames.data) != frames.nbytes:
                        raise SpkgmmError(f"{file.name} is cut short; delete {self.folder}")
                    yield frames
