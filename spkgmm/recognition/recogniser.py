"""Verifying and identifying the speaker of an audio file."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from spkgmm.arrays import Floats
from spkgmm.artifacts.fingerprint import file_state
from spkgmm.audio.reading import open_signals
from spkgmm.errors import SpkgmmError
from spkgmm.recognition.model_folder import ModelFolder
from spkgmm.systems.analysis import Analysis, require_speech
from spkgmm.systems.front_end import NoSpeechError
from spkgmm.systems.store import load_system_and_identity
from spkgmm.systems.system import Model, stack_models


@dataclass(frozen=True)
class Verification:
    """`score` is a natural log-likelihood ratio when `calibrated`."""

    audio: str
    speaker: str
    decision: Literal["accept", "reject", "undecided"]
    accepted: bool
    score: float
    threshold: float | None
    calibrated: bool
    speech_seconds: float


@dataclass(frozen=True)
class Identification:
    """`speaker` is None for a stranger. `score` is that of the `closest` enrolled speaker."""

    audio: str
    speaker: str | None
    closest: str
    score: float
    threshold: float | None
    calibrated: bool
    speech_seconds: float


class Recogniser:
    """A system and its enrolled speakers, loaded once to answer many questions."""

    def __init__(self, system: Path | str, models: Path | str) -> None:
        self._system, identity = load_system_and_identity(Path(system))
        self._models = ModelFolder(Path(models), identity)
        self._everyone: tuple[object, list[str], Model] | None = None
        if tables := self._system.config.tables:
            raise SpkgmmError(f"{system} reads {tables[0]}, not audio; use `spkgmm score`")

    def verify(
        self,
        speaker: str,
        audio: Path | str,
        *,
        prior: float = 0.5,
        threshold: float | None = None,
        channel: int | None = None,
    ) -> Verification:
        """Decide whether `speaker` is talking, given the `prior` probability that they are.

        Uncalibrated scores allow no decision, unless you give a `threshold`.
        """
        threshold = self._threshold(prior, threshold, rivals=1)
        model = stack_models([self._models.read([speaker])[speaker]])
        scores, seconds = self._score(model, Path(audio), channel)
        score = float(scores[0])
        accepted = threshold is not None and score > threshold
        return Verification(
            str(audio),
            speaker,
            "undecided" if threshold is None else "accept" if accepted else "reject",
            accepted,
            score,
            threshold,
            self._system.calibrated,
            seconds,
        )

    def identify(
        self,
        audio: Path | str,
        *,
        prior: float = 0.5,
        threshold: float | None = None,
        channel: int | None = None,
    ) -> Identification:
        """Name who is talking, given the `prior` probability that they are enrolled at all.

        Uncalibrated scores always name the closest speaker, unless you give a `threshold`.
        """
        names, models = self.load_everyone()
        threshold = self._threshold(prior, threshold, rivals=len(names))
        scores, seconds = self._score(models, Path(audio), channel)
        closest, score = names[scores.argmax()], float(scores.max())
        speaker = closest if threshold is None or score > threshold else None
        calibrated = self._system.calibrated
        return Identification(str(audio), speaker, closest, score, threshold, calibrated, seconds)

    def load_everyone(self) -> tuple[list[str], Model]:
        """The speakers now enrolled, and their models. They are read again after any change."""
        state = file_state(self._models.path)
        if self._everyone is None or state != self._everyone[0]:
            models = self._models.read_all()
            self._everyone = state, list(models), stack_models(list(models.values()))
        return self._everyone[1:]

    def _threshold(self, prior: float, given: float | None, rivals: int) -> float | None:
        """The score at which one of the `rivals`, who share the prior, outweighs a stranger."""
        if not 0 < prior < 1:
            raise SpkgmmError(f"the prior is {prior}; give a probability between 0 and 1")
        if given is not None and not math.isfinite(given):
            raise SpkgmmError(f"the threshold is {given}; give a finite number")
        if given is not None or not self._system.calibrated:
            return given
        return math.log(rivals * (1 - prior) / prior)

    def _score(self, models: Model, audio: Path, channel: int | None) -> tuple[Floats, float]:
        config = self._system.config
        channel = config.channel if channel is None else channel
        with open_signals(audio, rates=config.rates, channel=channel) as signals:
            try:
                utterance = Analysis.of(config, signals).utterance()
                require_speech(utterance.speech_seconds)
            except NoSpeechError as error:
                raise SpkgmmError(f"{audio} {error}") from error
        return self._system.score(models, [utterance])[:, 0], utterance.speech_seconds
