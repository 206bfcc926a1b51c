"""The scoring step: every trial's score, in trial order."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, compress
from pathlib import Path

import numpy as np

from spkgmm import parallel
from spkgmm.arrays import Floats
from spkgmm.artifacts import faults
from spkgmm.artifacts.faults import Faults
from spkgmm.artifacts.fingerprint import file_state, fingerprint
from spkgmm.artifacts.outputs import is_current, is_stream, scratch_for, write_file
from spkgmm.audio.channels import Channel
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError, examples
from spkgmm.evaluation.names import find_utterances, utterances_named
from spkgmm.evaluation.scores import SCORES_START, write_scores
from spkgmm.evaluation.trials import Trials, read_trials
from spkgmm.frames.frame_store import FrameStore
from spkgmm.frames.sources import read_data
from spkgmm.frames.spooling import spool
from spkgmm.frames.stamps import data_fingerprint
from spkgmm.frames.trial_scores import ModelFile, trial_scores
from spkgmm.recognition.model_folder import ModelFolder
from spkgmm.systems.store import load_system, system_files
from spkgmm.systems.system import Model, System, stack_models
from spkgmm.training.notes import UNCALIBRATED

logger = logging.getLogger(__name__)

_MODELS_AT_ONCE = 200


def score(
    system_folder: Path,
    models_folder: Path | None,
    data_folder: Path,
    trials_path: Path,
    path: Path,
    *,
    trial_columns: str | None = None,
    channel: Channel | None = None,
    skip_bad: bool = False,
) -> None:
    """With no `models_folder`, the trials pair utterances, and the first is enrolled alone."""
    system, data = load_system(system_folder), read_data(data_folder, channel)
    files = [trials_path, *(sorted(models_folder.glob("[!.]*.npz")) if models_folder else ())]
    speech = data_fingerprint(data, system.config.extractors)
    stamp = fingerprint(system.identity, speech, [*map(file_state, files)], trial_columns, skip_bad)
    if trials_path.is_file() and is_current(path, stamp):
        logger.info("%s is up to date", path)
        return
    inputs = chain(files, system_files(system_folder), data.inputs())
    with write_file(path, inputs, like=SCORES_START, stamp=stamp) as new, scratch_for(path) as work:
        trials = read_trials(trials_path, trial_columns)
        folder = ModelFolder(models_folder, system.identity) if models_folder else None
        kept, scores, skipped = _scored(system, folder, data, trials, work, skip_bad)
        write_scores(new, kept, scores)
        if not is_stream(path):
            faults.record(skipped, path.with_name(f"{path.name}.skipped"))
        elif skipped:
            logger.warning("skipped %s", ", ".join(skipped))
    if len(kept) < len(trials):
        logger.warning("left out %d trials", len(trials) - len(kept))
    if system.config.calibrate and not system.calibrated:
        logger.warning(UNCALIBRATED)


def _scored(
    system: System,
    folder: ModelFolder | None,
    data: DataDir,
    trials: Trials,
    work: Path,
    skip_bad: bool,
) -> tuple[Trials, Floats, Faults]:
    """The trials that can be scored, their scores, and what is wrong with the rest."""
    names = trials.tests if folder else trials.tests + trials.models
    utts = dict(zip(names, utterances_named(names, data), strict=True))
    ids = _speakers(trials.models, folder, data) if folder else [utts[n] for n in trials.models]
    bad = _unenrolled(folder, ids, skip_bad) if folder else {}
    only = set(utts.values())
    store = spool(data, system.config, work, skip_bad=skip_bad, only=only, as_tests=True)
    system.check_dims(store.dims)
    _report_background(system, store)
    if folder:
        stacks = _read_models(folder, [each for each in ids if each not in bad])
    else:
        bad |= store.skipped
        stacks = _enrol_each(system, store, [each for each in ids if each not in bad], data, bad)
    models = ModelFile.write(work / "models", stacks)
    faults.refuse(bad, "utterance", skip_bad=skip_bad)

    has_model = np.array([each not in bad for each in ids])
    has_test = np.array([utts[test] in store.segments for test in trials.tests])
    rows = trials.model_index
    if skipped := bad | store.skipped:
        usable = has_model[trials.model_index] & has_test[trials.test_index]
        if not usable.any():
            raise SpkgmmError(f"no trial is left without {examples(skipped)}; repair them")
        trials, rows = trials.subset(usable), (np.cumsum(has_model) - 1)[rows[usable]]
    stored = replace(trials, model_index=rows, tests=[utts[test] for test in trials.tests])
    return trials, trial_scores(system, models, store, stored), skipped


def _speakers(names: list[str], folder: ModelFolder, data: DataDir) -> list[str]:
    """A path names the model that was enrolled under the id of that file's utterance."""
    unknown = [name for name in names if not folder.has(name)]
    found = dict(zip(unknown, find_utterances(unknown, data), strict=True))
    return [found.get(name, name) for name in names]


def _unenrolled(folder: ModelFolder, speakers: list[str], skip_bad: bool) -> Faults:
    missing = [speaker for speaker in speakers if not folder.has(speaker)]
    folder.read([] if skip_bad else missing)  # refuses them, or the folder, before the long work
    return dict.fromkeys(missing, f"is not enrolled in {folder.path}")


def _read_models(folder: ModelFolder, speakers: list[str]) -> Iterator[Model]:
    for batch in _batches(speakers):
        models = folder.read(batch)
        yield stack_models([models[speaker] for speaker in batch])


def _enrol_each(
    system: System, store: FrameStore, utts: list[str], data: DataDir, bad: Faults
) -> Iterator[Model]:
    """Stacks of one-utterance models. Those that cannot be made are added to `bad`."""
    languages = data.tables.get("utt2lang", {})
    tasks = [
        (store.subset(batch), [(utt, languages.get(utt)) for utt in batch])
        for batch in _batches(utts)
    ]
    work = partial(_enrol_batch, system)
    for stack, failed in parallel.run(work, tasks, "enrolling", once=True):
        bad |= failed
        if stack:
            yield stack


def _enrol_batch(
    system: System, task: tuple[FrameStore, list[tuple[str, str | None]]]
) -> tuple[Model | None, Faults]:
    store, languages = task
    models, bad = [], {}
    for utt, language in languages:
        try:
            models.append(system.enroll(store.read([utt]), [language] if language else None))
        except SpkgmmError as error:
            bad[utt] = str(error)
    return stack_models(models) if models else None, bad


def _batches(ids: list[str]) -> Iterable[list[str]]:
    return (ids[at : at + _MODELS_AT_ONCE] for at in range(0, len(ids), _MODELS_AT_ONCE))


def _report_background(system: System, store: FrameStore) -> None:
    heard = system.was_trained_on([each.digest for each in store.segments.values()])
    if heard.any():
        logger.warning(
            "%d utterance(s) were in the system's background, which flatters their scores: %s",
            heard.sum(),
            examples(compress(store.segments, heard)),
        )
