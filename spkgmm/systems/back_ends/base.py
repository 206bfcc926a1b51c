"""What every back end provides.

A back end is two frozen dataclasses with one `kind`: the settings that a preset gives, and the
trained back end that they fit. Their fields are the stored format.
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

# What a back end keeps of each utterance: its frames, or statistics of a fixed size.
Summaries = Sequence[Floats] | Floats


class BackEnd(ABC):
    # True when one more trial costs next to nothing, so that unasked pairs may be scored too.
    scores_vectors: ClassVar[bool] = False
    # True when a model and a probe are the same kind of vector, so one cohort serves both.
    is_symmetric: ClassVar[bool] = False

    def summarise(self, frames: Floats) -> Floats:
        return frames

    @abstractmethod
    def enroll(self, summaries: Summaries, languages: Sequence[str] | None) -> Arrays:
        """One speaker's model. Its arrays have the same shapes for every speaker."""

    def probes(self, summaries: Summaries) -> Arrays:
        """Test utterances, made ready for `score`."""
        lengths = np.array([len(each) for each in summaries])
        return {"frames": np.concatenate(summaries), "lengths": lengths}

    @abstractmethod
    def score(self, models: Arrays, probes: Arrays) -> Floats:
        """Scores (M, U) for models whose arrays are stacked."""

    def mixture(self, model: Arrays | None) -> Gmm:
        """A speaker's GMM, or the background's for None."""
        raise SpkgmmError("this system has no such GMM; `gmm-ubm` has both kinds")


class Settings(ABC):
    needs_summaries: ClassVar[bool] = True

    @property
    def ubm_options(self) -> EmOptions | None:
        """How to train the background model that `summarise` and `fit` get, if they need one."""
        return None

    def summarise(self, ubm: Gmm | None, frames: Floats) -> Floats:
        """The same summary as the trained back end makes."""
        return frames

    @abstractmethod
    def fit(self, ubm: Gmm | None, summaries: Summaries, labels: Labels) -> Any:
        """Train the back end on background speech."""


def utterances_of(probes: Arrays) -> list[Floats]:
    """Undo `BackEnd.probes`."""
    return np.split(probes["frames"], np.cumsum(probes["lengths"])[:-1])


def take(summaries: Summaries, rows: Ints) -> Summaries:
    if isinstance(summaries, np.ndarray):
        return summaries[rows]
    return [summaries[row] for row in rows]


def stack(models: Sequence[Arrays]) -> Arrays:
    return {name: np.stack([model[name] for model in models]) for name in models[0]}


def gmm_arrays(gmm: Gmm) -> Arrays:
    return {"weights": gmm.weights, "means": gmm.means, "covariances": gmm.covariances}


def gmm_from(arrays: Arrays, index: Any = ...) -> Gmm:
    """The mixture at `index` of arrays that `gmm_arrays` made, stacked or not."""
    return Gmm(arrays["weights"][index], arrays["means"][index], arrays["covariances"][index])
