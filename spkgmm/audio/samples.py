"""A lazy view of uncompressed samples in an open file."""

import os
from dataclasses import dataclass, replace
from typing import IO

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError


@dataclass(frozen=True)
class StoredSamples:
    """A Signal that reads only the slices asked for. `offset` is in bytes."""

    file: IO[bytes]
    name: str
    dtype: np.dtype
    offset: int
    length: int
    channels: int = 1
    channel: int = 0

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> Floats:
        offset, length = self._locate(span)
        size = length * self.channels * self.dtype.itemsize
        stored = os.pread(self.file.fileno(), size, offset)
        if len(stored) < size:
            raise SpkgmmError(f"{self.name}: changed while it was being read; run again")
        return np.frombuffer(stored, self.dtype)[self.channel :: self.channels].astype(np.float32)

    def view(self, span: slice) -> "StoredSamples":
        offset, length = self._locate(span)
        return replace(self, offset=offset, length=length)

    def _locate(self, span: slice) -> tuple[int, int]:
        start, stop, _ = span.indices(self.length)
        return self.offset + start * self.channels * self.dtype.itemsize, max(stop - start, 0)
