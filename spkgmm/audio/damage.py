"""Signs of truncation in the containers that libsndfile would read short without an error."""

import os
import re
from typing import IO

import soundfile

from spkgmm.audio.wav import is_placeholder, truncated
from spkgmm.errors import SpkgmmError

UNKNOWN_LENGTH = (1 << 63) - 1
HEADER_BYTES = 1 << 14
SPHERE_COUNT = re.compile(rb"sample_count -i (\d{1,18})")
MP3_COUNT = re.compile(rb"(Xing|Info)\0\0\0")

# libsndfile shortens these formats to what is there, and mentions it only in its log.
SHORTFALL = re.compile(
    r"^ *(?:data|SSND|Data Size|riff|Riff size|BODY) *: (\d+) \(should be (\d+)", re.M
)
OGG_TAIL_BYTES = 1 << 17  # more than the largest page
OGG_HEADER_BYTES = 27
OGG_END_OF_STREAM = 4


def check_complete(sound: soundfile.SoundFile, file: IO[bytes], name: str) -> None:
    for declared, present in (map(int, sizes) for sizes in SHORTFALL.findall(sound.extra_info)):
        if declared > present and not is_placeholder(declared):
            raise truncated(name, present, declared, "bytes")
    if sound.format == "OGG" and not _has_final_page(file):
        raise SpkgmmError(f"{name}: truncated in mid-stream; replace the file")


def declared_length(sound: soundfile.SoundFile, file: IO[bytes]) -> int | None:
    """The number of samples that the header promises, if it does."""
    if sound.format == "NIST":
        count = SPHERE_COUNT.search(os.pread(file.fileno(), HEADER_BYTES, 0))
        return int(count[1]) if count else None
    if sound.format == "MP3" and not MP3_COUNT.search(os.pread(file.fileno(), HEADER_BYTES, 0)):
        return None  # libsndfile's figure is then a guess from the size of the file
    return None if sound.frames == UNKNOWN_LENGTH else sound.frames


def _has_final_page(ogg: IO[bytes]) -> bool:
    start = max(os.fstat(ogg.fileno()).st_size - OGG_TAIL_BYTES, 0)
    tail = os.pread(ogg.fileno(), OGG_TAIL_BYTES, start)
    page = tail[tail.rfind(b"OggS") :]
    if len(page) < OGG_HEADER_BYTES:
        return False
    flags, segments, rest = page[5], page[OGG_HEADER_BYTES - 1], page[OGG_HEADER_BYTES:]
    return bool(flags & OGG_END_OF_STREAM) and len(rest) >= segments + sum(rest[:segments])
