"""Settings of the feature extractors. A field is a conf-file option, with `_` for `-`."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

from spkgmm.errors import SpkgmmError
from spkgmm.features.filters import WINDOWS, Filterbank
from spkgmm.features.framing import FrameGrid

MIN_RATE, MAX_RATE = 1000, 768_000
MAX_FRAME_SAMPLES = 32768
MAX_MEL_BINS = 512
MAX_CONTEXT_FRAMES = 1000


class _Checked(ABC):
    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            self._require(name, not isinstance(value, float) or math.isfinite(value), "a number")
        self._check()

    @abstractmethod
    def _check(self) -> None:
        """Refuse the first option that cannot be used."""

    def _require(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            option = f"--{name.replace('_', '-')}={getattr(self, name)}"
            raise SpkgmmError(f"{option} cannot be used; give {wanted}")

    def _require_between(self, name: str, low: float, high: float) -> None:
        self._require(name, low <= getattr(self, name) <= high, f"a value from {low:g} to {high:g}")


@dataclass(frozen=True)
class MfccOptions(_Checked):
    """The options of Kaldi's compute-mfcc-feats, with its defaults but for `dither`."""

    sample_frequency: float = 16000.0
    frame_length: float = 25.0
    frame_shift: float = 10.0
    snip_edges: bool = True
    dither: float = 0.0
    remove_dc_offset: bool = True
    preemphasis_coefficient: float = 0.97
    window_type: str = "povey"
    blackman_coeff: float = 0.42
    round_to_power_of_two: bool = True
    num_mel_bins: int = 23
    low_freq: float = 20.0
    high_freq: float = 0.0
    vtln_warp: float = 1.0
    vtln_low: float = 100.0
    vtln_high: float = -500.0
    num_ceps: int = 13
    cepstral_lifter: float = 22.0
    use_energy: bool = True
    raw_energy: bool = True
    energy_floor: float = 0.0
    htk_compat: bool = False
    subtract_mean: bool = False
    channel: int = -1  # for whoever opens the audio; -1 expects mono

    # Not in Kaldi.
    mel_corner: float = 700.0
    normalise_frames: bool = False

    # Accepted without effect: audio is always resampled, and the rest never change a feature.
    allow_downsample: bool = False
    allow_upsample: bool = False
    max_feature_vectors: int = -1
    debug_mel: bool = False
    print_args: bool = True
    verbose: int = 0

    # Accepted at their defaults only.
    min_duration: float = 0.0
    output_format: str = "kaldi"

    def __hash__(self) -> int:
        """Options key caches for every utterance, and hashing all their fields is slow."""
        return hash((self.frame_length, self.num_ceps))

    @cached_property
    def grid(self) -> FrameGrid:
        per_millisecond = self.sample_frequency * 0.001
        length = int(per_millisecond * self.frame_length)
        shift = int(per_millisecond * self.frame_shift)
        return FrameGrid(int(self.sample_frequency), length, shift, self.snip_edges)

    @property
    def fft_size(self) -> int:
        length = self.grid.length
        return 1 << (length - 1).bit_length() if self.round_to_power_of_two else length

    @property
    def energy_column(self) -> int:
        """Where the log energy, or else C0, is."""
        return self.num_ceps - 1 if self.htk_compat else 0

    @property
    def filterbank(self) -> Filterbank:
        nyquist = self.sample_frequency / 2
        return Filterbank(
            self.num_mel_bins,
            self.low_freq,
            self.high_freq if self.high_freq > 0 else nyquist + self.high_freq,
            self.mel_corner,
            self.vtln_warp,
            self.vtln_low,
            self.vtln_high if self.vtln_high >= 0 else nyquist + self.vtln_high,
        )

    def _check(self) -> None:
        self._check_frames()
        self._check_filterbank()
        self._require_between("num_ceps", 1, self.num_mel_bins)
        self._require("energy_floor", self.energy_floor >= 0, "0 or more")
        self._require("channel", self.channel >= -1, "-1 for mono, 0 for left or 1 for right")
        self._require("min_duration", self.min_duration == 0, "0; no utterance is dropped unasked")
        self._require("output_format", self.output_format == "kaldi", "kaldi")

    def _check_frames(self) -> None:
        self._require_between("sample_frequency", MIN_RATE, MAX_RATE)
        self._require("sample_frequency", self.sample_frequency % 1 == 0, "a whole number")
        milliseconds = 1000 / self.sample_frequency
        for name in ("frame_length", "frame_shift"):
            self._require_between(name, 4 * milliseconds, MAX_FRAME_SAMPLES * milliseconds)
        self._require_between("dither", 0, 32768)
        self._require_between("preemphasis_coefficient", 0, 1)
        self._require_between("blackman_coeff", 0, 1)
        self._require("window_type", self.window_type in WINDOWS, f"one of {', '.join(WINDOWS)}")

    def _check_filterbank(self) -> None:
        bank, nyquist = self.filterbank, self.sample_frequency / 2
        self._require_between("mel_corner", 10, 1e9)
        self._require_between("num_mel_bins", 3, MAX_MEL_BINS)
        self._require_between("low_freq", 0, nyquist)
        self._require(
            "high_freq",
            bank.low < bank.high <= nyquist,
            f"a frequency above --low-freq and up to {nyquist:g}, half of --sample-frequency",
        )
        self._require_between("vtln_warp", 0.5, 2)
        self._require(
            "vtln_warp",
            bank.warp == 1 or bank.low < bank.knees[0] < bank.knees[1] < bank.high,
            "1, or put --vtln-low and --vtln-high further inside --low-freq and --high-freq",
        )
        every_bin_is_fed = bank.weights(self.grid.rate, self.fft_size).any(axis=1).all()
        self._require("num_mel_bins", bool(every_bin_is_fed), "fewer bins, or longer frames")


