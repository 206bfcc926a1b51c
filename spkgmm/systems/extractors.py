"""Raw features, which archives hold and front ends start from, and what extracts each kind.

The algorithms are imported when first used: they load numba or a network, which stored features
do not need.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Bools, Floats
from spkgmm.features import conditions
from spkgmm.features.framing import FrameGrid, Signal
from spkgmm.features.options import (
    EnergyVadOptions,
    LevelVadOptions,
    LtsdOptions,
    MfccOptions,
    PitchOptions,
)
from spkgmm.features.vad import energy_vad, level_vad
from spkgmm.systems.network import Network

Share = Fraction | float  # of an utterance's length


class RawFeatures(dict["Extractor", Floats]):
    """One utterance's features. Each is computed when first wanted, from `signal(rate)`."""

    def __init__(
        self, signal: Callable[[int], Signal], known: Iterable[tuple["Extractor", Floats]] = ()
    ) -> None:
        super().__init__(known)
        self.signal = signal

    def __missing__(self, extractor: "AudioExtractor") -> Floats:
        return self.setdefault(extractor, extractor.compute(self))

    def excerpt(
        self, extractors: Iterable["Extractor"], start: Share, stop: Share
    ) -> "RawFeatures":
        """Frames are cut from the whole utterance's. A vector is left to be computed."""
        if (start, stop) == (0, 1):
            return self

        def cut(whole: Signal) -> Floats:
            return whole[int(len(whole) * start) : int(len(whole) * stop)]

        framewise = (
            each for each in extractors if not isinstance(each, EmbeddingExtractor | Conditions)
        )
        known = [(each, cut(self[each])) for each in framewise]
        return RawFeatures(lambda rate: cut(self.signal(rate)), known)


@dataclass(frozen=True)
class MfccExtractor:
    name: ClassVar[str] = "feats"
    options: MfccOptions

    @property
    def grid(self) -> FrameGrid:
        return self.options.grid

    def compute(self, raw: RawFeatures) -> Floats:
        from spkgmm.features.mfcc import compute_mfcc

        return compute_mfcc(raw.signal(self.grid.rate), self.options)


@dataclass(frozen=True)
class PitchExtractor:
    name: ClassVar[str] = "pitch"
    grid: FrameGrid
    options: PitchOptions

    def compute(self, raw: RawFeatures) -> Floats:
        from spkgmm.features.pitch import track_pitch

        return track_pitch(raw.signal(self.grid.rate), self.grid, self.options)


@dataclass(frozen=True)
class SileroGate:
    """How surely each 10 ms is speech. It has no settings, so all streams share its decisions."""

    name: ClassVar[str] = "speech"
    grid: ClassVar[FrameGrid] = FrameGrid(16000, 160, 160)

    def compute(self, raw: RawFeatures) -> Floats:
        from spkgmm.networks.silero import speech_frames

        return speech_frames(raw.signal(self.grid.rate), self.grid)


def gated(gate: SileroGate | None, raw: RawFeatures, count: int) -> Bools:
    """Which of `count` frames, spread evenly over the utterance, the gate lets through."""
    if gate is None or not len(raw[gate]):
        return np.full(count, gate is None)
    return raw[gate][((np.arange(count) + 0.5) * len(raw[gate]) / count).astype(int)] > 0.5


@dataclass(frozen=True)
class DenoisedMfcc(MfccExtractor):
    """Frames that the gate stops have no say in what is noise."""

    gate: SileroGate | None

    def compute(self, raw: RawFeatures) -> Floats:
        from spkgmm.features.denoise import denoised_cepstra
        from spkgmm.features.mfcc import compute_fbank

        log_bands = compute_fbank(raw.signal(self.grid.rate), self.options)
        return denoised_cepstra(log_bands, gated(self.gate, raw, len(log_bands)), self.options)


@dataclass(frozen=True)
class Conditions:
    """A vector that describes how the speech was recorded."""

    name: ClassVar[str] = "conditions"
    rate: int
    gate: SileroGate | None

    @cached_property
    def _options(self) -> MfccOptions:
        return MfccOptions(
            self.rate,
            frame_length=30,
            frame_shift=20,
            num_mel_bins=conditions.BANDS,
            high_freq=-300,
        )

    @property
    def grid(self) -> FrameGrid:
        return self._options.grid

    def compute(self, raw: RawFeatures) -> Floats:
        from spkgmm.features.mfcc import compute_fbank

        log_bands = compute_fbank(raw.signal(self.rate), self._options)
        return conditions.measure_conditions(log_bands[gated(self.gate, raw, len(log_bands))])


@dataclass(frozen=True)
class EnergyVad:
    """Frames that the gate stops have no say in the threshold."""

    name: ClassVar[str] = "vad"
    mfcc: MfccExtractor
    options: EnergyVadOptions | LevelVadOptions
    gate: SileroGate | None

    @property
    def grid(self) -> FrameGrid:
        return self.mfcc.grid

    def compute(self, raw: RawFeatures) -> Floats:
        log_energy = raw[self.mfcc][:, self.mfcc.options.energy_column]
        passed = gated(self.gate, raw, len(log_energy))
        decisions = np.zeros(len(log_energy), np.float32)
        if isinstance(self.options, LevelVadOptions):
            decisions[passed] = level_vad(log_energy[passed], self.options)
        else:
            decisions[passed] = energy_vad(log_energy[passed], self.options)
        return decisions


@dataclass(frozen=True)
class LtsdVad:
    name: ClassVar[str] = "vad"
    grid: FrameGrid
    options: LtsdOptions

    def compute(self, raw: RawFeatures) -> Floats:
        from spkgmm.features.ltsd import ltsd_vad

        return ltsd_vad(raw.signal(self.grid.rate), self.grid, self.options).astype(np.float32)


@dataclass(frozen=True)
class EmbeddingExtractor:
    """A network's embedding (D,) of the speech, or zeros if there is none."""

    name: ClassVar[str] = "embedding"
    network: Network
    gate: SileroGate | None

    @property
    def grid(self) -> FrameGrid:
        rate = self.network.sample_frequency
        return FrameGrid(rate, rate // 100, rate // 100)

    def compute(self, raw: RawFeatures) -> Floats:
        signal = raw.signal(self.grid.rate)
        return self.network.embed(signal, lambda count: gated(self.gate, raw, count))


@dataclass(frozen=True)
class ForeignTable:
    """A table that another tool made, taken as it is."""

    table: str


AudioExtractor = (
    MfccExtractor
    | PitchExtractor
    | SileroGate
    | EnergyVad
    | LtsdVad
    | EmbeddingExtractor
    | Conditions
)
Extractor = AudioExtractor | ForeignTable


def rates_of(extractors: Iterable[Extractor]) -> set[int]:
    """The sample rates at which the extractors want the audio."""
    return {each.grid.rate for each in extractors if not isinstance(each, ForeignTable)}
