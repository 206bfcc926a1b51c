"""Audio in any format and at any rate, as mono float32 samples on the int16 scale."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, NamedTuple

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.audio.channels import Channel
from spkgmm.audio.conversion import Audio as Audio
from spkgmm.audio.conversion import at_rate, check_rate, converted, sliced
from spkgmm.audio.samples import decode_array
from spkgmm.audio.source import AudioSource, Encoded, is_encoded, name_of, open_source
from spkgmm.audio.wav import WavLayout, read_layout
from spkgmm.errors import SpkgmmError
from spkgmm.features.framing import Signal

OVERSHOOT_SECONDS = 0.5  # as in Kaldi, a segment may end this far past its recording
TELEPHONE_RATE = 8000


class AudioInfo(NamedTuple):
    rate: int
    samples: int
    channels: int

    @property
    def seconds(self) -> float:
        return self.samples / self.rate


@contextmanager
def open_audio(
    source: AudioSource,
    *,
    rate: int | None = None,
    channel: Channel | None = None,
    pcm_rate: int | None = None,
) -> Iterator[Audio]:
    """One channel of a recording at `rate` or its own, valid inside the block and decoded once.

    A `str` is a wav.scp value: a path, `-`, `command |` or `file.ark:offset`. A `Path` is only ever
    a file. `channel` counts from 0, and is needed only where channels differ. `pcm_rate` is the
    rate of a bare array, or of headerless 16-bit mono samples.
    """
    with ExitStack() as stack:
        yield _open(source, rate, channel, pcm_rate, stack)


@contextmanager
def open_signals(
    source: AudioSource,
    *,
    rates: Collection[int],
    channel: Channel | None = None,
    pcm_rate: int | None = None,
) -> Iterator[dict[int, Audio]]:
    """`open_audio` at each of `rates`, refusing audio whose band is too narrow to recognise."""
    wanted = set(rates)
    first_rate = max(wanted) if len(wanted) == 1 else None
    with ExitStack() as stack:
        audio = _open(source, first_rate, channel, pcm_rate, stack)
        if audio.source_rate < (lowest := min(TELEPHONE_RATE, max(wanted))):
            raise SpkgmmError(
                f"{name_of(source)}: sampled at {audio.source_rate} Hz, which keeps too little of "
                f"a voice; give audio recorded at {lowest} Hz or more"
            )
        yield {rate: at_rate(audio, rate, stack) for rate in wanted}


def read_audio(
    source: AudioSource, *, rate: int, channel: Channel | None = None, pcm_rate: int | None = None
) -> Floats:
    """The whole of `open_audio`'s signal, in memory."""
    with open_audio(source, rate=rate, channel=channel, pcm_rate=pcm_rate) as audio:
        return audio[:]


def audio_info(source: Encoded) -> AudioInfo:
    """The rate, length and channels of a recording, from its header where that is exact."""
    try:
        with ExitStack() as stack:
            info = _measure(*_open_file(source, None, stack), stack)
        check_rate(info.rate)
        _check_length(info.samples)
    except SpkgmmError as error:
        raise SpkgmmError(f"{name_of(source)}: {error}") from error
    return info


def cut(signal: Signal, rate: int, start: float, end: float | None) -> Signal:
    """The segment from `start` to `end` seconds; an `end` of None is the end of the signal."""
    signal = signal.samples if isinstance(signal, Audio) else signal
    if start == 0 and end is None:
        return signal
    seconds = len(signal) / rate
    end = seconds if end is None else end
    if start >= seconds or end > seconds + OVERSHOOT_SECONDS:
        raise SpkgmmError(
            f"the segment from {start:g} to {end:g} s lies beyond the end of its recording, "
            f"which lasts {seconds:g} s; correct `segments`"
        )
    if not 0 <= start < end:
        raise SpkgmmError(f"a segment cannot run from {start:g} to {end:g} s; correct `segments`")
    return sliced(signal, int(start * rate + 0.5), int(end * rate + 0.5))


def _measure(file: IO[bytes], wav: WavLayout | None, stack: ExitStack) -> AudioInfo:
    if wav and wav.is_pcm16:
        return AudioInfo(wav.rate, wav.length, wav.channels)
    from spkgmm.audio.decoding import decode

    rate, channels, blocks, length = decode(file, wav, stack)
    return AudioInfo(rate, length or sum(map(len, blocks)), channels)


def _open(
    source: AudioSource,
    rate: int | None,
    channel: Channel | None,
    pcm_rate: int | None,
    stack: ExitStack,
) -> Audio:
    if isinstance(source, tuple):
        source, pcm_rate = source
    try:
        if is_encoded(source):
            audio = _read_file(*_open_file(source, pcm_rate, stack), rate, channel, stack)
        else:
            audio = converted(decode_array(np.asarray(source), pcm_rate), rate, channel, stack)
        _check_length(len(audio))
    except SpkgmmError as error:
        raise SpkgmmError(f"{name_of(source)}: {error}") from error
    return audio


def _read_file(
    file: IO[bytes],
    wav: WavLayout | None,
    rate: int | None,
    channel: Channel | None,
    stack: ExitStack,
) -> Audio:
    if not (wav and wav.is_pcm16):
        from spkgmm.audio.decoding import decode

        return converted(decode(file, wav, stack), rate, channel, stack)
    if wav.channels > 1 or channel or rate not in (None, wav.rate):
        return converted(wav.decode(file), rate, channel, stack)
    check_rate(wav.rate)
    return Audio(sliced(wav.pcm16(file), 0, wav.length), wav.rate, wav.rate)


def _open_file(
    source: Encoded, pcm_rate: int | None, stack: ExitStack
) -> tuple[IO[bytes], WavLayout | None]:
    file, size, is_piped = open_source(source, stack)
    wav = read_layout(file, size, is_piped)
    if pcm_rate is not None and not wav and not _has_header(file):
        wav = WavLayout(pcm_rate, channels=1, offset=0, size=size)
    return file, wav


def _has_header(file: IO[bytes]) -> bool:
    """Whether a file starts like FLAC, Ogg, tagged MP3, WebM, SPHERE, AIFF or MP4."""
    head = os.pread(file.fileno(), 8, 0)
    marks = b"fLaC", b"OggS", b"ID3", b"\x1aE\xdf\xa3", b"NIST", b"FORM"
    return head.startswith(marks) or head.endswith(b"ftyp")


def _check_length(samples: int) -> None:
    if not samples:
        raise SpkgmmError("empty, with a header but no samples; replace it with audio")
