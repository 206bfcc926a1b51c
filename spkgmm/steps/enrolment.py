"""The enrolment step: one model for each speaker, trained in parallel."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from spkgmm import parallel
from spkgmm.artifacts import faults
from spkgmm.artifacts.faults import Faults
from spkgmm.artifacts.publish import scratch
from spkgmm.errors import SpkgmmError
from spkgmm.frames.frame_store import FrameStore
from spkgmm.frames.sources import read_data
from spkgmm.frames.spooling import spool
from spkgmm.recognition.model_folder import ModelFolder
from spkgmm.systems.store import load_system_and_identity
from spkgmm.systems.system import Model, System, stack_models

logger = logging.getLogger(__name__)

_TASKS_WANTED = 32
_SMALL_FRAMES = 400_000  # times the iterations over them; fewer are quicker without workers
_ITERATIONS_WITHOUT_UBM = 20
_CHECKED_SPEAKERS = 30
_ALARMING_SHARE = 0.3

Enrolments = Mapping[str, Sequence[str]]  # each model's utterances
_Task = tuple[Enrolments, FrameStore, Mapping[str, str] | None]


def enroll(
    system_folder: Path,
    data_folder: Path,
    folder: Path,
    *,
    channel: int | None = None,
    skip_bad: bool = False,
) -> None:
    system, identity = load_system_and_identity(system_folder)
    models = ModelFolder(folder, identity)
    models.check_can_add()
    data = read_data(data_folder, channel)
    with scratch(folder.parent) as work:
        store = spool(data, system.config, work, skip_bad=skip_bad)
        usable = {
            speaker: [utt for utt in utts if utt in store.segments]
            for speaker, utts in data.spk2utt.items()
        }
        enrolled, bad = try_to_enroll(system, store, usable, data.tables.get("utt2lang"))
        _check_calibration(system, store, usable, enrolled)
    faults.refuse(bad, "speaker", skip_bad=skip_bad and bool(enrolled))
    models.add(enrolled)
    faults.record(bad | store.skipped, folder / "skipped")
    logger.info("enrolled %d speaker(s) in %s", len(enrolled), folder)


def enroll_models(
    system: System,
    store: FrameStore,
    enrolments: Enrolments,
    languages: Mapping[str, str] | None = None,
) -> dict[str, Model]:
    """Like `try_to_enroll`, but a model that cannot be trained is an error."""
    models, bad = try_to_enroll(system, store, enrolments, languages)
    faults.refuse(bad, "speaker")
    return models


def try_to_enroll(
    system: System,
    store: FrameStore,
    enrolments: Enrolments,
    languages: Mapping[str, str] | None = None,
) -> tuple[dict[str, Model], Faults]:
    """The models that could be trained, and the reasons for the rest."""
    system.check_dims(store.dims)
    names, tasks, frames = list(enrolments), [], 0
    step = 1 + len(names) // _TASKS_WANTED
    for first in range(0, len(names), step):
        share = {name: enrolments[name] for name in names[first : first + step]}
        part = store.subset(utt for utts in share.values() for utt in utts)
        spoken = languages and {utt: languages.get(utt, "") for utt in part.segments}
        tasks.append((share, part, spoken or None))
        frames += part.total_frames
    iterations = sum(
        1 if each.ubm_options else _ITERATIONS_WITHOUT_UBM for each in system.config.back_ends
    )
    small = frames * iterations < _SMALL_FRAMES
    models: dict[str, Model] = {}
    bad: Faults = {}
    for done, failed in parallel.run(partial(_enroll, system), tasks, "enrolling", small=small):
        models |= done
        bad |= failed
    return models, bad


def _check_calibration(
    system: System, store: FrameStore, enrolments: Enrolments, models: Mapping[str, Model]
) -> None:
    """Audio unlike the background sounds all alike to a system, and the speakers can show that."""
    names = list(models)[:: 1 + len(models) // _CHECKED_SPEAKERS]
    if not system.calibrated or len(names) < 5:
        return
    tests = store.read(enrolments[name][0] for name in names)
    scores = system.score(stack_models([models[name] for name in names]), tests)
    if (accepted := (scores[~np.eye(len(names), dtype=bool)] > 0).mean()) > _ALARMING_SHARE:
        logger.warning(
            "these speakers pass for each other in %.0f%% of trials at even odds. If they are "
            "different people, the calibration does not fit this audio and `verify` will accept "
            "impostors: train on a background that was recorded like it",
            100 * accepted,
        )


def _enroll(system: System, task: _Task) -> tuple[dict[str, Model], Faults]:
    enrolments, store, languages = task
    models, bad = {}, {}
    for name, utts in enrolments.items():
        if not utts:
            bad[name] = "has no usable utterance"
            continue
        try:
            spoken = [languages[utt] for utt in utts] if languages else None
            models[name] = system.enroll(store.read(utts), spoken)
        except SpkgmmError as error:
            bad[name] = str(error)
    return models, bad
