"""Decoding through libsndfile."""

import os
from collections.abc import Iterator
from typing import IO

import numpy as np
import soundfile

from spkgmm.arrays import Floats
from spkgmm.audio.damage import check_complete, declared_length
from spkgmm.audio.wav import truncated
from spkgmm.errors import SpkgmmError

BLOCK_VALUES = 1 << 17
INT16_SCALE = 32768
LOUDEST = 1e5  # times full scale; anything louder would overflow a power spectrum


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Stop soundfile seeking after each read, which streamed FLAC does not survive."""
        return False


class Decoder:
    """One pass over an open file in any format that libsndfile reads."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        os.lseek(file.fileno(), 0, os.SEEK_SET)
        try:
            # A copy of the descriptor, because libsndfile closes it when it fails.
            self._sound = _Sequential(os.dup(file.fileno()))
        except soundfile.LibsndfileError as error:
            raise SpkgmmError(
                f"{name}: not audio, or damaged ({error.error_string.rstrip('.')}); replace it, "
                "or convert it to WAV or FLAC"
            ) from error
        self.rate: int = self._sound.samplerate
        self.channels: int = self._sound.channels
        self._declared = declared_length(self._sound, file)

    def close(self) -> None:
        self._sound.close()

    def length(self) -> int:
        """Samples per channel: from the header where that is exact, otherwise by decoding."""
        if self._declared != self._sound.frames:
            return sum(len(block) for block in self.blocks(0))
        check_complete(self._sound, self._file, self._name)
        return self._sound.frames

    def blocks(self, channel: int) -> Iterator[Floats]:
        """One channel's samples, as float32 on the int16 scale."""
        check_complete(self._sound, self._file, self._name)
        decoded = 0
        while len(block := self._read()[:, channel]):
            if not np.abs(block).max() <= LOUDEST:
                raise SpkgmmError(
                    f"{self._name}: holds NaN, infinite or absurdly large samples; replace the file"
                )
            decoded += len(block)
            yield block * INT16_SCALE
        if self._declared and decoded < self._declared:
            raise truncated(self._name, decoded, self._declared, "samples")

    def _read(self) -> Floats:
        try:
            return self._sound.read(BLOCK_VALUES // self.channels, "float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise SpkgmmError(
                f"{self._name}: truncated or damaged ({error.error_string.rstrip('.')}); "
                "replace the file"
            ) from error
