"""Fitting a system to stored frames: its streams, and their calibration on held-out speakers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spkgmm import parallel
from spkgmm.arrays import Floats, Ints
from spkgmm.datadir.directory import DataDir
from spkgmm.frames.frame_store import FrameStore
from spkgmm.models.em import EmOptions
from spkgmm.models.gmm import Gmm
from spkgmm.systems import notes
from spkgmm.systems.augmentation import Variant
from spkgmm.systems.calibration import Calibration, fit_calibration
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.held_out import Fold, plan_folds
from spkgmm.systems.labels import Labels
from spkgmm.systems.stream import Stream, fit_stream
from spkgmm.systems.system import System
from spkgmm.training import background
from spkgmm.training.ubm import fit_to_sample, train_ubm


def fit_system(
    config: SystemConfig, data: DataDir, frames: FrameStore, given_ubm: Gmm | None = None
) -> System:
    offered = _Background(config, frames, background.label(data, frames), given_ubm)
    ubms = [offered.ubm(index, train_ubm) for index in range(len(config.streams))]
    rows: Ints = np.arange(0)
    if config.needs_statistics:
        rows = background.within_memory(frames, offered.labels, config, ubms)
    chosen = offered.take(rows)
    streams = tuple(chosen.fit(index, ubm) for index, ubm in enumerate(ubms))
    calibration = _calibrate(chosen) if config.calibrate else None
    remarks = notes.on_background(
        config, offered.labels, chosen.labels, calibrated=bool(calibration)
    )
    dims = frames.dims if frames.segments else ()
    originals = (each for each in frames.segments.values() if each.variant == Variant())
    digests = np.unique([each.digest for each in originals]) if config.needs_background else None
    return System(config, dims, streams, calibration, tuple(remarks), digests)


@dataclass(frozen=True)
class _Background:
    """Segments of speech in the order of their labels."""

    config: SystemConfig
    frames: FrameStore
    labels: Labels
    given_ubm: Gmm | None

    def take(self, rows: Ints) -> "_Background":
        keys = list(self.frames.segments)
        frames = self.frames.subset(keys[row] for row in rows)
        return _Background(self.config, frames, self.labels.take(rows), self.given_ubm)

    def ubm(self, stream: int, train: Callable[[FrameStore, int, EmOptions], Gmm]) -> Gmm | None:
        if (options := self.config.back_ends[stream].ubm_options) is None:
            return None
        return self.given_ubm or train(self._heard_by(stream).frames, stream, options)

    def fit(self, stream: int, ubm: Gmm | None) -> Stream:
        settings, heard = self.config.back_ends[stream], self._heard_by(stream)
        statistics = background.statistics(heard.frames, stream, settings, ubm)
        return fit_stream(settings, self.config.cohort, ubm, statistics, heard.labels)

    def _heard_by(self, stream: int) -> "_Background":
        """Another tool's features of an augmented copy are merely the original's."""
        if self.config.front_ends[stream].table:
            return self.take(np.flatnonzero(self.labels.is_original))
        return self

    def score_held_out(self, task: tuple[Fold, int]) -> Floats:
        """The UBM is fitted again too, as even it scores its own speakers differently."""
        fold, stream = task
        training, keys = self.take(fold.training), list(self.frames.segments)
        return fold.score(
            training.fit(stream, training.ubm(stream, fit_to_sample)),
            lambda row: next(self.frames.stream([keys[row]], stream)),
            self.labels,
        )


def _calibrate(chosen: _Background) -> Calibration | None:
    folds, streams = plan_folds(chosen.labels), range(len(chosen.config.streams))
    tasks = [(fold, stream) for fold in folds for stream in streams]
    scores = list(parallel.run(chosen.score_held_out, tasks, "calibration"))
    by_fold = [
        np.stack(scores[at : at + len(streams)]) for at in range(0, len(tasks), len(streams))
    ]
    evidence = [
        fold.evidence(each, chosen.config.weights, chosen.labels)
        for fold, each in zip(folds, by_fold, strict=True)
    ]
    return fit_calibration(evidence) if evidence else None
