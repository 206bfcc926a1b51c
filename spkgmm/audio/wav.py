"""WAV headers, read here because decoders pass over both truncation and streaming."""

import math
import os
import re
import struct
from typing import IO, NamedTuple

import numpy as np

from spkgmm.audio.samples import (
    BLOCK_VALUES,
    INT16_SCALE,
    Decoded,
    StoredSamples,
    in_blocks,
    truncated,
)
from spkgmm.errors import SpkgmmError

SIGNATURE = re.compile(rb"RIFF....WAVE", re.DOTALL)
RIFF_BYTES, USUAL_HEADER_BYTES = 12, 256
CHUNK = struct.Struct("<4sI")
FORMAT = struct.Struct("<HHIIHH")
PCM16 = np.dtype("<i2")
PCM = 1
UNCOMPRESSED = (PCM, 3, 6, 7, 0xFFFE)  # and float, A-law, mu-law and "extensible"
MAX_CHUNKS = 1000  # before the samples; ordinary files have two or three
PLACEHOLDER_MARGIN = 1 << 24  # SoX declares 2 GB less 16 MB in AIFF
PLACEHOLDER_SECONDS = 3 * 3600  # 2 GB of 48 kHz stereo


class WavLayout(NamedTuple):
    """`offset` and `size` locate the samples, in bytes. A streamed file declares no true size."""

    rate: int
    channels: int
    offset: int
    size: int
    is_pcm16: bool = True
    is_uncompressed: bool = True
    is_streamed: bool = False

    @property
    def length(self) -> int:
        return self.size // (2 * self.channels)

    def pcm16(self, file: IO[bytes]) -> StoredSamples:
        """The samples of all channels, interleaved."""
        return StoredSamples(file, PCM16, self.offset, self.length * self.channels)

    def decode(self, file: IO[bytes]) -> Decoded:
        blocks = in_blocks(self.pcm16(file), BLOCK_VALUES // self.channels * self.channels)
        scaled = (block.reshape(-1, self.channels) / INT16_SCALE for block in blocks)
        return Decoded(self.rate, self.channels, scaled)


def read_layout(file: IO[bytes], file_size: int, is_piped: bool) -> WavLayout | None:
    """The layout of a WAV file, or None for anything else."""
    head = os.pread(file.fileno(), USUAL_HEADER_BYTES, 0)

    def read(at: int, size: int) -> bytes:
        return head[at : at + size] if at + size <= len(head) else os.pread(file.fileno(), size, at)

    if not SIGNATURE.match(head):
        return None
    position, described = RIFF_BYTES, b""
    for _ in range(MAX_CHUNKS):
        chunk = read(position, CHUNK.size + FORMAT.size)
        if len(chunk) < CHUNK.size:
            break
        kind, size = CHUNK.unpack_from(chunk)
        position += CHUNK.size
        if kind == b"fmt ":
            described = chunk[CHUNK.size :]
        elif kind == b"data" and len(described) == FORMAT.size:
            end = position + size + size % 2
            if end < file_size and SIGNATURE.match(read(end, RIFF_BYTES)):
                raise SpkgmmError("holds WAV files end to end; join them with sox or ffmpeg")
            return _layout(described, position, size, file_size - position, is_piped)
        position += size + size % 2
    raise SpkgmmError("the WAV header is truncated or damaged; replace the file")


def is_placeholder(size: float, per_second: int, is_piped: bool = False) -> bool:
    """Whether a declared size means "unknown": 2 or 4 GB, perhaps of audio since converted."""
    if any(abs(size - (1 << bits)) <= PLACEHOLDER_MARGIN for bits in (31, 32)):
        return True
    seconds = size / max(per_second, 1)
    if seconds < PLACEHOLDER_SECONDS:
        return False
    # A converter keeps the placeholder's duration, which gives away the byte rate of its input.
    multiples = [(1 << 32) / seconds / rate for rate in (8000, 11025)]
    return is_piped or any(math.isclose(each, round(each), rel_tol=1e-5) for each in multiples)


def _layout(described: bytes, offset: int, size: int, present: int, is_piped: bool) -> WavLayout:
    encoding, channels, rate, bytes_per_second, frame_bytes, bits = FORMAT.unpack(described)
    if size > present and not is_placeholder(size, bytes_per_second, is_piped):
        raise truncated(present, size, "bytes")
    is_pcm16 = encoding == PCM and bits == 16 and frame_bytes == 2 * channels > 0
    is_streamed = not 0 < size <= present
    size = present if is_streamed else size
    return WavLayout(rate, channels, offset, size, is_pcm16, encoding in UNCOMPRESSED, is_streamed)
