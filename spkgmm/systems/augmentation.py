"""Copies of background speech that teach a system what is not the speaker."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError
from spkgmm.features import augment

_SNR_RANGE_DB = (10, 40)


class Variant(NamedTuple):
    speed: float = 1.0
    degraded: bool = False
    cropped: bool = False  # so that calibration meets short speech


@dataclass(frozen=True)
class Augmentation:
    channels: int = 0  # copies through a random channel, with noise
    speeds: tuple[float, ...] = ()  # one more copy at one of these; each makes a new speaker

    def __post_init__(self) -> None:
        if not 0 <= self.channels <= 20 or not all(0.5 <= speed <= 2 for speed in self.speeds):
            raise SpkgmmError("give 0 to 20 channels, and speeds from 0.5 to 2")

    @property
    def count(self) -> int:
        return self.channels + bool(self.speeds)

    def copies(self, samples: Floats, rate: int) -> Iterator[tuple[Variant, Floats]]:
        rng = np.random.default_rng(augment.seed_from(samples))
        for _ in range(self.channels):
            yield Variant(degraded=True), _degraded(samples, rate, rng)
        if self.speeds:
            speed, degrade = (
                float(rng.choice(self.speeds)),
                self.channels > 0 and rng.random() < 0.5,
            )
            changed = augment.change_speed(samples, speed)
            yield Variant(speed, degrade), _degraded(changed, rate, rng) if degrade else changed


def _degraded(samples: Floats, rate: int, rng: np.random.Generator) -> Floats:
    """The noise is in the room, where a telephone's band limits it too, or in the recorder."""
    snr_db = rng.uniform(*_SNR_RANGE_DB)
    if rng.random() < 0.5:
        return augment.random_channel(
            augment.add_noise(samples, rate, rng, snr_db=snr_db), rate, rng
        )
    return augment.add_noise(augment.random_channel(samples, rate, rng), rate, rng, snr_db=snr_db)
