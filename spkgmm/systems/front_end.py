"""From raw tracks to the frames that models see: prosody, deltas, normalisation, selection."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from spkgmm.arrays import Bools, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.features.deltas import add_deltas
from spkgmm.features.normalise import Moments, normalise, normalise_sliding
from spkgmm.features.options import (
    EnergyVadOptions,
    LevelVadOptions,
    LtsdOptions,
    MfccOptions,
    PitchOptions,
)
from spkgmm.features.prosody import interpolated_log_f0
from spkgmm.features.vad import holds_speech
from spkgmm.systems import tracks
from spkgmm.systems.tracks import Track

_BLOCK_FRAMES = 8192
_FAINT_LOG_ENERGY = 11.5  # about -63 dB full scale


class NoSpeechError(SpkgmmError):
    pass


@dataclass(frozen=True)
class FrontEnd:
    table: str = ""  # read this scp file instead of audio
    mfcc: MfccOptions = field(default_factory=MfccOptions)
    energy: Literal["keep", "relative", "drop"] = "keep"  # relative: less its mean over speech
    log_f0: bool = False
    pitch: PitchOptions = field(default_factory=PitchOptions)
    vad: Literal["energy", "level", "ltsd", "stored", "none"] = "energy"
    energy_vad: EnergyVadOptions = field(default_factory=EnergyVadOptions)
    level_vad: LevelVadOptions = field(default_factory=LevelVadOptions)
    ltsd: LtsdOptions = field(default_factory=LtsdOptions)
    voiced_only: bool = False
    delta_order: int = 2
    delta_window: int = 2
    delta_columns: int = 0  # how many of the first columns get deltas; 0 for all
    normalise: Literal["none", "utterance", "speaker", "sliding"] = "none"
    normalise_variance: bool = False
    sliding_window: int = 300

    def __post_init__(self) -> None:
        if not (0 <= self.delta_order <= 4 and 1 <= self.delta_window <= 20):
            raise SpkgmmError("give a delta_order from 0 to 4 and a delta_window from 1 to 20")
        if self.sliding_window < 2 or self.delta_columns < 0:
            raise SpkgmmError("give a sliding_window of 2 or more, and delta_columns of 0 or more")
        if self.energy == "drop" and self.mfcc.num_ceps < 2:
            raise SpkgmmError("dropping the energy leaves nothing; give a num_ceps of 2 or more")
        if self.table and (self.pitch_track or self.vad not in ("stored", "none")):
            raise SpkgmmError(f"{self.table} has no audio; give no pitch, and vad stored or none")

    @cached_property
    def cepstra_track(self) -> Track:
        return tracks.ForeignTrack(self.table) if self.table else tracks.MfccTrack(self.mfcc)

    @cached_property
    def pitch_track(self) -> Track | None:
        needed = self.log_f0 or self.voiced_only
        return tracks.PitchTrack(self.mfcc.grid, self.pitch) if needed else None

    @cached_property
    def vad_track(self) -> Track | None:
        choices: dict[str, Track] = {
            "energy": tracks.EnergyVadTrack(tracks.MfccTrack(self.mfcc), self.energy_vad),
            "level": tracks.EnergyVadTrack(tracks.MfccTrack(self.mfcc), self.level_vad),
            "ltsd": tracks.LtsdVadTrack(self.mfcc.grid, self.ltsd),
            "stored": tracks.ForeignTrack("vad.scp"),
        }
        return choices.get(self.vad)

    def on_kaldi_features(self, *, has_vad: bool) -> "FrontEnd":
        if self.table:
            return self
        vad: Literal["stored", "none"] = "stored" if has_vad else "none"
        return replace(self, table="feats.scp", log_f0=False, voiced_only=False, vad=vad)

    def cepstra(self, raw: Mapping[Track, Floats]) -> Floats:
        """(T, D). An embedding, which is a vector, counts as one frame."""
        return np.atleast_2d(raw[self.cepstra_track])

    def log_energy(self, raw: Mapping[Track, Floats]) -> Floats:
        return raw[self.cepstra_track][:, self.mfcc.energy_column]

    def finish(self, raw: Mapping[Track, Floats], speaker: Moments | None = None) -> Floats:
        """The frames (T, D) of one utterance. `speaker` has the moments of their raw cepstra."""
        kept = self._kept(raw)
        frames = self.cepstra(raw)
        if self.normalise == "speaker":
            frames = normalise(frames, speaker, variance=self.normalise_variance)
        frames = self._with_prosody(frames, raw)
        if self.normalise == "sliding":
            frames = normalise_sliding(
                self._with_deltas(frames),
                window=self.sliding_window,
                variance=self.normalise_variance,
            )[kept]
        else:
            frames = self._kept_with_deltas(frames, kept)
        if self.normalise == "utterance":
            return normalise(frames, variance=self.normalise_variance)
        if self.energy == "relative":
            frames[:, self.mfcc.energy_column] -= frames[:, self.mfcc.energy_column].mean()
        return frames

    def _with_deltas(self, frames: Floats) -> Floats:
        columns = self.delta_columns or None
        return add_deltas(frames, order=self.delta_order, window=self.delta_window, columns=columns)

    def _kept_with_deltas(self, frames: Floats, kept: Bools) -> Floats:
        """A block at a time, so that a long recording's pauses never take up memory."""
        if len(frames) <= _BLOCK_FRAMES:
            return self._with_deltas(frames)[kept]
        result = np.empty((kept.sum(), self._with_deltas(frames[:1]).shape[1]), np.float32)
        reach, filled = self.delta_order * self.delta_window, 0
        for start in range(0, len(frames), _BLOCK_FRAMES):
            first, stop = max(start - reach, 0), start + _BLOCK_FRAMES
            block = self._with_deltas(frames[first : stop + reach])[start - first : stop - first]
            block = block[kept[start:stop]]
            result[filled : filled + len(block)] = block
            filled += len(block)
        return result

    def _kept(self, raw: Mapping[Track, Floats]) -> Bools:
        count = len(self.cepstra(raw))
        kept = raw[self.vad_track] > 0.5 if self.vad_track else np.ones(count, bool)
        if kept.shape != (count,):
            raise SpkgmmError(f"has {count} frames but {len(kept)} in vad.scp; make the VAD again")
        if self.voiced_only and self.pitch_track:
            kept &= raw[self.pitch_track][:, 0] > 0
        if not kept.any() or self._is_faint_noise(raw):
            raise NoSpeechError(f"is silent, or has no {'voiced ' * self.voiced_only}speech")
        return kept

    def _is_faint_noise(self, raw: Mapping[Track, Floats]) -> bool:
        if self.table or not self.mfcc.use_energy:
            return False
        log_energy = self.log_energy(raw)
        return bool(log_energy.max() < _FAINT_LOG_ENERGY) and not holds_speech(log_energy)

    def _with_prosody(self, frames: Floats, raw: Mapping[Track, Floats]) -> Floats:
        if self.energy == "drop":
            frames = np.delete(frames, self.mfcc.energy_column, axis=1)
        if self.log_f0 and self.pitch_track:
            log_f0 = interpolated_log_f0(raw[self.pitch_track][:, 0])
            frames = np.concatenate([frames, log_f0[:, None]], axis=1, dtype=np.float32)
        return frames


def tracks_of(front_ends: Iterable[FrontEnd]) -> tuple[Track, ...]:
    """The distinct tracks that the front ends need, each after those that it is made from."""
    needed = (
        track
        for each in front_ends
        for track in (each.cepstra_track, each.vad_track, each.pitch_track)
    )
    return tuple(dict.fromkeys(track for track in needed if track))
