"""A trained system, which enrols speakers and scores utterances. Threads may share one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from spkgmm.arrays import Arrays, Bools, Floats, Ints
from spkgmm.errors import SpkgmmError
from spkgmm.systems.analysis import NO_CONDITIONS, Utterance
from spkgmm.systems.back_ends import base
from spkgmm.systems.calibration import Calibration, qualities
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.reliability import Claim, Reliability
from spkgmm.systems.stream import SUMS, Stream


@dataclass(frozen=True)
class Model:
    """One speaker's arrays for each stream. `stack_models` adds a leading axis to them all."""

    streams: tuple[Arrays, ...]
    frames: Ints  # of speech
    conditions: Floats = field(default_factory=NO_CONDITIONS.copy)  # their average over that speech
    familiarity: float = 0.0  # likewise, of its sounds

    @property
    def can_extend(self) -> bool:
        """Whether more speech can be added without the earlier audio."""
        return all(SUMS in each for each in self.streams)

    def take(self, rows: Ints) -> "Model":
        """Some of a stack of models, given by distinct rows in order."""
        if len(rows) == len(self.frames):
            return self
        streams = tuple({name: each[name][rows] for name in each} for each in self.streams)
        return Model(streams, self.frames[rows], self.conditions[rows])


def stack_models(models: Sequence[Model]) -> Model:
    """Only what scoring needs."""
    streams = tuple(
        {name: np.stack([each[name] for each in stream]) for name in stream[0] if name != SUMS}
        for stream in zip(*(model.streams for model in models), strict=True)
    )
    frames = np.array([model.frames for model in models])
    return Model(streams, frames, np.array([model.conditions for model in models]))


@dataclass(frozen=True)
class System:
    config: SystemConfig
    dims: tuple[int, ...]  # of each stream's frames; empty when no data was seen
    streams: tuple[Stream, ...]
    calibration: Calibration | None
    notes: tuple[str, ...]  # what it was trained on, and what it had to go without
    background: Ints | None = None  # the sorted digests of the utterances that it was trained on
    reliability: Reliability | None = None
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
        heard = list(map(self._heard, utterances)) + ([earlier] if earlier else [])
        return replace(_pooled(heard), streams=tuple(streams))

    def score(self, models: Model, utterances: Sequence[Utterance]) -> Floats:
        """Scores (M, U) of stacked models: log-likelihood ratios, if the system is calibrated."""
        scores = np.stack(
            [
                stream.score(models.streams[index], self.statistics(utterances, index))
                for index, stream in enumerate(self.streams)
            ]
        )
        if not self.calibration:
            return np.average(scores, axis=0, weights=np.array(self.config.weights, np.float32))
        frames = np.array([each.speech_frames for each in utterances])
        tests = qualities(frames, np.array([each.conditions for each in utterances]))
        return self.calibration.apply(scores, qualities(models.frames, models.conditions), tests)

    def doubt(self, model: Model, test: Utterance, lead: float, *, by_prior: bool) -> str | None:
        """Why a score that is `lead` above the threshold decides nothing, and the remedy."""
        if self.reliability is None:
            return None
        familiarity = _pooled([model, self._heard(test)]).familiarity
        claim = Claim(model.conditions, test.conditions, familiarity)
        return self.reliability.doubt(claim, lead, by_prior=by_prior)

    def threshold_for(self, false_accept_rate: float) -> float:
        if self.reliability is None:
            raise SpkgmmError(
                "this system keeps no calibration data, so it cannot choose a false-accept rate; "
                "run `spkgmm adapt` on it"
            )
        return self.reliability.threshold_for(false_accept_rate)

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

    def _heard(self, utterance: Utterance) -> Model:
        """All of a model but its streams."""
        known, stream = self.reliability and self.reliability.sounds, self.config.sounds_stream
        familiarity = 0.0
        if known and stream is not None:
            familiarity = known.sounds.familiarity(utterance.frames[stream])
        return Model((), np.array(utterance.speech_frames), utterance.conditions, familiarity)


def _pooled(models: Sequence[Model]) -> Model:
    frames = np.array([each.frames for each in models])
    shares = frames / frames.sum()
    conditions = (shares @ [each.conditions for each in models]).astype(np.float32)
    familiarity = float(shares @ [each.familiarity for each in models])
    return Model((), np.array(frames.sum()), conditions, familiarity)
