"""The enrolment step: one model for each speaker, trained in parallel."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from spkgmm import parallel
from spkgmm.artifacts import faults
from spkgmm.artifacts.faults import Faults
from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.artifacts.outputs import is_current, scratch_for
from spkgmm.audio.channels import Channel
from spkgmm.errors import SpkgmmError, examples
from spkgmm.frames.frame_store import FrameStore
from spkgmm.frames.sources import read_data
from spkgmm.frames.spooling import spool
from spkgmm.frames.stamps import data_fingerprint
from spkgmm.recognition.enrolment import build_model, own_speech, voices_of
from spkgmm.recognition.model_folder import ModelFolder
from spkgmm.recognition.second_voice import Voice
from spkgmm.systems.store import load_system
from spkgmm.systems.system import Model, System

logger = logging.getLogger(__name__)

_SEARCHED_SECONDS = 3.5  # corpora hold many shorter utterances, and those seldom a second voice
_TASKS_WANTED = 32
_SMALL_FRAMES = 400_000  # times the iterations over them; fewer are quicker without workers
_ITERATIONS_WITHOUT_UBM = 20

Enrolments = Mapping[str, Sequence[str]]  # each model's segments
_Task = tuple[Enrolments, FrameStore, Mapping[str, str] | None]
_Done = tuple[dict[str, Model], Faults, dict[str, str]]  # models, failures, notes on utterances


def enroll(
    system_folder: Path,
    data_folder: Path,
    folder: Path,
    *,
    replace: bool = False,
    channel: Channel | None = None,
    skip_bad: bool = False,
) -> None:
    """With `replace`, the folder ends up with these speakers and no others."""
    system, data = load_system(system_folder), read_data(data_folder, channel)
    config, stamp = system.config, ""
    if replace:
        stamp = fingerprint(system.identity, skip_bad, data_fingerprint(data, config.extractors))
    if is_current(folder, stamp):
        logger.info("%s is up to date", folder)
        return
    ModelFolder(folder, None if replace else system.identity).is_empty()  # refuses early
    split = partial(voices_of, system, min_seconds=_SEARCHED_SECONDS)
    with scratch_for(folder) as work:
        store = spool(data, config, work, skip_bad=skip_bad, split=split)
        enrolments: dict[str, list[str]] = {speaker: [] for speaker in data.spk2utt}
        for key, segment in store.segments.items():
            enrolments[data.utt2spk[segment.utt]].append(key)
        enrolled, bad, notes = _enroll_all(system, store, enrolments, data.tables.get("utt2lang"))
    faults.refuse(bad, "speaker", skip_bad=skip_bad and bool(enrolled))
    models = ModelFolder(folder, system.identity, config.lead.frame_seconds)
    models.add(enrolled, skipped=bad | store.skipped, alone=replace, stamp=stamp)
    for utt, note in notes.items():
        logger.warning("%s %s", utt, note)
    is_known = system.was_trained_on([segment.digest for segment in store.segments.values()])
    if known := [key for key, flag in zip(store.segments, is_known, strict=True) if flag]:
        logger.warning("the system's background held %s, which flatters scores", examples(known))
    logger.info("enrolled %d speaker(s) in %s", len(enrolled), folder)


def _enroll_all(
    system: System, store: FrameStore, enrolments: Enrolments, languages: Mapping[str, str] | None
) -> _Done:
    system.check_dims(store.dims)
    names, tasks, frames = list(enrolments), [], 0
    step = 1 + len(names) // _TASKS_WANTED
    for first in range(0, len(names), step):
        batch = {name: enrolments[name] for name in names[first : first + step]}
        needed = store.subset(key for keys in batch.values() for key in keys)
        spoken = languages and {key: languages.get(key, "") for key in needed.segments}
        tasks.append((batch, needed, spoken or None))
        frames += needed.total_frames
    iterations = sum(
        1 if each.ubm_options else _ITERATIONS_WITHOUT_UBM for each in system.config.back_ends
    )
    small = frames * iterations < _SMALL_FRAMES
    whole: _Done = {}, {}, {}
    for models, bad, notes in parallel.run(
        partial(_enroll, system), tasks, "enrolling", small=small
    ):
        whole = whole[0] | models, whole[1] | bad, whole[2] | notes
    return whole


def _enroll(system: System, task: _Task) -> _Done:
    enrolments, store, languages = task
    models, bad, notes = {}, {}, dict[str, str]()
    for name, keys in enrolments.items():
        try:
            if not keys:
                raise SpkgmmError("has no usable utterance")
            speech, left_out = own_speech(system, _recordings(store, keys))
            models[name] = build_model(system, speech, languages)
            notes |= left_out
        except SpkgmmError as error:
            bad[name] = str(error)
    return models, bad, notes


def _recordings(store: FrameStore, keys: Sequence[str]) -> dict[str, list[Voice]]:
    recordings: dict[str, list[Voice]] = {}
    for (utt, _), voice in groupby(keys, lambda key: store.segments[key][:2]):
        recordings.setdefault(utt, []).append(store.read(voice))
    return recordings
