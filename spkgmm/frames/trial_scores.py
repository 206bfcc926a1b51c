"""Scoring a trial list in parallel, with the tests' frames and the models both on disk."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spkgmm import parallel
from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.evaluation.trials import Trials
from spkgmm.frames.frame_store import FrameStore
from spkgmm.systems.system import Model, System

_BATCH_FRAMES = 40_000
_BATCH_TESTS = 500
_BATCH_PAIRS = 1_000_000
_PAIRS_PER_TRIAL = 100  # vectors are scored in whole rectangles, however sparse the list
_MODEL_BYTES = 200_000_000  # of the models that a task holds at once
_SMALL_FRAMES = 400_000  # times the GMMs that each meets; fewer are quicker without workers


@dataclass(frozen=True)
class ModelFile:
    """Stacked models as the rows of one file, of which each task reads only what it needs."""

    path: Path
    row: np.dtype[Any]

    @classmethod
    def write(cls, path: Path, stacks: Iterable[Model]) -> "ModelFile":
        row = np.dtype([])
        with path.open("wb") as file:
            for stack in stacks:
                columns = {"frames": stack.frames, "conditions": stack.conditions} | {
                    f"{index} {name}": array
                    for index, arrays in enumerate(stack.streams)
                    for name, array in arrays.items()
                }
                layout = [(name, array.dtype, array.shape[1:]) for name, array in columns.items()]
                row = row if row.names else np.dtype(layout, align=True)
                np.rec.fromarrays(list(columns.values()), row).tofile(file)
        return cls(path, row)

    def read(self, rows: Ints, streams: int) -> Model:
        """Distinct rows, in order."""
        stored = np.asarray(np.memmap(self.path, self.row, "r"))
        is_run = rows[-1] - rows[0] + 1 == len(rows)
        chosen = stored[rows[0] : rows[-1] + 1] if is_run else stored[rows]
        model = Model(tuple({} for _ in range(streams)), chosen["frames"], chosen["conditions"])
        for column in (self.row.names or ())[2:]:
            index, name = column.split()
            model.streams[int(index)][name] = chosen[column]
        return model


class _Batch(NamedTuple):
    """Some tests, and for each of their trials the row of its model and of its test."""

    tests: list[str]
    store: FrameStore
    model_rows: Ints
    test_rows: Ints


def trial_scores(system: System, models: ModelFile, store: FrameStore, trials: Trials) -> Floats:
    """The trials' `model_index` gives rows of `models`, and `store` has their tests."""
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
    small = (frames * meetings).sum() < _SMALL_FRAMES and len(batches) < 10
    work = partial(_score_batch, system, models)
    scores = np.empty(len(trials), np.float32)
    done = parallel.run(work, batches, "scoring", small=small, once=True)
    scores[order] = np.concatenate(list(done))
    return scores


def _batch_bounds(frames: Ints, trial_counts: Ints, models: int) -> Iterator[tuple[int, int]]:
    """Runs of tests whose frames, and whose scores against all their models, stay small."""
    first = held_frames = held_trials = 0
    for last, (length, count) in enumerate(zip(frames, trial_counts, strict=True), 1):
        held_frames += length
        held_trials += count
        is_full = held_frames >= _BATCH_FRAMES or last - first >= _BATCH_TESTS
        pairs = min(models, held_trials) * (last - first)
        if is_full or pairs >= min(_BATCH_PAIRS, _PAIRS_PER_TRIAL * held_trials):
            yield first, last
            first, held_frames, held_trials = last, 0, 0
    if first < len(frames):
        yield first, len(frames)


def _score_batch(system: System, models: ModelFile, batch: _Batch) -> Floats:
    utterances = batch.store.read(batch.tests)
    needed, model_rows = np.unique(batch.model_rows, return_inverse=True)
    wanted = np.zeros((len(needed), len(utterances)), bool)
    wanted[model_rows, batch.test_rows] = True
    scores = np.empty(wanted.shape, np.float32)
    most = max(1, _MODEL_BYTES // models.row.itemsize)
    for rows, columns in _rectangles(wanted | system.scores_vectors):
        tests = [utterances[column] for column in columns]
        for some in np.split(rows, range(most, len(rows), most)):
            stack = models.read(needed[some], len(system.streams))
            scores[np.ix_(some, columns)] = system.score(stack, tests)
    return scores[model_rows, batch.test_rows]


def _rectangles(wanted: Bools) -> Iterator[tuple[Ints, Ints]]:
    """Group the tests that meet the same models."""
    groups: dict[bytes, list[int]] = {}
    for column, models in enumerate(wanted.T):
        groups.setdefault(models.tobytes(), []).append(column)
    for columns in groups.values():
        yield np.flatnonzero(wanted[:, columns[0]]), np.array(columns)
