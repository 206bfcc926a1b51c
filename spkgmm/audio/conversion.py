"""From decoded blocks to one mono signal at the wanted rate, in bounded memory."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.audio.channels import Channel, to_mono
from spkgmm.audio.samples import INT16_SCALE, Decoded, StoredSamples, in_blocks
from spkgmm.audio.source import scratch_file
from spkgmm.errors import SpkgmmError
from spkgmm.features.framing import Signal
from spkgmm.features.options import MAX_RATE, MIN_RATE

IN_MEMORY_SAMPLES = 1 << 20  # a longer signal stays on disk
LOUDEST = 1e5  # times full scale; anything louder would overflow a power spectrum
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


def converted(
    decoded: Decoded, rate: int | None, channel: Channel | None, stack: ExitStack
) -> Audio:
    check_rate(decoded.rate)
    rate = rate or decoded.rate
    mono = to_mono(map(_checked, decoded.blocks), decoded.channels, channel)
    blocks: Iterator[Floats] = (block * INT16_SCALE for block in mono)
    if rate != decoded.rate:
        blocks = _resampled(blocks, decoded.rate, rate)
    return Audio(_gathered(blocks, stack), rate, decoded.rate)


def at_rate(audio: Audio, rate: int, stack: ExitStack) -> Audio:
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


def sliced(signal: Signal, start: int, stop: int) -> Signal:
    if isinstance(signal, StoredSamples) and stop - start > IN_MEMORY_SAMPLES:
        return signal.view(slice(start, stop))
    return signal[start:stop]


def check_rate(rate: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise SpkgmmError(f"has {rate} samples a second; give audio at {MIN_RATE} to {MAX_RATE} Hz")
