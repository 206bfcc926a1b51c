"""Kaldi's analysis windows, triangular filterbank and cepstral transform."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Floats

# Each takes a phase that runs from 0 to 2 pi, and the Blackman coefficient.
WINDOWS: dict[str, Callable[[Floats, float], Floats]] = {
    "povey": lambda phase, _: (0.5 - 0.5 * np.cos(phase)) ** 0.85,
    "hamming": lambda phase, _: 0.54 - 0.46 * np.cos(phase),
    "hanning": lambda phase, _: 0.5 - 0.5 * np.cos(phase),
    "sine": lambda phase, _: np.sin(phase / 2),
    "rectangular": lambda phase, _: np.ones_like(phase),
    "blackman": lambda phase, a: a - 0.5 * np.cos(phase) + (0.5 - a) * np.cos(2 * phase),
}


def window(kind: str, length: int, blackman_coeff: float = 0.42) -> Floats:
    return WINDOWS[kind](np.linspace(0, 2 * np.pi, length), blackman_coeff).astype(np.float32)


@dataclass(frozen=True)
class Filterbank:
    """Triangles from `low` to `high` Hz, with Kaldi's VTLN warp.

    They are evenly spaced in log(1 + Hz / corner), which for a corner of 700 is the mel scale.
    """

    bins: int
    low: float
    high: float
    corner: float
    warp: float
    warp_low: float
    warp_high: float

    @property
    def knees(self) -> tuple[float, float]:
        """Frequencies between these are divided by `warp`; the band's ends stay put."""
        return self.warp_low * max(1, self.warp), self.warp_high * min(1, self.warp)

    def weights(self, rate: int, fft_size: int) -> Floats:
        """(bins, fft_size // 2): what each triangle takes from each bin of a power spectrum."""
        low, high = self._to_scale(np.array([self.low, self.high]))
        edges = np.linspace(low, high, self.bins + 2)[:, None]
        if self.warp != 1:
            warped = [self.low, *(knee / self.warp for knee in self.knees), self.high]
            edges = self._to_scale(
                np.interp(self.corner * np.expm1(edges), [self.low, *self.knees, self.high], warped)
            )
        points = self._to_scale(np.arange(fft_size // 2) * (rate / fft_size))
        rising = (points - edges[:-2]) / (edges[1:-1] - edges[:-2])
        falling = (edges[2:] - points) / (edges[2:] - edges[1:-1])
        return np.minimum(rising, falling).clip(min=0).astype(np.float32)

    def _to_scale(self, hz: Floats) -> Floats:
        return np.log1p(hz / self.corner)


def cepstral_transform(bins: int, cepstra: int, lifter: float) -> Floats:
    """(bins, cepstra): the orthonormal DCT-II, followed by a sinusoidal lifter."""
    order = np.arange(cepstra)
    transform = np.sqrt(2 / bins) * np.cos(np.pi / bins * np.outer(np.arange(bins) + 0.5, order))
    transform[:, 0] /= np.sqrt(2)
    if lifter:
        transform *= 1 + lifter / 2 * np.sin(np.pi * order / lifter)
    return transform.astype(np.float32)
