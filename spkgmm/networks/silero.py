"""Telling speech from other sounds, with the Silero VAD network."""

from functools import cache
from importlib.machinery import PathFinder
from itertools import pairwise
from pathlib import Path

import numpy as np
import soxr

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.errors import SpkgmmError
from spkgmm.features.framing import FrameGrid, Signal
from spkgmm.networks.runtime import Graph

RATE = 16000
STEP, CONTEXT = 512, 64  # the samples of one decision, and the earlier ones that it also hears
STEP_SECONDS = STEP / RATE
BLOCK_STEPS = 512  # up to 16 s are read and levelled at a time
ROUND_STEPS = 8  # blocks are multiples of this, as each new length is compiled
LOUD_RMS = 0.2  # a block's loud steps are brought to this level
CLICK_STEPS = 2  # this many louder steps do not set the level
POSSIBLE = 0.35  # the probability that bounds a stretch
# It is speech if so many of its steps pass any one level. Barks and notes mislead more briefly.
LEVELS, NEEDED_STEPS, NEEDED_IN_A_WORD = (0.5, 0.7, 0.85), (10, 5, 3), (5, 4, 3)
WORD_SECONDS = 3  # a recording this short may hold one syllable, and gives few chances to err
NEAR_STEPS = 100  # two weak stretches this close are likely to be words
NEEDED_IF_DOUBTFUL, DOUBTFUL = 4, 0.75
MARGIN_STEPS = 4  # the network misses weak beginnings and ends


def speech_frames(signal: Signal, grid: FrameGrid) -> Floats:
    """For each frame (T,) of the grid, 1 if its centre is in speech, and otherwise 0.

    In a recording with no sure speech, what may yet be a word gets DOUBTFUL.
    """
    probabilities = speech_probabilities(signal, grid.rate)
    runs, value = _sure_runs(probabilities), 1.0
    if not len(runs):
        runs, value = _runs(probabilities > POSSIBLE), DOUBTFUL
        runs = runs[np.diff(runs)[:, 0] >= NEEDED_IF_DOUBTFUL]
    centres = (grid.centre(0) + grid.shift * np.arange(grid.count(len(signal)))) / grid.rate
    edges = _regions(runs, len(probabilities)).ravel()
    return (np.searchsorted(edges, centres, side="right") % 2 * value).astype(np.float32)


def speech_regions(signal: Signal, rate: int) -> Floats:
    """(N, 2): where each stretch of sure speech starts and ends, in seconds, in order and apart."""
    probabilities = speech_probabilities(signal, rate)
    return np.minimum(_regions(_sure_runs(probabilities), len(probabilities)), len(signal) / rate)


def _sure_runs(probabilities: Floats) -> Ints:
    runs = _runs(probabilities > POSSIBLE)
    passed = np.cumsum(np.append(0, probabilities)[:, None] > LEVELS, axis=0)
    counts: Ints = passed[runs[:, 1]] - passed[runs[:, 0]]
    is_like_word = np.any(counts >= NEEDED_IN_A_WORD, axis=1)
    runs, is_sure = runs[is_like_word], np.any(counts[is_like_word] >= NEEDED_STEPS, axis=1)
    are_near = runs[1:, 0] - runs[:-1, 1] < NEAR_STEPS
    is_sure[1:] |= are_near
    is_sure[:-1] |= are_near
    return runs[is_sure | (len(probabilities) * STEP_SECONDS <= WORD_SECONDS)]


def _regions(runs: Ints, steps: int) -> Floats:
    is_speech = np.zeros(steps, bool)
    for start, stop in runs:
        is_speech[max(start - MARGIN_STEPS, 0) : stop + MARGIN_STEPS] = True
    return _runs(is_speech) * STEP_SECONDS


def speech_probabilities(signal: Signal, rate: int) -> Floats:
    """The probability of speech in each 32 ms of a signal, whatever its gain."""
    steps = -(-len(signal) * RATE // (rate * STEP))
    rounds, blocks = -(-steps // ROUND_STEPS), -(-steps // BLOCK_STEPS)
    probabilities = np.empty(rounds * ROUND_STEPS, np.float32)
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    for first, last in pairwise(
        ROUND_STEPS * (n * rounds // (blocks or 1)) for n in range(blocks + 1)
    ):
        windows = _levelled(_windows(signal, rate, first, last))
        probabilities[first:last], hidden, cell = _network()(windows, hidden, cell)
    return probabilities[:steps]


def _windows(signal: Signal, rate: int, first: int, last: int) -> Floats:
    """(steps, CONTEXT + STEP) samples at the network's rate, with silence past the ends."""
    start, stop = first * STEP - CONTEXT, last * STEP
    samples = np.asarray(signal[max(start, 0) * rate // RATE : stop * rate // RATE], np.float32)
    samples = samples - samples.mean()
    if rate != RATE:
        samples = soxr.resample(samples, rate, RATE)
    padded = np.zeros(stop - start, np.float32)
    inside = padded[max(-start, 0) :]
    inside[: len(samples)] = samples[: len(inside)]
    return np.lib.stride_tricks.sliding_window_view(padded, CONTEXT + STEP)[::STEP]


def _levelled(windows: Floats) -> Floats:
    levels = np.sort(np.sqrt(np.vecdot(windows, windows) / windows.shape[1]))
    return windows * np.float32(LOUD_RMS / max(levels[-1 - CLICK_STEPS], 1.0))


def _runs(flags: Bools) -> Ints:
    """(N, 2): the start and stop of each run of true flags."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


@cache
def _network() -> Graph:
    package = PathFinder.find_spec("silero_vad")  # importing it would import torch
    if package is None or package.origin is None:
        raise SpkgmmError("the speech detector is missing; run `pip install silero-vad`")
    return Graph(Path(package.origin).parent / "data" / "silero_vad_16k_sequence.onnx", exact=True)
