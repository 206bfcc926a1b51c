"""WAV headers, read here because libsndfile passes over both truncation and streaming."""

import os
import struct
from typing import IO, NamedTuple

from spkgmm.errors import SpkgmmError

RIFF_BYTES = 12
CHUNK = struct.Struct("<4sI")
FORMAT = struct.Struct("<HHIIHH")
PCM = 1
MAX_CHUNKS = 1000  # before the samples; ordinary files have two or three
PLACEHOLDER_MARGIN = 1 << 24  # SoX declares 2 GB less 16 MB in AIFF


class WavLayout(NamedTuple):
    """`offset` and `size` locate the samples, in bytes."""

    rate: int
    channels: int
    offset: int
    size: int
    is_pcm16: bool
    declares_nothing: bool


def is_placeholder(size: int) -> bool:
    """Whether a declared size is one that writers use for "unknown": about 2 or 4 GB."""
    return any(abs(size - (1 << bits)) <= PLACEHOLDER_MARGIN for bits in (31, 32))


def read_layout(file: IO[bytes], file_size: int, name: str) -> WavLayout | None:
    """The layout of a WAV file, or None for anything else."""
    head = os.pread(file.fileno(), RIFF_BYTES, 0)
    if head[:4] != b"RIFF" or head[8:] != b"WAVE":
        return None
    position, described = RIFF_BYTES, b""
    for _ in range(MAX_CHUNKS):
        chunk = os.pread(file.fileno(), CHUNK.size + FORMAT.size, position)
        if len(chunk) < CHUNK.size:
            break
        kind, size = CHUNK.unpack_from(chunk)
        position += CHUNK.size
        if kind == b"fmt ":
            described = chunk[CHUNK.size :]
        elif kind == b"data" and len(described) == FORMAT.size:
            return _layout(described, position, size, file_size - position, name)
        position += size + size % 2
    raise SpkgmmError(f"{name}: the WAV header is truncated or damaged; replace the file")


def _layout(described: bytes, offset: int, declared: int, present: int, name: str) -> WavLayout:
    encoding, channels, rate, _, frame_bytes, bits = FORMAT.unpack(described)
    if declared > present and not is_placeholder(declared):
        raise truncated(name, present, declared, "bytes")
    is_pcm16 = encoding == PCM and bits == 16 and frame_bytes == 2 * channels > 0
    size = min(declared, present) or present
    return WavLayout(rate, channels, offset, size, is_pcm16, declared == 0)


def truncated(name: str, present: int, declared: int, unit: str) -> SpkgmmError:
    return SpkgmmError(
        f"{name}: truncated, with {present} of the {declared} {unit} that its header declares; "
        "replace the file"
    )
