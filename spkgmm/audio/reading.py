"""Audio in any format and at any rate, as mono float32 samples on the int16 scale."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import IO, NamedTuple

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.audio.channels import Channel, to_mono
from spkgmm.audio.samples import INT16_SCALE, Decoded, StoredSamples, decode_array, in_blocks
from spkgmm.audio.source import AudioSource, Encoded, is_encoded, name_of, open_source, scratch_file
from spkgmm.audio.wav import WavLayout, read_layout
from spkgmm.errors import SpkgmmError
from spkgmm.features.framing import Signal
from spkgmm.features.options import MAX_RATE, MIN_RATE

IN_MEMORY_SAMPLES = 1 << 20  # a longer signal stays on disk
OVERSHOOT_SECONDS = 0.5  # as in Kaldi, a segment may end this far past its recording
LOUDEST = 1e5  # times full scale; anything louder would overflow a power spectrum
TELEPHONE_RATE = 8000
FLOAT32 = np.dtype(np.float32)


@dataclass(frozen=True)
class Audio:
    """A Signal at `rate`, which was recorded at `source_rate`."""

    samples: Signal
    rate: int
    source_rate: int

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, span: slice) -> Floats:
        return self.samples[span]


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
        try:
            audio = _open(source, rate, channel, pcm_rate, stack)
            _check_length(len(audio))
        except SpkgmmError as error:
            raise SpkgmmError(f"{name_of(source)}: {error}") from error
        yield audio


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
        opening = open_audio(source, rate=first_rate, channel=channel, pcm_rate=pcm_rate)
        audio = stack.enter_context(opening)
        if audio.source_rate < (lowest := min(TELEPHONE_RATE, max(wanted))):
            raise SpkgmmError(
                f"{name_of(source)}: sampled at {audio.source_rate} Hz, which keeps too little of "
                f"a voice; give audio recorded at {lowest} Hz or more"
            )
        yield {rate: _at_rate(audio, rate, stack) for rate in wanted}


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
        _check_rate(info.rate)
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
    return _slice(signal, int(start * rate + 0.5), int(end * rate + 0.5))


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
    if not is_encoded(source):
        return _converted(decode_array(np.asarray(source), pcm_rate), rate, channel, stack)
    file, wav = _open_file(source, pcm_rate, stack)
    if not (wav and wav.is_pcm16):
        from spkgmm.audio.decoding import decode

        return _converted(decode(file, wav, stack), rate, channel, stack)
    if wav.channels > 1 or channel or rate not in (None, wav.rate):
        return _converted(wav.decode(file), rate, channel, stack)
    _check_rate(wav.rate)
    return Audio(_slice(wav.pcm16(file), 0, wav.length), wav.rate, wav.rate)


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


def _converted(
    decoded: Decoded, rate: int | None, channel: Channel | None, stack: ExitStack
) -> Audio:
    _check_rate(decoded.rate)
    rate = rate or decoded.rate
    mono = to_mono(map(_checked, decoded.blocks), decoded.channels, channel)
    blocks: Iterator[Floats] = (block * INT16_SCALE for block in mono)
    if rate != decoded.rate:
        blocks = _resampled(blocks, decoded.rate, rate)
    return Audio(_gathered(blocks, stack), rate, decoded.rate)


def _at_rate(audio: Audio, rate: int, stack: ExitStack) -> Audio:
    if rate == audio.rate:
        return audio
    samples = _gathered(_resampled(in_blocks(audio), audio.rate, rate), stack)
    return Audio(samples, rate, audio.source_rate)


def _checked(block: Floats) -> Floats:
    if not np.abs(block).max(initial=0) <= LOUDEST:
        raise SpkgmmError("holds NaN, infinite or absurdly large samples; replace it")
    return block


def _resampled(blocks: Iterable[Floats], from_rate: int, to_rate: int) -> Iterator[Floats]:
    import soxr

    resampler = soxr.ResampleStream(from_rate, to_rate, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _gathered(blocks: Iterator[Floats], stack: ExitStack) -> Signal:
    """The blocks as one signal: an array if they are few, otherwise a temporary file."""
    held, length = [np.zeros(0, np.float32)], 0
    while length <= IN_MEMORY_SAMPLES:
        if (block := next(blocks, None)) is None:
            return np.concatenate(held)
        held.append(block)
        length += len(block)
    file = scratch_file(stack)
    size = sum(file.write(block.data) for block in chain(held, blocks))
    file.flush()
    return StoredSamples(file, FLOAT32, 0, size // FLOAT32.itemsize)


def _slice(signal: Signal, start: int, stop: int) -> Signal:
    if isinstance(signal, StoredSamples) and stop - start > IN_MEMORY_SAMPLES:
        return signal.view(slice(start, stop))
    return signal[start:stop]


def _check_rate(rate: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise SpkgmmError(f"has {rate} samples a second; give audio at {MIN_RATE} to {MAX_RATE} Hz")


def _check_length(samples: int) -> None:
    if not samples:
        raise SpkgmmError("empty, with a header but no samples; replace it with audio")
