"""What a system says about the data that it had, and what it had to go without."""

import numpy as np

from spkgmm.systems import cohort
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.labels import Labels, groups
from spkgmm.systems.system import System
from spkgmm.training import held_out

UNCALIBRATED = "Scores are uncalibrated: they rank trials, but are not log-likelihood ratios."
CALIBRATION_NEEDS = f"{held_out.MIN_SPEAKERS} speakers with two or more recordings each"
_ENOUGH_SPEAKERS = 20


def on_background(system: System, offered: Labels, used: Labels) -> tuple[str, ...]:
    """`used` is the share of the background that the back ends saw."""
    config = system.config
    if not config.needs_background:
        return "This system has no background model, so it learnt nothing here.", UNCALIBRATED
    speakers = len(np.unique(offered.speakers))
    languages = [language for language in np.unique(offered.languages) if language]
    spoken = f"in {', '.join(languages)}" if languages else "with no language labels"
    recordings, recordings_used = (len(np.unique(each.origins)) for each in (offered, used))
    notes = [f"Trained on {recordings} stretches of speech by {speakers} speaker(s), {spoken}."]
    if languages and not any(len(set(offered.languages[r])) > 1 for r in groups(offered.speakers)):
        notes.append(
            "The background is monolingual: no speaker shows how a voice changes with language."
        )
    if speakers < _ENOUGH_SPEAKERS:
        notes.append(f"That is few speakers; expect fewer errors with {_ENOUGH_SPEAKERS} or more.")
    if 0 < recordings_used < recordings:
        notes.append(
            f"Only the UBM used them all; the back end used {recordings_used}, spread over the "
            "speakers, to stay within memory_mb."
        )
    if config.cohort.method != "none" and speakers < cohort.MIN_SPEAKERS:
        notes.append(f"Scores are not normalised: a cohort needs {cohort.MIN_SPEAKERS} speakers.")
    if system.calibrated:
        return *notes, f"It is calibrated {_calibration_trials(used)}."
    remedy = (
        f"Calibration needs {CALIBRATION_NEEDS}."
        if config.calibrate
        else "See --set calibrate=true."
    )
    return *notes, f"{UNCALIBRATED} {remedy}"


def on_adaptation(labels: Labels) -> str:
    speakers = len(np.unique(labels.speakers))
    return f"Adapted to {speakers} speakers, and calibrated {_calibration_trials(labels)}."


def _calibration_trials(labels: Labels) -> str:
    if held_out.has_sessions(labels):
        return "across the sessions of utt2session"
    return "without real sessions (see utt2session), so it may reject speakers on another day"


def without_audio(wanted: SystemConfig, reduced: SystemConfig) -> list[str]:
    lost = {
        "pitch": wanted.lead.log_f0 or wanted.lead.voiced_only,
        "the speech gate": wanted.lead.gate != "none",
        "augmentation": wanted.augmentation.count > 0,
        "its other streams": len(wanted.streams) > len(reduced.streams),
        "a VAD, as there is no vad.scp": reduced.lead.vad == "none",
    }
    losses = " and ".join(name for name, is_lost in lost.items() if is_lost)
    return ["It reads Kaldi's features" + (f", and goes without {losses}." if losses else ".")]
