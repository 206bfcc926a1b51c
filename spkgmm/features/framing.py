"""Where frames lie in a signal, and a walk over them in blocks, so that memory stays flat."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spkgmm.arrays import Floats

BLOCK_FRAMES = 256  # a block's spectra stay in the processor's second-level cache


class Signal(Protocol):
    """Mono samples on the int16 scale: an array, or a lazy view of a long recording."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> Floats: ...


@dataclass(frozen=True)
class FrameGrid:
    """Kaldi's frame positions. `rate` is in Hz; `length` and `shift` are in samples."""

    rate: int
    length: int
    shift: int
    snip_edges: bool = True

    def count(self, samples: int) -> int:
        """The number of frames in a signal of so many samples."""
        if self.snip_edges:
            return max(0, 1 + (samples - self.length) // self.shift)
        return (samples + self.shift // 2) // self.shift

    def centre(self, frame: int) -> int:
        """The sample in the middle of a frame."""
        return frame * self.shift + (self.length if self.snip_edges else self.shift) // 2

    def span(self, signal: Signal, frames: slice, length: int) -> Floats:
        """The samples under windows of `length` centred on `frames`, mirrored past the ends."""
        start = self.centre(frames.start) - length // 2
        stop = start + (frames.stop - frames.start - 1) * self.shift + length
        total = len(signal)
        if start >= 0 and stop <= total:
            return np.ascontiguousarray(signal[start:stop], np.float32)
        before = _mirrored(signal, start, min(stop, 0))
        after = _mirrored(signal, max(start, total), stop)
        inside = signal[max(start, 0) : max(stop, 0)]
        return np.concatenate([before, inside, after], dtype=np.float32)


def blocks(count: int) -> Iterator[slice]:
    """Split `count` frames into consecutive blocks."""
    for first in range(0, count, BLOCK_FRAMES):
        yield slice(first, min(first + BLOCK_FRAMES, count))


def _mirrored(signal: Signal, start: int, stop: int) -> Floats:
    """Samples from outside the signal, which repeats backwards and forwards for ever."""
    total = len(signal)
    pieces: list[Floats] = []
    while start < stop:
        repeat, at = divmod(start, total)
        size = min(stop - start, total - at)
        backwards = repeat % 2
        pieces.append(
            signal[total - at - size : total - at][::-1] if backwards else signal[at : at + size]
        )
        start += size
    return np.concatenate(pieces) if pieces else np.empty(0, np.float32)
