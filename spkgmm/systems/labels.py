"""What is known about each segment of background speech."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spkgmm.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Labels:
    """One row for each segment, augmented copies included. A missing label is an empty string."""

    speakers: NDArray[np.str_]
    languages: NDArray[np.str_]
    sessions: NDArray[np.str_]
    recordings: Ints
    origins: Ints  # the same for a segment and its copies
    speeds: Floats
    degraded: Bools  # passed through a random channel, with noise
    cropped: Bools
    frames: Ints
    conditions: Floats

    def __len__(self) -> int:
        return len(self.speakers)

    def take(self, rows: Ints) -> "Labels":
        return Labels(*(getattr(self, each.name)[rows] for each in fields(self)))

    @property
    def is_original(self) -> Bools:
        return (self.speeds == 1) & ~self.degraded & ~self.cropped

    @property
    def voices(self) -> Ints:
        """Classes from 0, in which a speaker at another speed counts as someone else."""
        return classes(self.speakers, self.speeds)


def classes(*columns: NDArray[Any]) -> Ints:
    """Number the distinct combinations of the columns from 0."""
    codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in columns])
    return np.unique(codes, axis=0, return_inverse=True)[1].ravel()


def groups(*columns: NDArray[Any]) -> list[Ints]:
    """The rows of each distinct combination of the columns."""
    numbers = classes(*columns)
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


def evenly(rows: Ints, most: int) -> Ints:
    """At most `most` of the rows, spread from first to last."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]
