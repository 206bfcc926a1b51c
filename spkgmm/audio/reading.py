"""Audio in any format and at any rate, as mono float32 samples on the int16 scale."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from spkgmm.arrays import Floats
from spkgmm.audio.decoder import Decoder
from spkgmm.audio.samples import StoredSamples
from spkgmm.audio.source import open_source, scratch_file
from spkgmm.errors import SpkgmmError
from spkgmm.features.framing import Signal
from spkgmm.features.options import MAX_RATE, MIN_RATE

IN_MEMORY_SAMPLES = 1 << 20  # a longer signal stays on disk
OVERSHOOT_SECONDS = 0.5  # as in Kaldi, a segment may end this far past its recording
PCM16, FLOAT32 = np.dtype("<i2"), np.dtype(np.float32)


class AudioInfo(NamedTuple):
    rate: int
    samples: int
    channels: int

    @property
    def seconds(self) -> float:
        return self.samples / self.rate


@contextmanager
def open_audio(source: str | Path, *, rate: int, channel: int | None = None) -> Iterator[Signal]:
    """One channel of a recording at `rate`, valid inside the block and decoded at most once.

    A `str` is a wav.scp value: a path, `command |` or `file.ark:offset`. A `Path` is only ever
    a file. `channel` counts from 0, and may be left out for mono audio.
    """
    with ExitStack() as stack:
        yield _signal(source, rate, channel, stack)


def read_audio(source: str | Path, *, rate: int, channel: int | None = None) -> Floats:
    """The whole of `open_audio`'s signal, in memory."""
    with open_audio(source, rate=rate, channel=channel) as signal:
        return signal[:]


def audio_info(source: str | Path) -> AudioInfo:
    """The rate, length and channels of a recording, from its header where possible."""
    with ExitStack() as stack:
        file, wav = open_source(source, stack)
        if wav and wav.is_pcm16:
            info = AudioInfo(wav.rate, wav.size // (2 * wav.channels), wav.channels)
        else:
            decoder = stack.enter_context(closing(Decoder(file, str(source))))
            info = AudioInfo(decoder.rate, decoder.length(), decoder.channels)
    _check_rate(source, info.rate)
    _check_length(source, info.samples)
    return info


def cut(signal: Signal, rate: int, start: float, end: float | None) -> Signal:
    """The part from `start` to `end` seconds; an `end` of None is the end of the signal."""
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
    return _part(signal, int(start * rate + 0.5), int(end * rate + 0.5))


def _part(signal: Signal, start: int, stop: int) -> Signal:
    if isinstance(signal, StoredSamples) and stop - start > IN_MEMORY_SAMPLES:
        return signal.view(slice(start, stop))
    return signal[start:stop]


def _signal(source: str | Path, rate: int, channel: int | None, stack: ExitStack) -> Signal:
    name = str(source)
    file, wav = open_source(source, stack)
    if wav and wav.is_pcm16 and wav.rate == rate:
        length = wav.size // (2 * wav.channels)
        channel = _chosen_channel(name, channel, wav.channels)
        stored = StoredSamples(file, name, PCM16, wav.offset, length, wav.channels, channel)
        signal = _part(stored, 0, length)
    else:
        with closing(Decoder(file, name)) as decoder:
            _check_rate(name, decoder.rate)
            blocks = decoder.blocks(_chosen_channel(name, channel, decoder.channels))
            if decoder.rate != rate:
                blocks = _resampled(blocks, decoder.rate, rate)
            signal = _gathered(blocks, name, stack)
    _check_length(name, len(signal))
    return signal


def _resampled(blocks: Iterable[Floats], from_rate: int, to_rate: int) -> Iterator[Floats]:
    resampler = soxr.ResampleStream(from_rate, to_rate, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _gathered(blocks: Iterator[Floats], name: str, stack: ExitStack) -> Signal:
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
    return StoredSamples(file, name, FLOAT32, 0, size // FLOAT32.itemsize)


def _chosen_channel(name: str, channel: int | None, channels: int) -> int:
    if channel is None and channels > 1:
        raise SpkgmmError(
            f"{name}: has {channels} channels; choose one with --channel (0 is left, 1 is right)"
        )
    if channel is not None and not 0 <= channel < channels:
        raise SpkgmmError(
            f"{name}: has no channel {channel}; give a --channel from 0 to {channels - 1}"
        )
    return channel or 0


def _check_rate(source: str | Path, rate: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise SpkgmmError(
            f"{source}: declares {rate} samples a second; give audio at {MIN_RATE} to {MAX_RATE} Hz"
        )


def _check_length(source: str | Path, samples: int) -> None:
    if not samples:
        raise SpkgmmError(f"{source}: empty, with a header but no samples; replace it with audio")
