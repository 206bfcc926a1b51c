"""Tracks: the raw, frame-aligned arrays that archives hold and front ends start from.

The extractors are imported when first used: they load numba, which stored tracks do not need.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.features.framing import FrameGrid, Signal
from spkgmm.features.options import (
    EnergyVadOptions,
    LevelVadOptions,
    LtsdOptions,
    MfccOptions,
    PitchOptions,
)
from spkgmm.features.vad import energy_vad, level_vad


@dataclass(frozen=True)
class MfccTrack:
    name: ClassVar[str] = "feats"
    options: MfccOptions

    def compute(self, signal: Signal, known: Mapping["Track", Floats]) -> Floats:
        from spkgmm.features.mfcc import compute_mfcc

        return compute_mfcc(signal, self.options)


@dataclass(frozen=True)
class PitchTrack:
    name: ClassVar[str] = "pitch"
    grid: FrameGrid
    options: PitchOptions

    def compute(self, signal: Signal, known: Mapping["Track", Floats]) -> Floats:
        from spkgmm.features.pitch import track_pitch

        return track_pitch(signal, self.grid, self.options)


@dataclass(frozen=True)
class EnergyVadTrack:
    name: ClassVar[str] = "vad"
    mfcc: MfccTrack
    options: EnergyVadOptions | LevelVadOptions

    def compute(self, signal: Signal, known: Mapping["Track", Floats]) -> Floats:
        log_energy = known[self.mfcc][:, self.mfcc.options.energy_column]
        if isinstance(self.options, LevelVadOptions):
            return level_vad(log_energy, self.options).astype(np.float32)
        return energy_vad(log_energy, self.options).astype(np.float32)


@dataclass(frozen=True)
class LtsdVadTrack:
    name: ClassVar[str] = "vad"
    grid: FrameGrid
    options: LtsdOptions

    def compute(self, signal: Signal, known: Mapping["Track", Floats]) -> Floats:
        from spkgmm.features.ltsd import ltsd_vad

        return ltsd_vad(signal, self.grid, self.options).astype(np.float32)


@dataclass(frozen=True)
class ForeignTrack:
    """A table that another tool made, taken as it is."""

    table: str


AudioTrack = MfccTrack | PitchTrack | EnergyVadTrack | LtsdVadTrack
Track = AudioTrack | ForeignTrack


def complete(known: dict[Track, Floats], tracks: Iterable[Track], signal: Signal) -> None:
    """Compute, in order, the tracks that are not yet known."""
    for track in tracks:
        if track not in known and not isinstance(track, ForeignTrack):
            known[track] = track.compute(signal, known)
