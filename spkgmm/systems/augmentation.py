"""Copies of background speech that teach a system what is not the speaker."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError
from spkgmm.features import augment

_SNR_RANGE_DB = (15, 45)


class Variant(NamedTuple):
    speed: float = 1.0
    degraded: bool = False


@dataclass(frozen=True)
class Augmentation:
    channels: int = 0  # copies through a random channel, with noise
    speeds: tuple[float, ...] = ()  # a copy at each speed, which counts as another speaker

    def __post_init__(self) -> None:
        if not 0 <= self.channels <= 20 or not all(0.5 <= speed <= 2 for speed in self.speeds):
            raise SpkgmmError("give 0 to 20 channels, and speeds from 0.5 to 2")

    @property
    def count(self) -> int:
        return self.channels + len(self.speeds)

    def copies(self, samples: Floats, rate: int) -> Iterator[tuple[Variant, Floats]]:
        rng = np.random.default_rng(augment.seed_from(samples))
        for _ in range(self.channels):
            coloured = augment.random_channel(samples, rate, rng)
            noisy = augment.add_noise(coloured, rate, rng, snr_db=rng.uniform(*_SNR_RANGE_DB))
            yield Variant(degraded=True), noisy
        for speed in self.speeds:
            yield Variant(speed), augment.change_speed(samples, speed)
