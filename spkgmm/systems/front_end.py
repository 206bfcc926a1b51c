"""From raw features to the frames that models see: prosody, deltas, normalisation, selection."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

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
from spkgmm.systems.extractors import (
    Conditions,
    DenoisedMfcc,
    EmbeddingExtractor,
    EnergyVad,
    Extractor,
    ForeignTable,
    LtsdVad,
    MfccExtractor,
    PitchExtractor,
    RawFeatures,
    SileroGate,
    gated,
)
from spkgmm.systems.network import Network

_BLOCK_FRAMES = 8192
_NARROW_RATE = 8000.0
_FAINT_LOG_ENERGY = 11.5  # about -63 dB full scale


class NoSpeechError(SpkgmmError):
    pass


@dataclass(frozen=True)
class FrontEnd:
    table: str = ""  # read this scp file instead of audio
    network: Network | None = (
        None  # embed the speech; of the settings below, only the next two apply
    )
    gate: Literal["none", "silero"] = "none"  # all later steps hear only what it takes for speech
    measures_conditions: bool = False  # for calibration, and to know unfamiliar audio
    mfcc: MfccOptions = field(default_factory=MfccOptions)
    band: Literal["fixed", "background"] = "fixed"  # background: 8 kHz if that has no more
    denoise: bool = False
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
        hears_audio = (
            self.network
            or self.denoise
            or self.measures_conditions
            or self.gate != "none"
            or self.log_f0
            or self.voiced_only
        )
        if self.table and (hears_audio or self.vad not in ("stored", "none")):
            raise SpkgmmError(
                f"{self.table} has no audio; give no pitch, gate or network, and vad stored or none"
            )

    @cached_property
    def source(self) -> Extractor:
        """What gives the cepstra, or the embedding."""
        if self.network:
            return EmbeddingExtractor(self.network, self._gate)
        return ForeignTable(self.table) if self.table else self._mfcc

    @cached_property
    def conditions(self) -> Conditions | None:
        rate = self.network.sample_frequency if self.network else self.mfcc.grid.rate
        return Conditions(rate, self._gate) if self.measures_conditions else None

    @cached_property
    def extractors(self) -> tuple[Extractor, ...]:
        needed = self.source, self._gate, self._vad, self._pitch, self.conditions
        return tuple(each for each in needed if each)

    @property
    def frame_seconds(self) -> float:
        grid = SileroGate.grid if self.network else self.mfcc.grid
        return grid.shift / grid.rate

    def on_kaldi_features(self, *, has_vad: bool) -> "FrontEnd":
        vad: Literal["stored", "none"] = "stored" if has_vad else "none"
        return replace(
            self,
            table="feats.scp",
            gate="none",
            log_f0=False,
            voiced_only=False,
            vad=vad,
            denoise=False,
            measures_conditions=False,
        )

    def on_narrow_band(self) -> "FrontEnd":
        """For a background of telephone bandwidth, which teaches nothing above 4 kHz."""
        if self.band == "fixed":
            return self
        bins = max(self.mfcc.num_mel_bins * 3 // 4, self.mfcc.num_ceps)
        high = min(self.mfcc.high_freq, _NARROW_RATE / 2)
        mfcc = replace(self.mfcc, sample_frequency=_NARROW_RATE, num_mel_bins=bins, high_freq=high)
        return replace(self, mfcc=mfcc)

    def features(self, raw: RawFeatures) -> Floats:
        """(T, D). An embedding, which is a vector, counts as one frame."""
        return np.atleast_2d(raw[self.source])

    def moments(self, raw: RawFeatures) -> Moments:
        """One utterance's share in its speaker's normalisation."""
        return Moments.of(self._through_gate(self.features(raw), raw))

    def speech(self, raw: RawFeatures) -> Bools:
        """Which frames (T,) the gate and the VAD take for speech."""
        if self._gate and self.network:
            return raw[self._gate] > 0.5
        if self.network:
            rate = self.network.sample_frequency
            return np.ones(int(len(raw.signal(rate)) / rate / self.frame_seconds), bool)
        speech = gated(self._gate, raw, count := len(self.features(raw)))
        if self._vad and raw[self._vad].shape != (count,):
            found = len(raw[self._vad])
            raise SpkgmmError(f"has {count} frames but {found} in vad.scp; make the VAD again")
        return speech & (raw[self._vad] > 0.5) if self._vad else speech

    def holds_speech(self, raw: RawFeatures) -> bool:
        """A VAD takes steady noise for speech, so without a gate the level must rise and fall."""
        if not self._needs_level_check:
            return True
        centiseconds = max(1, round(100 * self.frame_seconds))  # it counts in frames of 10 ms
        return holds_speech(self._log_energy(raw).repeat(centiseconds))

    def finish(self, raw: RawFeatures, speaker: Moments | None = None) -> Floats:
        """The frames (T, D) of one utterance. `speaker` has the moments of their raw cepstra."""
        kept = self._kept(raw)
        if self.network:
            return self.features(raw)
        frames, kept = self._through_gate(self.features(raw), raw), self._through_gate(kept, raw)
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

    @cached_property
    def _gate(self) -> SileroGate | None:
        return SileroGate() if self.gate == "silero" else None

    @cached_property
    def _mfcc(self) -> MfccExtractor:
        return DenoisedMfcc(self.mfcc, self._gate) if self.denoise else MfccExtractor(self.mfcc)

    @cached_property
    def _pitch(self) -> Extractor | None:
        needed = (self.log_f0 or self.voiced_only) and not self.network
        return PitchExtractor(self.mfcc.grid, self.pitch) if needed else None

    @cached_property
    def _vad(self) -> Extractor | None:
        choices: dict[str, Extractor] = {
            "energy": EnergyVad(self._mfcc, self.energy_vad, self._gate),
            "level": EnergyVad(self._mfcc, self.level_vad, self._gate),
            "ltsd": LtsdVad(self.mfcc.grid, self.ltsd),
            "stored": ForeignTable("vad.scp"),
        }
        return None if self.network else choices.get(self.vad)

    @property
    def _needs_level_check(self) -> bool:
        return self.mfcc.use_energy and not (self.table or self.network or self._gate)

    def _log_energy(self, raw: RawFeatures) -> Floats:
        return raw[self.source][:, self.mfcc.energy_column]

    def _through_gate(self, frames: NDArray[Any], raw: RawFeatures) -> NDArray[Any]:
        return frames[gated(self._gate, raw, len(frames))] if self._gate else frames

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

    def _kept(self, raw: RawFeatures) -> Bools:
        kept = self.speech(raw)
        if self.voiced_only and self._pitch:
            kept &= raw[self._pitch][:, 0] > 0
        if not kept.any() or (self._is_faint(raw) and not self.holds_speech(raw)):
            raise NoSpeechError(f"is silent, or has no {'voiced ' * self.voiced_only}speech")
        return kept

    def _is_faint(self, raw: RawFeatures) -> bool:
        return self._needs_level_check and self._log_energy(raw).max() < _FAINT_LOG_ENERGY

    def _with_prosody(self, frames: Floats, raw: RawFeatures) -> Floats:
        if self.energy == "drop":
            frames = np.delete(frames, self.mfcc.energy_column, axis=1)
        if self.log_f0 and self._pitch:
            log_f0 = interpolated_log_f0(self._through_gate(raw[self._pitch][:, 0], raw))
            frames = np.concatenate([frames, log_f0[:, None]], axis=1, dtype=np.float32)
        return frames


def extractors_of(front_ends: Iterable[FrontEnd]) -> tuple[Extractor, ...]:
    return tuple(dict.fromkeys(extractor for each in front_ends for extractor in each.extractors))
