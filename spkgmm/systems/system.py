"""A trained system, which enrols speakers and scores utterances. Threads may share one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from spkgmm.arrays import Arrays, Bools, Floats, Ints
from spkgmm.errors import SpkgmmError
from spkgmm.systems.analysis import Utterance
from spkgmm.systems.back_ends import base
from spkgmm.systems.calibration import Calibration, Evidence
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.stream import SUMS, Stream


@dataclass(frozen=True)
class Model:
    """One speaker's arrays for each stream. `stack_models` adds a leading axis to them all."""

    streams: tuple[Arrays, ...]
    frames: Ints  # of speech

    @property
    def can_extend(self) -> bool:
        """Whether more speech can be added without the earlier audio."""
        return all(SUMS in each for each in self.streams)

    def take(self, rows: Ints) -> "Model":
        """Some of a stack of models, given by distinct rows in order."""
        if len(rows) == len(self.frames):
            return self
        streams = tuple({name: each[name][rows] for name in each} for each in self.streams)
        return Model(streams, self.frames[rows])


def stack_models(models: Sequence[Model]) -> Model:
    """Only what scoring needs."""
    streams = tuple(
        {name: np.stack([each[name] for each in stream]) for name in stream[0] if name != SUMS}
        for stream in zip(*(model.streams for model in models), strict=True)
    )
    return Model(streams, np.array([model.frames for model in models]))


@dataclass(frozen=True)
class System:
    config: SystemConfig
    dims: tuple[int, ...]  # of each stream's frames; empty when no data was seen
    streams: tuple[Stream, ...]
    calibration: Calibration | None
    notes: tuple[str, ...]  # what it was trained on, and what it had to go without
    background: Ints | None = None  # the sorted digests of the utterances that it was trained on
    identity: str = field(default="", compare=False)  # once loaded; models name it

    @property
    def calibrated(self) -> bool:
        return self.calibration is not None

    @property
    def scores_vectors(self) -> bool:
        return all(isinstance(stream.back_end, base.VectorBackEnd) for stream in self.streams)

    def enroll(
        self,
        utterances: Sequence[Utterance],
        languages: Sequence[str] | None = None,
        earlier: Model | None = None,
    ) -> Model:
        """One speaker's model, which adds to an `earlier` one that `can_extend`."""
        if earlier and not earlier.can_extend:
            raise SpkgmmError("this model cannot be added to; enrol again with all of the audio")
        streams = []
        for index, stream in enumerate(self.streams):
            before = earlier.streams[index] if earlier else None
            streams.append(stream.enroll(self.statistics(utterances, index), languages, before))
        frames = sum(each.speech_frames for each in utterances)
        return Model(tuple(streams), np.array(frames + (earlier.frames if earlier else 0)))

    def score(self, models: Model, utterances: Sequence[Utterance]) -> Floats:
        """Scores (M, U) of stacked models: log-likelihood ratios, if the system is calibrated."""
        scores = np.stack(
            [
                stream.score(models.streams[index], self.statistics(utterances, index))
                for index, stream in enumerate(self.streams)
            ]
        )
        test_frames = np.array([each.speech_frames for each in utterances])
        evidence = Evidence(scores, self.config.weights, models.frames, test_frames)
        return self.calibration.apply(evidence) if self.calibration else evidence.average

    def embed(self, utterances: Sequence[Utterance]) -> Floats:
        """Unit vectors (U, D), whose cosine is the weighted average of the streams' cosines."""
        shares, vectors = np.divide(self.config.weights, sum(self.config.weights)), []
        for index, stream in enumerate(self.streams):
            if not isinstance(stream.back_end, base.VectorBackEnd):
                raise SpkgmmError(
                    f"a {stream.back_end.kind} back end makes no embeddings; use a system that "
                    "does, such as pretrained, default or ivector"
                )
            embeddings = stream.back_end.embed(self.statistics(utterances, index))
            vectors.append(embeddings * np.sqrt(shares[index]))
        return np.hstack(vectors, dtype=np.float32)

    def statistics(self, utterances: Sequence[Utterance], stream: int) -> list[Floats]:
        back_end = self.streams[stream].back_end
        return [back_end.statistics(each.frames[stream]) for each in utterances]

    def was_trained_on(self, digests: Sequence[int]) -> Bools:
        """Which of the utterances with these digests were in the background."""
        return np.isin(digests, [] if self.background is None else self.background)

    def check_dims(self, dims: tuple[int, ...]) -> None:
        for name, found, trained in zip(self.config.streams, dims, self.dims, strict=False):
            if found != trained:
                raise SpkgmmError(
                    f"these features give frames of {found} dimensions, and stream {name} was "
                    f"trained on {trained}; make them as its training features were made"
                )
