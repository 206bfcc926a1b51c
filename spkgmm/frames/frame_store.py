"""Finished frames on disk, which any worker can read a little at a time."""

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
from spkgmm.systems.analysis import Utterance
from spkgmm.systems.augmentation import Variant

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


class StoredSegment(NamedTuple):
    """An utterance, a segment of one or an augmented copy, with its frames for each stream."""

    utt: str
    number: int
    variant: Variant
    spans: Sequence[Span]
    speech_frames: int
    speech_seconds: float
    digest: int
    conditions: Floats


@dataclass(frozen=True)
class FrameStore:
    """Segments by key. A whole utterance's key is its id."""

    folder: Path
    segments: dict[str, StoredSegment]
    skipped: Faults = field(default_factory=dict)

    @cached_property
    def frame_counts(self) -> dict[str, int]:
        return {key: segment.speech_frames for key, segment in self.segments.items()}

    @property
    def total_frames(self) -> int:
        return sum(self.frame_counts.values())

    @property
    def dims(self) -> tuple[int, ...]:
        return tuple(span.columns for span in next(iter(self.segments.values())).spans)

    def subset(self, keys: Iterable[str]) -> "FrameStore":
        return replace(self, segments={key: self.segments[key] for key in keys}, skipped={})

    def split(self, frames: int) -> list["FrameStore"]:
        """Consecutive batches of about this many frames."""
        before = np.cumsum([0, *self.frame_counts.values()])[:-1]
        batches: dict[int, list[str]] = {}
        for key, batch in zip(self.segments, (before // frames).tolist(), strict=True):
            batches.setdefault(batch, []).append(key)
        return [self.subset(keys) for keys in batches.values()]

    def read(self, keys: Iterable[str]) -> list[Utterance]:
        keys = list(keys)
        streams = [list(self.stream(keys, index)) for index in range(len(self.dims))]
        return [
            Utterance(frames, each.speech_frames, each.speech_seconds, each.digest, each.conditions)
            for each, *frames in zip(map(self.segments.__getitem__, keys), *streams, strict=True)
        ]

    def stream(self, keys: Iterable[str], stream: int) -> Iterator[Floats]:
        """One stream's frames for each segment."""
        return self._read(self.segments[key].spans[stream] for key in keys)

    def blocks(self, stream: int) -> Iterator[Floats]:
        """All of one stream's frames, with neighbouring segments read together."""
        joined: list[Span] = []
        for span in (segment.spans[stream] for segment in self.segments.values()):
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
                        raise SpkgmmError(f"{file.name} is cut short; run again")
                    yield frames
