"""The forms that samples take: a stream of blocks, a caller's array, and a view of a file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError
from spkgmm.features.framing import Signal

BLOCK_VALUES = 1 << 17
INT16_SCALE = 32768
LOUDEST_ARRAY = 64  # times full scale; louder floats are on an integer scale


class Decoded(NamedTuple):
    """`blocks` are (samples, channels) float32, with full scale at 1. `length` is 0 if unknown."""

    rate: int
    channels: int
    blocks: Iterator[Floats]
    length: int = 0


def in_blocks(signal: Signal, size: int = BLOCK_VALUES) -> Iterator[Floats]:
    return (signal[first : first + size] for first in range(0, len(signal), size))


def truncated(present: int, declared: int, unit: str) -> SpkgmmError:
    return SpkgmmError(
        f"truncated, with {present} of the {declared} {unit} that its header declares; "
        "replace the file"
    )


def decode_array(samples: NDArray[Any], rate: int | None) -> Decoded:
    """Integers span their type and floats span -1 to 1. Channels lie along the shorter axis."""
    if rate is None:
        raise SpkgmmError("has no sample rate; give it with the samples")
    if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2) or not samples.size:
        raise SpkgmmError(
            f"is {samples.dtype} of shape {samples.shape}; give integers or floats of shape "
            "(samples,) or (samples, channels)"
        )
    samples = np.atleast_2d(samples)
    samples = samples.T if len(samples) < samples.shape[1] else samples
    zero, full_scale = _zero_and_full_scale(samples)
    blocks = ((block.astype(np.float32) - zero) / full_scale for block in in_blocks(samples))
    return Decoded(rate, samples.shape[1], blocks)


def _zero_and_full_scale(samples: NDArray[Any]) -> tuple[int, int]:
    peak = max(-float(samples.min()), float(samples.max()))
    if samples.dtype.kind == "f":
        if LOUDEST_ARRAY < peak < np.inf:
            raise SpkgmmError(f"peaks at {peak:g}; scale floats to lie from -1 to 1, or give int16")
        return 0, 1
    half_range = 1 << (8 * samples.itemsize - 1)
    if samples.dtype.kind == "u":
        return half_range, half_range
    if samples.itemsize > 2 and peak <= INT16_SCALE:  # 16-bit samples in a wider type
        return 0, INT16_SCALE
    return 0, min(half_range, 1 << 31)


@dataclass(slots=True)
class StoredSamples:
    """A Signal that reads only the slices asked for. `offset` is in bytes."""

    file: IO[bytes]
    dtype: np.dtype
    offset: int
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> Floats:
        view = self.view(span)
        size = view.length * self.dtype.itemsize
        stored = os.pread(self.file.fileno(), size, view.offset)
        if len(stored) < size:
            raise SpkgmmError(f"{self.file.name}: changed while it was being read; run again")
        return np.frombuffer(stored, self.dtype).astype(np.float32)

    def view(self, span: slice) -> "StoredSamples":
        start, stop, _ = span.indices(self.length)
        offset = self.offset + start * self.dtype.itemsize
        return StoredSamples(self.file, self.dtype, offset, max(stop - start, 0))
