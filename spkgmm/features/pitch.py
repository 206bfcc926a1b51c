"""Pitch from short-time autocorrelation, with a best path through each frame's candidates.

Boersma (1993), "Accurate short-term analysis of the fundamental frequency and the
harmonics-to-noise ratio of a sampled sound".
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.compiled.loops import compiled
from spkgmm.features import filters
from spkgmm.features.framing import FrameGrid, Signal, blocks
from spkgmm.features.options import PitchOptions
from spkgmm.features.spectra import RAW_ENERGY, Analyser

PERIODS_PER_WINDOW = 3
BAND_HZ = 4000  # only what lies below is used, so results are alike at every sample rate
LAG_RATE = 4 * BAND_HZ  # lags this close let a parabola find the top of a peak
CANDIDATES = 5  # voiced ones, per frame
COST_SHIFT_SECONDS = 0.01  # the frame shift for which costs are stated
LOUD_SHARE = 0.98  # the reference level is this quantile, so a click does not mute the speech


@dataclass(frozen=True)
class _Analysis:
    spectra: Analyser
    first_lag: int
    to_correlation: Floats  # (1 + lags, bins); row 0 gives the energy


def track_pitch(signal: Signal, grid: FrameGrid, options: PitchOptions) -> Floats:
    """(T, 2): F0 in Hz, 0 where unvoiced, and the strength of periodicity from 0 to 1."""
    count = grid.count(len(signal))
    if not count:
        return np.zeros((0, 2), np.float32)
    analysis = _analysis(grid, options)
    candidates = np.zeros((count, CANDIDATES, 2), np.float32)
    energies = np.empty(count, np.float32)
    for block in blocks(count):
        samples = grid.span(signal, block, analysis.spectra.length)
        correlation = analysis.to_correlation @ analysis.spectra(samples)[:RAW_ENERGY]
        energies[block] = correlation[0]
        _find_peaks(
            correlation,
            analysis.first_lag,
            options.voicing_threshold / 2,
            float(options.octave_cost),
            np.full(candidates[block].shape[:2], -np.inf),
            candidates[block],
        )
    per_frame = COST_SHIFT_SECONDS * grid.rate / grid.shift
    track = np.empty((count, 2), np.float32)
    _best_path(
        candidates,
        _unvoiced_scores(energies, options),
        float(options.octave_cost),
        np.log2(options.max_f0),
        options.octave_jump_cost * per_frame,
        options.voicing_change_cost * per_frame,
        np.full((2, CANDIDATES + 1), -np.inf),
        np.zeros((count, CANDIDATES + 1), np.uint8),
        track,
    )
    return track


def _unvoiced_scores(energies: Floats, options: PitchOptions) -> Floats:
    """The voicing threshold, raised in frames far quieter than the signal's loud ones."""
    rank = int(LOUD_SHARE * len(energies))
    loud = np.partition(energies, rank)[rank] or energies.max() or 1
    level = np.sqrt(energies / loud)
    slope = (1 + options.voicing_threshold) / options.silence_threshold
    return options.voicing_threshold + np.maximum(0, 2 - slope * level)


@lru_cache(maxsize=8)
def _analysis(grid: FrameGrid, options: PitchOptions) -> _Analysis:
    rate = grid.rate
    period = rate / options.min_f0
    window = filters.window("hanning", round(PERIODS_PER_WINDOW * period))
    size = 1 << int(len(window) + period).bit_length()
    hz = np.arange(min(size // 2, BAND_HZ * size // rate)) * rate / size
    first_lag = int(LAG_RATE / options.max_f0) - 1
    lags = np.array([0, *range(first_lag, int(LAG_RATE / options.min_f0) + 2)]) / LAG_RATE
    cosines = np.cos(2 * np.pi * np.outer(lags, hz))
    cosines[:, 0] /= 2  # every other bin stands for its negative frequency too
    of_window = cosines @ np.abs(np.fft.rfft(window, size)[: len(hz)]) ** 2
    to_correlation = cosines * (of_window[0] / of_window)[:, None]
    spectra = Analyser(grid.shift, window, size, np.eye(len(hz), size // 2))
    return _Analysis(spectra, first_lag, to_correlation.astype(np.float32))


@compiled
def _find_peaks(
    correlation: Floats,
    first_lag: int,
    least: float,
    octave_cost: float,
    scores: Floats,
    candidates: Floats,
) -> None:
    """Fill `candidates` (T, CANDIDATES, 2) with the log2 F0 and height of the best peaks."""
    energy = correlation[0]
    for row in range(2, len(correlation) - 1):
        below, at, above = correlation[row - 1], correlation[row], correlation[row + 1]
        for t in range(len(candidates)):
            if not ((at[t] > below[t]) & (at[t] >= above[t]) & (at[t] > least * energy[t])):
                continue
            rise, fall = at[t] - below[t], at[t] - above[t]
            offset = 0.5 * (rise - fall) / (rise + fall)
            height = (at[t] + 0.25 * (rise - fall) * offset) / energy[t]
            height = min(height, 1 / height)  # above 1 only where the level changes fast
            octave = np.log2(LAG_RATE / (first_lag + row - 1 + offset))
            score, slot = height + octave_cost * octave, CANDIDATES - 1
            if score <= scores[t, slot]:
                continue
            while slot > 0 and score > scores[t, slot - 1]:
                scores[t, slot] = scores[t, slot - 1]
                for field in range(2):
                    candidates[t, slot, field] = candidates[t, slot - 1, field]
                slot -= 1
            scores[t, slot], candidates[t, slot, 0], candidates[t, slot, 1] = score, octave, height


@compiled
def _best_path(
    candidates: Floats,
    unvoiced_scores: Floats,
    octave_cost: float,
    top_octave: float,
    jump_cost: float,
    change_cost: float,
    scratch: Floats,
    came_from: Ints,
    track: Floats,
) -> None:
    """Viterbi search over each frame's candidates and, as the last state, "unvoiced"."""
    count, unvoiced = len(candidates), CANDIDATES
    totals, updated = scratch[0], scratch[1]
    totals[unvoiced] = 0
    for t in range(count):
        for state in range(CANDIDATES + 1):
            voiced = state != unvoiced
            if voiced and candidates[t, state, 1] == 0:
                updated[state] = -np.inf
                continue
            best, origin = totals[unvoiced] - change_cost * (voiced and t > 0), unvoiced
            for previous in range(CANDIDATES):
                cost = change_cost
                if voiced:
                    cost = jump_cost * abs(candidates[t, state, 0] - candidates[t - 1, previous, 0])
                if totals[previous] - cost > best:
                    best, origin = totals[previous] - cost, previous
            if voiced:
                octaves_down = top_octave - candidates[t, state, 0]
                best += candidates[t, state, 1] - octave_cost * octaves_down
            else:
                best += unvoiced_scores[t]
            updated[state], came_from[t, state] = best, origin
        totals, updated = updated, totals
    state = int(np.argmax(totals))
    for t in range(count - 1, -1, -1):
        voiced = state != unvoiced
        track[t, 0] = 2.0 ** candidates[t, state, 0] if voiced else 0
        track[t, 1] = candidates[t, state if voiced else 0, 1]
        state = came_from[t, state]