@dataclass(frozen=True)
class PitchOptions(_Checked):
    """Frequencies are in Hz. The thresholds and costs are Boersma's (1993), as in Praat."""

    min_f0: float = 75.0
    max_f0: float = 600.0
    voicing_threshold: float = 0.45
    silence_threshold: float = 0.03
    octave_cost: float = 0.01
    octave_jump_cost: float = 0.35
    voicing_change_cost: float = 0.14

    def _check(self) -> None:
        self._require_between("min_f0", 30, 500)
        self._require_between("max_f0", 1.5 * self.min_f0, 2000)
        self._require_between("voicing_threshold", 0.01, 1)
        self._require_between("silence_threshold", 0.0001, 1)
        for name in ("octave_cost", "octave_jump_cost", "voicing_change_cost"):
            self._require_between(name, 0, 10)


@dataclass(frozen=True)
class EnergyVadOptions(_Checked):
    """The options and defaults of Kaldi's compute-vad."""

    vad_energy_threshold: float = 5.0
    vad_energy_mean_scale: float = 0.5
    vad_frames_context: int = 0
    vad_proportion_threshold: float = 0.6
    vad_ignore_silence: bool = True  # leave digital silence out of the mean; Kaldi counts it

    def _check(self) -> None:
        self._require("vad_energy_mean_scale", self.vad_energy_mean_scale >= 0, "0 or more")
        self._require_between("vad_frames_context", 0, MAX_CONTEXT_FRAMES)
        proportion = self.vad_proportion_threshold
        self._require("vad_proportion_threshold", 0 < proportion < 1, "a value between 0 and 1")


@dataclass(frozen=True)
class LevelVadOptions(_Checked):
    """Speech is within `range_db` of the loud frames, and `margin_db` above the quiet ones."""

    range_db: float = 40.0
    margin_db: float = 4.0

    def _check(self) -> None:
        self._require_between("range_db", 6, 120)
        self._require_between("margin_db", -60, 60)


@dataclass(frozen=True)
class LtsdOptions(_Checked):
    """`order` and `hangover` are in frames; thresholds are in dB above the divergence of noise."""

    order: int = 6
    clean_threshold: float = 6.0
    noisy_threshold: float = 2.0
    hangover: int = 4

    def _check(self) -> None:
        self._require_between("order", 0, 100)
        self._require_between("hangover", 0, MAX_CONTEXT_FRAMES)
