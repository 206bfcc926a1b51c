"""The scoring step: every trial's score, in trial order."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from spkgmm import parallel
from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.artifacts import faults
from spkgmm.artifacts.publish import is_stream, publish_file, scratch_for
from spkgmm.audio.channels import Channel
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError, examples
from spkgmm.evaluation.names import resolve_ids
from spkgmm.evaluation.scores import write_scores
from spkgmm.evaluation.trials import Trials, read_trials
from spkgmm.frames.frame_store import FrameStore
from spkgmm.frames.sources import read_data
from spkgmm.frames.spooling import spool
from spkgmm.recognition.model_folder import ModelFolder
from spkgmm.systems.notes import UNCALIBRATED
from spkgmm.systems.store import SYSTEM_FILE, load_system
from spkgmm.systems.system import Model, System, stack_models

logger = logging.getLogger(__name__)

_BATCH_FRAMES = 40_000
_BATCH_TESTS = 500
_BATCH_PAIRS = 1_000_000
_SMALL_FRAMES = 1_000_000  # times the GMMs that each meets; fewer are quicker without workers


@dataclass(frozen=True)
class _Batch:
    """Some tests, and for each of their trials the row of its model and of its test."""

    tests: list[str]
    store: FrameStore
    model_rows: Ints
    test_rows: Ints


def score(
    system_folder: Path,
    models_folder: Path,
    data_folder: Path,
    trials_path: Path,
    path: Path,
    *,
    channel: Channel | None = None,
    skip_bad: bool = False,
) -> None:
    system = load_system(system_folder)
    data, trials = read_data(data_folder, channel), read_trials(trials_path)
    inputs = [
        trials_path,
        system_folder / SYSTEM_FILE,
        data_folder / "utt2spk",
        data_folder / "wav.scp",
    ]
    if path.resolve() in {each.resolve() for each in inputs}:
        raise SpkgmmError(
            f"the scores would overwrite {path}, which is an input; name another file"
        )
    folder = ModelFolder(models_folder, system.identity)
    speakers = _speakers_named(trials.models, folder, data)
    models = folder.read(speakers.values())
    utts = _utterances_named(trials.tests, data)
    with publish_file(path) as partial_path, scratch_for(path) as work:
        store = spool(
            data, system.config, work, skip_bad=skip_bad, only=set(utts.values()), as_tests=True
        )
        if store.skipped:
            usable = np.array([utts[test] in store.segments for test in trials.tests])
            logger.warning("left out %d trials", (~usable[trials.test_index]).sum())
            trials = trials.subset(usable[trials.test_index])
        by_id = replace(
            trials,
            models=[speakers[name] for name in trials.models],
            tests=[utts[name] for name in trials.tests],
        )
        write_scores(partial_path, trials, score_trials(system, models, store, by_id))
    if not is_stream(path):
        faults.record(store.skipped, path.with_name(f"{path.name}.skipped"))
    elif store.skipped:
        logger.warning("skipped %s", ", ".join(store.skipped))
    if system.config.calibrate and not system.calibrated:
        logger.warning(UNCALIBRATED)


def score_trials(
    system: System, models: Mapping[str, Model], store: FrameStore, trials: Trials
) -> Floats:
    system.check_dims(store.dims)
    stacked = stack_models([models[name] for name in trials.models])
    order = np.argsort(trials.test_index, kind="stable")
    frames = np.array([store.frame_counts[test] for test in trials.tests])
    trial_counts = np.bincount(trials.test_index, minlength=len(frames))
    ends = np.cumsum([0, *trial_counts])
    batches = []
    for first, last in _batch_bounds(frames, trial_counts, len(trials.models)):
        tests, rows = trials.tests[first:last], order[ends[first] : ends[last]]
        test_rows = trials.test_index[rows] - first
        batches.append(_Batch(tests, store.subset(tests), trials.model_index[rows], test_rows))
    meetings = 2 * len(system.streams) if system.scores_vectors else trial_counts
    small = (frames * meetings).sum() < _SMALL_FRAMES
    work = partial(_score_batch, system, stacked)
    scores = np.empty(len(trials), np.float32)
    scores[order] = np.concatenate(list(parallel.run(work, batches, "scoring", small=small)))
    return scores


def _batch_bounds(frames: Ints, trial_counts: Ints, models: int) -> Iterator[tuple[int, int]]:
    """Runs of tests whose frames, and whose scores against all their models, stay small."""
    first = held_frames = held_trials = 0
    for last, (length, count) in enumerate(zip(frames, trial_counts, strict=True), 1):
        held_frames += length
        held_trials += count
        is_full = held_frames >= _BATCH_FRAMES or last - first >= _BATCH_TESTS
        if is_full or min(models, held_trials) * (last - first) >= _BATCH_PAIRS:
            yield first, last
            first, held_frames, held_trials = last, 0, 0
    if first < len(frames):
        yield first, len(frames)


def _score_batch(system: System, models: Model, batch: _Batch) -> Floats:
    utterances = batch.store.read(batch.tests)
    needed, model_rows = np.unique(batch.model_rows, return_inverse=True)
    wanted = np.zeros((len(needed), len(utterances)), bool)
    wanted[model_rows, batch.test_rows] = True
    scores = np.empty(wanted.shape, np.float32)
    for rows, columns in _rectangles(wanted | system.scores_vectors):
        tests = [utterances[column] for column in columns]
        scores[np.ix_(rows, columns)] = system.score(models.take(needed[rows]), tests)
    return scores[model_rows, batch.test_rows]


def _rectangles(wanted: Bools) -> Iterator[tuple[Ints, Ints]]:
    """Group the tests that meet the same models."""
    groups: dict[bytes, list[int]] = {}
    for column, models in enumerate(wanted.T):
        groups.setdefault(models.tobytes(), []).append(column)
    for columns in groups.values():
        yield np.flatnonzero(wanted[:, columns[0]]), np.array(columns)


def _utterances_named(names: list[str], data: DataDir) -> dict[str, str]:
    """A VoxCeleb list names audio files, not utterances."""
    utts = dict(zip(names, resolve_ids(names, _audio_paths(data)), strict=True))
    if unknown := [name for name, utt in utts.items() if utt not in data.utt2spk]:
        raise SpkgmmError(
            f"the trials name {len(unknown)} utterance(s) that {data.locate('utt2spk')} lacks: "
            f"{examples(unknown)}; give the data directory that the trials were made for"
        )
    return utts


def _speakers_named(names: list[str], folder: ModelFolder, data: DataDir) -> dict[str, str]:
    """A path names the model that was enrolled under the id of that file's utterance."""
    unknown = [name for name in names if not folder.has(name)]
    found = resolve_ids(unknown, _audio_paths(data)) if unknown else []
    return {name: name for name in names} | dict(zip(unknown, found, strict=True))


def _audio_paths(data: DataDir) -> dict[str, str]:
    paths = data.tables.get("wav.scp", {})
    return {utt: paths.get(utt, "") for utt in data.utt2spk}
