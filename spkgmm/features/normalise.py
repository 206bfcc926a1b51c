"""Cepstral mean and variance normalisation, as in Kaldi's apply-cmvn and apply-cmvn-sliding."""

from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Floats

VARIANCE_FLOOR = 1e-10
BLOCK = 4096  # frames at a time in float64


@dataclass(frozen=True)
class Moments:
    """A count of frames, with their sums (D,) and sums of squares (D,). Moments add."""

    count: float
    sums: Floats
    squares: Floats

    @classmethod
    def of(cls, frames: Floats) -> "Moments":
        if len(frames) > BLOCK:
            return cls.of(frames[: len(frames) // 2]) + cls.of(frames[len(frames) // 2 :])
        precise, ones = frames.astype(np.float64), np.ones(len(frames))
        return cls(len(frames), ones @ precise, ones @ np.square(precise))

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.count + other.count, self.sums + other.sums, self.squares + other.squares
        )


def normalise(frames: Floats, moments: Moments | None = None, *, variance: bool = False) -> Floats:
    """Centre frames (T, D), and scale them if asked, by `moments` or else by their own."""
    moments = moments or Moments.of(frames)
    count = moments.count or 1
    return _standardised(frames, moments.sums / count, moments.squares / count, variance)


def normalise_sliding(frames: Floats, *, window: int = 300, variance: bool = False) -> Floats:
    """Normalise each frame by the `window` around it, which shifts to fit at the edges."""
    count = len(frames)
    if count <= window:
        return normalise(frames, variance=variance)
    result = np.empty_like(frames)
    for first in range(0, count, BLOCK):
        rows = slice(first, min(first + BLOCK, count))
        starts = (np.arange(rows.start, rows.stop) - window // 2).clip(0, count - window)
        nearby = frames[starts[0] : starts[-1] + window].astype(np.float64)
        starts -= starts[0]
        means = _running_means(nearby, window)[starts]
        squares = _running_means(np.square(nearby), window)[starts] if variance else means
        result[rows] = _standardised(frames[rows], means, squares, variance)
    return result


def _running_means(frames: Floats, window: int) -> Floats:
    totals = np.zeros((len(frames) + 1, frames.shape[1]))
    np.cumsum(frames, axis=0, out=totals[1:])
    return (totals[window:] - totals[:-window]) / window


def _standardised(frames: Floats, mean: Floats, mean_square: Floats, variance: bool) -> Floats:
    centred = frames - mean.astype(frames.dtype)
    if variance:
        deviation = np.sqrt(np.maximum(mean_square - mean * mean, VARIANCE_FLOOR))
        centred /= deviation.astype(frames.dtype)
    return centred
