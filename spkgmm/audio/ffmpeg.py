"""Decoding through FFmpeg's libraries: everything but plain WAV and FLAC."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, groupby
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
FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,flv,ircam,matroska,mov,mp3,mpeg,mpegts,nistsphere,"
    "ogg,shn,voc,w64,wav,wv"
)
BLOCK_SAMPLES = 1 << 16
OPUS_RATES = (8000, 12000, 16000, 24000)
TAG_MARKS = (b"ID3", b"TAG")
LOSSY_SLACK_SECONDS, LOSSLESS_SLACK_SECONDS = 0.15, 0.002  # a codec's delay; a header's rounding
OGG_TAIL_BYTES = 1 << 17  # more than the largest page
OGG_HEADER_BYTES = 27


def decode(file: IO[bytes], stack: ExitStack, *, is_streamed: bool = False) -> Decoded:
    """The first audio stream of a file. `is_streamed` says that its header's length is untrue."""
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    options = {"fd": str(file.fileno()), "format_whitelist": FORMATS, "protocol_whitelist": "fd"}
    try:
        container = av.open("fd:", container_options=options)
        stack.enter_context(container)
        stream = container.streams.audio[0]
    except (av.FFmpegError, IndexError) as error:
        raise SpkgmmError(
            "not audio, or truncated or damaged; replace it, or if it is headerless PCM, give "
            "--pcm-rate"
        ) from error
    if stream.codec_context is None:
        raise SpkgmmError(
            "coded in a way that FFmpeg cannot decode; convert it to WAV (SPHERE with sph2pipe)"
        )
    if container.format.name == "ogg" and not _ends_with_a_whole_page(file):
        raise SpkgmmError("truncated in mid-stream; replace the file")
    frames = _frames(container, stream, is_streamed)
    if (first := next(frames, None)) is None:
        return Decoded(stream.rate, 1, iter(()))
    rate = _recorded_rate(stream) or first.rate
    return Decoded(rate, first.layout.nb_channels, _blocks(first, frames, rate))


def _recorded_rate(stream: AudioStream) -> int | None:
    """Opus always decodes at 48 kHz, but its header keeps the rate of the recording."""
    header = stream.codec_context.extradata or b""
    rate = int.from_bytes(header[12:16], "little")
    return rate if header.startswith(b"OpusHead") and rate in OPUS_RATES else None


def _blocks(first: av.AudioFrame, rest: Iterator[av.AudioFrame], rate: int) -> Iterator[Floats]:
    """Joined files may change their rate or channels, so each run has its own converter."""
    layout = first.layout
    runs = groupby(chain([first], rest), lambda frame: (frame.rate, frame.layout.nb_channels))
    for _, frames in runs:
        converter = av.AudioResampler("flt", layout, rate, frame_size=BLOCK_SAMPLES)
        for frame in chain(frames, [None]):
            for block in converter.resample(frame):
                values = np.asarray(block.to_ndarray(), np.float32)
                yield values.reshape(-1, layout.nb_channels)


def _frames(
    container: InputContainer, stream: AudioStream, is_streamed: bool
) -> Iterator[av.AudioFrame]:
    declared = None if is_streamed else _declared_seconds(container, stream)
    if stream.codec_context.name == "flac":
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
    decoded = reached = 0.0
    stored_bytes, in_tag = 0, False
    try:
        for packet in container.demux(stream):
            if packet.is_corrupt and declared:
                raise SpkgmmError(f"truncated or damaged after {decoded:.2f} s; replace the file")
            stored_bytes += packet.size
            try:
                frames, in_tag = stream.decode(packet), False
            except av.InvalidDataError:
                # Where MP3 files were joined, the second one's tags lie among the frames.
                in_tag = in_tag or any(mark in bytes(packet) for mark in TAG_MARKS)
                if not (in_tag and container.format.name == "mp3"):
                    raise
                continue
            for frame in frames:
                seconds = frame.samples / frame.rate
                decoded, reached = decoded + seconds, (frame.time or 0) + seconds
                frame.pts = None
                yield frame
    except av.FFmpegError as error:
        raise SpkgmmError(
            f"truncated or damaged after {decoded:.2f} s ({error.strerror}); replace the file"
        ) from error
    if container.format.name in ("mp3", "aac") and stream.codec_context.bit_rate:
        # Without a header, the declared length is only a guess from the size and the bit rate.
        decoded = max(decoded, 8 * stored_bytes / stream.codec_context.bit_rate)
    elif container.format.name not in ("ogg", "flac"):
        decoded = max(decoded, reached)  # recorders may leave out pauses
    is_lossy = stream.codec_context.codec.lossy
    if declared and declared - decoded > (
        LOSSY_SLACK_SECONDS if is_lossy else LOSSLESS_SLACK_SECONDS
    ):
        raise SpkgmmError(
            f"truncated, with {decoded:.2f} of the {declared:.2f} s that its header declares; "
            "replace the file"
        )


def _declared_seconds(container: InputContainer, stream: AudioStream) -> float | None:
    if stream.duration and stream.time_base:
        seconds = float(stream.duration * stream.time_base)
    elif container.duration and len(container.streams) == 1:
        seconds = container.duration / av.time_base
    else:
        return None
    byte_rate = (stream.codec_context.bit_rate or 0) // 8
    return None if is_placeholder(seconds * byte_rate, byte_rate, is_piped=False) else seconds


def _ends_with_a_whole_page(ogg: IO[bytes]) -> bool:
    """Ogg declares no length, and FFmpeg drops half a page without a word."""
    start = max(os.fstat(ogg.fileno()).st_size - OGG_TAIL_BYTES, 0)
    tail = os.pread(ogg.fileno(), OGG_TAIL_BYTES, start)
    page = tail[tail.rfind(b"OggS") :]
    if len(page) < OGG_HEADER_BYTES:
        return False
    segments, rest = page[OGG_HEADER_BYTES - 1], page[OGG_HEADER_BYTES:]
    return len(rest) >= segments + sum(rest[:segments])
