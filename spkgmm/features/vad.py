"""Voice activity from frame energies."""

import numpy as np

from spkgmm.arrays import Bools, Floats
from spkgmm.features.options import EnergyVadOptions, LevelVadOptions

NATS_PER_DB = np.log(10) / 10
SILENCE = 1.0  # log energy under which a frame is digital silence, or nearly so
SPEECH_RANGE_DB = 8.0  # steady noise varies by less
SMOOTHING_FRAMES = 9  # shorter than a syllable, longer than a click or a beat of hum


def energy_vad(log_energy: Floats, options: EnergyVadOptions) -> Bools:
    """Kaldi's compute-vad: which of the frames (T,) are loud, or have loud neighbours."""
    if not len(log_energy):
        return np.zeros(0, bool)
    counted = _without_digital_silence(log_energy) if options.vad_ignore_silence else log_energy
    mean = float(counted.sum(dtype=np.float64)) / len(counted)
    loud = log_energy > options.vad_energy_threshold + options.vad_energy_mean_scale * mean
    context = options.vad_frames_context
    if not context:
        return loud
    neighbours = _window_sums(np.ones_like(loud), context)
    return _window_sums(loud, context) >= neighbours * np.float32(options.vad_proportion_threshold)


def level_vad(log_energy: Floats, options: LevelVadOptions) -> Bools:
    """Which frames (T,) stand out from the clip's own noise, whatever its gain.

    Digital silence is ignored. Frames next to speech pass a lower threshold, which keeps weak
    consonants.
    """
    audible = np.sort(log_energy[log_energy > SILENCE]) / NATS_PER_DB
    if not len(audible):
        return np.zeros(len(log_energy), bool)
    quiet, loud = audible[len(audible) // 10], audible[-1 - len(audible) // 100]

    def above(range_db: float, margin_db: float) -> Bools:
        threshold = min(max(loud - range_db, quiet + margin_db), loud - SPEECH_RANGE_DB)
        return log_energy > max(threshold * NATS_PER_DB, SILENCE)

    near_speech = _window_sums(above(options.range_db, options.margin_db), 2) > 0
    return near_speech & above(options.range_db + 5, options.margin_db - 1)


def holds_speech(log_energy: Floats) -> bool:
    """Whether the level (T,) rises and falls as syllables do; not so for silence, hum or hiss.

    Digital silence is ignored, and a running median removes clicks. Any other sound whose
    level varies, such as music, passes.
    """
    audible = log_energy[log_energy > SILENCE]
    if len(audible) < 2 * SMOOTHING_FRAMES:
        return False
    windows = np.lib.stride_tricks.sliding_window_view(audible, SMOOTHING_FRAMES)
    levels = np.sort(np.sort(windows)[:, SMOOTHING_FRAMES // 2])
    quiet, loud = levels[len(levels) // 20], levels[-SMOOTHING_FRAMES // 2]
    return bool(loud - quiet > SPEECH_RANGE_DB * NATS_PER_DB)


def _without_digital_silence(log_energy: Floats) -> Floats:
    """With no dither, runs of zeros all lie at the energy floor, far below any real pause."""
    floor = log_energy.min()
    above = log_energy[log_energy > floor]
    return above if floor < SILENCE and 0 < len(above) < len(log_energy) - 1 else log_energy


def _window_sums(flags: Bools, context: int) -> Floats:
    window = np.ones(2 * context + 1, np.float32)
    return np.convolve(flags.astype(np.float32), window)[context:-context]
