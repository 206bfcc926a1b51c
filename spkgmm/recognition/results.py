"""What a Recogniser answers. docs/recognition.md describes each field."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple


@dataclass(frozen=True, kw_only=True)
class Answer:
    """`score` is a natural log-likelihood ratio when `calibrated`."""

    audio: str
    score: float
    threshold: float | None
    calibrated: bool
    speech_seconds: float
    reason: str | None  # why there is no decision, and the remedy
    second_voice: bool
    warnings: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Verification(Answer):
    speaker: str
    decision: Literal["accept", "reject", "undecided"]
    accepted: bool


@dataclass(frozen=True)
class Candidate:
    speaker: str
    score: float


@dataclass(frozen=True, kw_only=True)
class Identification(Answer):
    """`speaker` is None unless `enrolled`. `score` is that of the `closest` enrolled speaker."""

    speaker: str | None
    enrolled: bool
    closest: str
    runners_up: tuple[Candidate, ...]


@dataclass(frozen=True)
class Enrolment:
    speaker: str
    speech_seconds: float  # in the model, with any earlier speech
    second_voice: bool
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Speaker:
    name: str
    speech_seconds: float
    date: datetime  # of the last enrolment


class Turn(NamedTuple):
    start: float
    end: float
    speaker: str  # `speaker1` and so on, unless `enrolled`
    enrolled: bool
