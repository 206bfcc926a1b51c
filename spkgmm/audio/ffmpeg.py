"""Decoding through FFmpeg's libraries: everything but plain WAV and FLAC."""

import os
from collections.abc import Iterator
from itertools import chain, groupby, pairwise
from typing import IO

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer

from spkgmm.arrays import Floats
from spkgmm.audio.samples import Decoded
from spkgmm.audio.wav import is_placeholder
from spkgmm.errors import SpkgmmError

# Playlists are left out: they would have FFmpeg open other files and network addresses.
WITH_LENGTH = "aiff,ape,asf,au,avi,caf,flac,flv,matroska,mov,mp3,nistsphere,ogg,w64,wav,wv"
WITHOUT_LENGTH = "aac,ac3,amr,ircam,mpeg,mpegts,shn,voc"
BLOCK_SAMPLES = 1 << 16
OPUS_RATES = (8000, 12000, 16000, 24000)
TAG_MARKS = (b"ID3", b"TAG")
CODEC_DELAY_SECONDS, ROUNDING_SECONDS = 0.15, 0.002
OGG_HEADER_BYTES, OGG_FIRST_PAGE = 27, 2


class UnknownFormatError(SpkgmmError):
    pass


def decode(file: IO[bytes], *, is_streamed: bool = False) -> Decoded:
    """The first audio stream of a file. `is_streamed` says that its header's length is untrue."""
    containers = (_open(file, start, end) for start, end in pairwise(_ogg_joins(file)))
    first = next(containers)
    opus_rate = _opus_rate(first.streams.audio[0])
    frames = (frame for each in chain([first], containers) for frame in _frames(each, is_streamed))
    if (frame := next(frames, None)) is None:
        raise SpkgmmError("empty, with a header but no samples; replace it with audio")
    rate, layout = opus_rate or frame.rate, frame.layout
    return Decoded(rate, layout.nb_channels, _blocks(chain([frame], frames), rate, layout))


def _ogg_joins(file: IO[bytes]) -> list[int]:
    """Where joined Ogg files start and end. FFmpeg cannot follow a change of rate between them."""
    size = os.fstat(file.fileno()).st_size
    joins, position, was_opening = [0], 0, True
    while (page := os.pread(file.fileno(), OGG_HEADER_BYTES + 255, position)).startswith(b"OggS"):
        page = page.ljust(OGG_HEADER_BYTES, b"\0")
        is_opening, segments = bool(page[5] & OGG_FIRST_PAGE), page[OGG_HEADER_BYTES - 1]
        if is_opening and not was_opening:
            joins.append(position)
        was_opening = is_opening
        position += OGG_HEADER_BYTES + segments + sum(page[OGG_HEADER_BYTES:][:segments])
    if position > size:  # FFmpeg would drop the half page without a word
        raise SpkgmmError("truncated in mid-stream; replace the file")
    return [*joins, size]


def _open(file: IO[bytes], start: int, end: int) -> InputContainer:
    options = {
        "fd": str(file.fileno()),
        "start": str(start),
        "end": str(end),
        "format_whitelist": f"{WITH_LENGTH},{WITHOUT_LENGTH}",
        "protocol_whitelist": "subfile,fd",
    }
    try:
        container = av.open("subfile:fd:", container_options=options)
        stream = container.streams.audio[0]
    except (av.FFmpegError, IndexError) as error:
        raise UnknownFormatError(
            "not audio, or truncated or damaged; replace it, or if it is headerless PCM, give "
            "--pcm-rate"
        ) from error
    if stream.codec_context is None:
        raise SpkgmmError("FFmpeg cannot decode it; convert it to WAV (SPHERE with sph2pipe)")
    if stream.codec_context.name == "flac":
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
    return container


def _opus_rate(stream: AudioStream) -> int | None:
    """Opus always decodes at 48 kHz, but its header keeps the rate of the recording."""
    header = stream.codec_context.extradata or b""
    rate = int.from_bytes(header[12:16], "little")
    return rate if header.startswith(b"OpusHead") and rate in OPUS_RATES else None


def _blocks(frames: Iterator[av.AudioFrame], rate: int, layout: av.AudioLayout) -> Iterator[Floats]:
    """Joined files may change their rate or channels, so each run has its own converter."""
    for _, run in groupby(frames, lambda frame: (frame.rate, frame.layout.nb_channels)):
        converter = av.AudioResampler("flt", layout, rate, frame_size=BLOCK_SAMPLES)
        for frame in chain(run, [None]):
            for block in converter.resample(frame):
                yield np.asarray(block.to_ndarray(), np.float32).reshape(-1, layout.nb_channels)


def _frames(container: InputContainer, is_streamed: bool) -> Iterator[av.AudioFrame]:
    stream, kind = container.streams.audio[0], container.format.name
    declared = 0 if is_streamed else _declared_seconds(container)
    decoded = reached = longest = 0.0
    stored_bytes, in_tag = 0, False
    with container:
        try:
            for packet in container.demux(stream):
                if packet.is_corrupt and declared:
                    raise SpkgmmError(f"truncated after {decoded:.2f} s; replace the file")
                stored_bytes += packet.size
                try:
                    frames, in_tag = stream.decode(packet), False
                except av.InvalidDataError:
                    # Where MP3 files were joined, the second one's tags lie among the frames.
                    frames, in_tag = [], in_tag or any(mark in bytes(packet) for mark in TAG_MARKS)
                    if not (in_tag and kind == "mp3"):
                        raise
                for frame in frames:
                    seconds = frame.samples / frame.rate
                    decoded, reached = decoded + seconds, (frame.time or 0) + seconds
                    longest, frame.pts = max(longest, seconds), None
                    yield frame
        except av.FFmpegError as error:
            raise SpkgmmError(
                f"truncated or damaged after {decoded:.2f} s ({error.strerror}); replace the file"
            ) from error
        codec = stream.codec_context
        if kind == "mp3" and codec.bit_rate:
            # Without a header, the declared length is only a guess from the size and the bit rate.
            reached = 8 * stored_bytes / codec.bit_rate
        elif kind in ("ogg", "flac"):
            reached = decoded  # here a gap in time is a lost page, not a pause that was left out
        is_exact = codec.name.startswith(("pcm", "flac"))
    slack = ROUNDING_SECONDS if is_exact else max(CODEC_DELAY_SECONDS, longest)
    if max(decoded, reached) < declared - slack:
        raise SpkgmmError(
            f"truncated, with {decoded:.2f} of the {declared:.2f} s that its header declares; "
            "replace the file"
        )


def _declared_seconds(container: InputContainer) -> float:
    """The length that the header promises, or 0."""
    stream, seconds = container.streams.audio[0], 0.0
    if container.format.name in WITHOUT_LENGTH.split(","):
        return 0
    if stream.duration and stream.time_base:
        seconds = float(stream.duration * stream.time_base)
    elif container.duration and len(container.streams) == 1:
        seconds = container.duration / av.time_base
    byte_rate = (stream.codec_context.bit_rate or 0) // 8
    return 0 if is_placeholder(seconds * byte_rate, byte_rate) else seconds
