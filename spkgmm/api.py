"""The commands as Python functions. `jobs` is `--nj`, and defaults to all cores."""

from collections.abc import Mapping
from pathlib import Path

from spkgmm.audio.channels import Channel
from spkgmm.parallel import workers
from spkgmm.recognition.recogniser import Recogniser
from spkgmm.recognition.results import (
    Candidate,
    Enrolment,
    Identification,
    Speaker,
    Turn,
    Verification,
)
from spkgmm.steps import adaptation, enrolment, features, scoring, training
from spkgmm.steps.evaluation import compare_scores, evaluate
from spkgmm.systems.config import load_config

__all__ = [
    "Candidate",
    "Enrolment",
    "Identification",
    "Recogniser",
    "Speaker",
    "Turn",
    "Verification",
    "adapt",
    "compare_scores",
    "enroll",
    "evaluate",
    "make_mfcc",
    "score",
    "score_pairs",
    "train",
]


def make_mfcc(
    data: Path | str,
    *,
    config: Path | str | None = None,
    channel: Channel | None = None,
    skip_bad: bool = False,
    jobs: int | None = None,
) -> None:
    """Write DATA/feats.scp, with the options of a Kaldi conf file."""
    with workers(jobs):
        features.make_mfcc(Path(data), config, channel=channel, skip_bad=skip_bad)


def train(
    data: Path | str,
    output: Path | str,
    *,
    system: Path | str = "default",
    settings: Mapping[str, object] | None = None,
    kaldi_feats: bool = False,
    ubm: str | None = None,
    ubm_iterations: int = 0,
    ubm_passes: int = 0,
    channel: Channel | None = None,
    skip_bad: bool = False,
    jobs: int | None = None,
) -> tuple[str, ...]:
    """Train a preset, or a system described in a TOML file, on background speakers.

    Returns the system's notes on what it had to learn from. `ubm_passes` is another name for
    `ubm_iterations`.
    """
    config = load_config(system, settings)
    with workers(jobs):
        return training.train(
            Path(data),
            Path(output),
            config,
            kaldi_feats=kaldi_feats,
            ubm_file=ubm,
            ubm_iterations=ubm_iterations or ubm_passes,
            channel=channel,
            skip_bad=skip_bad,
        )


def adapt(
    system: Path | str,
    data: Path | str,
    output: Path | str,
    *,
    channel: Channel | None = None,
    skip_bad: bool = False,
    jobs: int | None = None,
) -> tuple[str, ...]:
    """Refit the cohort and calibration on about ten speakers recorded as yours are."""
    with workers(jobs):
        return adaptation.adapt(
            *map(Path, (system, data, output)), channel=channel, skip_bad=skip_bad
        )


def enroll(
    system: Path | str,
    data: Path | str,
    models: Path | str,
    *,
    replace: bool = False,
    channel: Channel | None = None,
    skip_bad: bool = False,
    jobs: int | None = None,
) -> None:
    """Add or replace one model for each speaker in DATA. `replace` removes all other models."""
    paths = map(Path, (system, data, models))
    with workers(jobs):
        enrolment.enroll(*paths, replace=replace, channel=channel, skip_bad=skip_bad)


def score(
    system: Path | str,
    models: Path | str,
    data: Path | str,
    trials: Path | str,
    scores: Path | str,
    *,
    channel: Channel | None = None,
    skip_bad: bool = False,
    jobs: int | None = None,
) -> None:
    """Write `model utterance score` for each trial, in the trials' order."""
    paths = map(Path, (system, models, data, trials, scores))
    with workers(jobs):
        scoring.score(*paths, channel=channel, skip_bad=skip_bad)


def score_pairs(
    system: Path | str,
    data: Path | str,
    trials: Path | str,
    scores: Path | str,
    *,
    channel: Channel | None = None,
    skip_bad: bool = False,
    jobs: int | None = None,
) -> None:
    """Like `score`, for trials that pair two utterances of DATA."""
    paths = map(Path, (data, trials, scores))
    with workers(jobs):
        scoring.score(Path(system), None, *paths, channel=channel, skip_bad=skip_bad)
