"""A trained system: enrol speakers from frames, and score frames against their models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Arrays, Floats, Ints
from spkgmm.errors import SpkgmmError
from spkgmm.systems.back_ends import base
from spkgmm.systems.calibration import Calibration, Evidence
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.stream import Stream

# One utterance: its finished frames (T, D) for each stream.
Frames = Sequence[Floats]


@dataclass(frozen=True)
class Model:
    """One speaker's arrays for each stream. `stack_models` adds a leading axis to them all."""

    streams: tuple[Arrays, ...]
    frames: Ints

    def take(self, rows: Ints) -> "Model":
        """Some of a stack of models, given by distinct rows in order."""
        if len(rows) == len(self.frames):
            return self
        streams = tuple({name: each[name][rows] for name in each} for each in self.streams)
        return Model(streams, self.frames[rows])


def stack_models(models: Sequence[Model]) -> Model:
    streams = zip(*(model.streams for model in models), strict=True)
    return Model(tuple(map(base.stack, streams)), np.array([model.frames for model in models]))


@dataclass(frozen=True)
class System:
    config: SystemConfig
    dims: tuple[int, ...]  # of each stream's frames; empty when no data was seen
    streams: tuple[Stream, ...]
    calibration: Calibration | None
    notes: tuple[str, ...]  # what it was trained on, and what it had to go without

    @property
    def calibrated(self) -> bool:
        return self.calibration is not None

    @property
    def scores_vectors(self) -> bool:
        return all(stream.back_end.scores_vectors for stream in self.streams)

    def enroll(self, utterances: Sequence[Frames], languages: Sequence[str] | None = None) -> Model:
        streams = tuple(
            stream.enroll(self.summarise(utterances, index), languages)
            for index, stream in enumerate(self.streams)
        )
        return Model(streams, np.array(sum(len(each[0]) for each in utterances)))

    def score(self, models: Model, utterances: Sequence[Frames]) -> Floats:
        """Scores (M, U) of stacked models: log-likelihood ratios, if the system is calibrated."""
        scores = np.stack(
            [
                stream.score(models.streams[index], self.summarise(utterances, index))
                for index, stream in enumerate(self.streams)
            ]
        )
        test_frames = np.array([len(each[0]) for each in utterances])
        evidence = Evidence(scores, self.config.weights, models.frames, test_frames)
        return self.calibration.apply(evidence) if self.calibration else evidence.average

    def summarise(self, utterances: Sequence[Frames], stream: int) -> list[Floats]:
        return [self.streams[stream].back_end.summarise(each[stream]) for each in utterances]

    def check_dims(self, dims: tuple[int, ...]) -> None:
        if self.dims and dims != self.dims:
            raise SpkgmmError(
                f"these features give frames of {dims[0]} dimensions, and the system was trained "
                f"on {self.dims[0]}; make them as its training features were made"
            )
