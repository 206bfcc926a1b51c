"""What every back end provides.

A back end is two frozen dataclasses with one `kind`: the settings that a preset gives, and the
trained back end that they fit. Both are listed in registry.py and in ../schema.toml.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from spkgmm.arrays import Arrays, Floats, Ints
from spkgmm.errors import SpkgmmError
from spkgmm.models.em import EmOptions
from spkgmm.models.gmm import Gmm
from spkgmm.systems.labels import Labels

# What a back end needs of each utterance: an array of a fixed size, or else its frames.
Statistics = Sequence[Floats] | Floats


class BackEnd(ABC):
    # True when a model and a probe are the same kind of vector, so one cohort serves both.
    is_symmetric: ClassVar[bool] = False

    def statistics(self, frames: Floats) -> Floats:
        return frames

    @abstractmethod
    def enroll(self, statistics: Statistics, languages: Sequence[str] | None) -> Arrays:
        """One speaker's model. Its arrays have the same shapes for every speaker."""

    def probes(self, statistics: Statistics) -> Arrays:
        """Test utterances, made ready for `score`."""
        lengths = np.array([len(each) for each in statistics])
        return {"frames": np.concatenate(statistics), "lengths": lengths}

    @abstractmethod
    def score(self, models: Arrays, probes: Arrays) -> Floats:
        """Scores (M, U) for models whose arrays are stacked."""

    def mixture(self, model: Arrays | None) -> Gmm:
        """A speaker's GMM, or the background's for None."""
        raise SpkgmmError("this system has no such GMM; `gmm-ubm` has both kinds")


class AdditiveBackEnd(BackEnd):
    """Its models come from sums over utterances, so more speech can be added later."""

    @abstractmethod
    def sums(self, statistics: Statistics) -> Floats:
        """Sufficient statistics: those of two sets of utterances add up to those of both."""

    @abstractmethod
    def model(self, sums: Floats) -> Arrays: ...

    def enroll(self, statistics: Statistics, languages: Sequence[str] | None) -> Arrays:
        return self.model(self.sums(statistics))


class VectorBackEnd(AdditiveBackEnd):
    """A score is a dot product, so one more trial costs next to nothing."""

    @abstractmethod
    def embed(self, statistics: Statistics) -> Floats:
        """Vectors (U, D) of unit length, whose cosines say how alike the voices are."""

    def probes(self, statistics: Statistics) -> Arrays:
        return {"vectors": self.embed(statistics)}

    def score(self, models: Arrays, probes: Arrays) -> Floats:
        return models["vectors"] @ probes["vectors"].T


class Settings(ABC):
    needs_statistics: ClassVar[bool] = True

    @property
    def ubm_options(self) -> EmOptions | None:
        """How to train the background model that `statistics` and `fit` get, if they need one."""
        return None

    def statistics(self, ubm: Gmm | None, frames: Floats) -> Floats:
        """The same statistics as the trained back end makes."""
        return frames

    @abstractmethod
    def fit(self, ubm: Gmm | None, statistics: Statistics, labels: Labels) -> Any:
        """Train the back end on background speech."""


def utterances_of(probes: Arrays) -> list[Floats]:
    """Undo `BackEnd.probes`."""
    return np.split(probes["frames"], np.cumsum(probes["lengths"])[:-1])


def count_and_sum(vectors: Floats) -> Floats:
    """(1 + D,), from (U, D)."""
    return np.insert(vectors.sum(axis=0), 0, len(vectors))


def take(statistics: Statistics, rows: Ints) -> Statistics:
    if isinstance(statistics, np.ndarray):
        return statistics[rows]
    return [statistics[row] for row in rows]


def stack(models: Sequence[Arrays]) -> Arrays:
    return {name: np.stack([model[name] for model in models]) for name in models[0]}


def gmm_arrays(gmm: Gmm) -> Arrays:
    return {"weights": gmm.weights, "means": gmm.means, "covariances": gmm.covariances}


def gmm_from(arrays: Arrays, index: Any = ...) -> Gmm:
    """The mixture at `index` of arrays that `gmm_arrays` made, stacked or not."""
    return Gmm(arrays["weights"][index], arrays["means"][index], arrays["covariances"][index])
