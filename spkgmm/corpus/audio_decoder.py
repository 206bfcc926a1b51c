"""Decoding through libsndfile, with the checks for damage that it leaves out."""

import os
import re
from collections.abc import Iterator
from typing import IO

import numpy as np
import soundfile

from spkgmm.arrays import Floats
from spkgmm.corpus.audio_wav import is_placeholder, truncated
from spkgmm.errors import SpkgmmError

BLOCK_VALUES = 1 << 17
INT16_SCALE = 32768
LOUDEST = 1e5  # times full scale; anything louder would overflow a power spectrum
UNKNOWN_LENGTH = (1 << 63) - 1
SPHERE_HEADER_BYTES = 1024

# libsndfile shortens these formats to what is there, and mentions it only in its log.
SHORTFALL = re.compile(
    r"^ *(?:data|SSND|Data Size|riff|Riff size|BODY) *: (\d+) \(should be (\d+)", re.M
)
UNFINISHED_OGG = re.compile(r"lacks an end-of-stream|Junk after the last page")


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Stop soundfile seeking after each read, which streamed FLAC does not survive."""
        return False


class Decoder:
    """One pass over an open file in any format that libsndfile reads."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._name = name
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
        self._declared: int = self._sound.frames
        if self._sound.format == "NIST":
            count = re.search(
                rb"sample_count -i (\d+)", os.pread(file.fileno(), SPHERE_HEADER_BYTES, 0)
            )
            self._declared = int(count[1]) if count else self._declared

    def close(self) -> None:
        self._sound.close()

    def length(self) -> int:
        """Samples per channel: from the header where that is exact, otherwise by decoding."""
        if self._declared != self._sound.frames or not self._length_is_exact():
            return sum(len(block) for block in self.blocks(0))
        self._check_header()
        return self._declared

    def blocks(self, channel: int) -> Iterator[Floats]:
        """One channel's samples, as float32 on the int16 scale."""
        self._check_header()
        decoded = 0
        while len(block := self._read()[:, channel]):
            if not np.abs(block).max() <= LOUDEST:
                raise SpkgmmError(
                    f"{self._name}: holds NaN, infinite or absurdly large samples; replace the file"
                )
            decoded += len(block)
            yield block * INT16_SCALE
        if decoded < self._declared and self._length_is_exact():
            raise truncated(self._name, decoded, self._declared, "samples")

    def _read(self) -> Floats:
        try:
            return self._sound.read(BLOCK_VALUES // self.channels, "float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise SpkgmmError(
                f"{self._name}: truncated or damaged ({error.error_string.rstrip('.')}); "
                "replace the file"
            ) from error

    def _length_is_exact(self) -> bool:
        return self._declared != UNKNOWN_LENGTH

    def _check_header(self) -> None:
        log = self._sound.extra_info
        for declared, present in (map(int, sizes) for sizes in SHORTFALL.findall(log)):
            if declared > present and not is_placeholder(declared):
                raise truncated(self._name, present, declared, "bytes")
        if UNFINISHED_OGG.search(log):
            raise SpkgmmError(f"{self._name}: truncated in mid-stream; replace the file")
