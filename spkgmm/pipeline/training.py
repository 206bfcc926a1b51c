"""The training step: background data in, a self-contained system folder out."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from spkgmm import parallel
from spkgmm.arrays import Ints
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.datadir import DataDir
from spkgmm.kaldi.gmm_files import read_gmm
from spkgmm.models.gmm import Gmm
from spkgmm.pipeline import background, faults
from spkgmm.pipeline.fingerprint import fingerprint
from spkgmm.pipeline.frame_store import FrameStore
from spkgmm.pipeline.frames import spool
from spkgmm.pipeline.publish import publish_into, scratch
from spkgmm.pipeline.sources import read_data
from spkgmm.pipeline.stamps import data_fingerprint
from spkgmm.pipeline.ubm import train_ubms
from spkgmm.systems import notes, store
from spkgmm.systems.back_ends.base import Summaries, take
from spkgmm.systems.back_ends.registry import AnySettings
from spkgmm.systems.calibration import fit_calibration
from spkgmm.systems.cohort import CohortOptions
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.front_end import tracks_of
from spkgmm.systems.held_out import Fold, plan_folds
from spkgmm.systems.labels import Labels
from spkgmm.systems.stream import Stream, fit_stream
from spkgmm.systems.system import System

logger = logging.getLogger(__name__)

_STAMP_FILE = ".stamp"


def train(
    data_folder: Path,
    folder: Path,
    config: SystemConfig,
    *,
    kaldi_feats: bool = False,
    ubm_file: str | None = None,
    channel: int | None = None,
    skip_bad: bool = False,
) -> None:
    data = read_data(data_folder, channel)
    losses: list[str] = []
    if kaldi_feats:
        reduced = config.without_audio(has_vad="vad.scp" in data.tables)
        config, losses = reduced, notes.without_audio(config, reduced)
    ubm = Gmm(*read_gmm(ubm_file)) if ubm_file else None
    given = ubm and [each.tobytes() for each in (ubm.weights, ubm.means, ubm.covariances)]
    stamp = fingerprint(
        config, given, skip_bad, data_fingerprint(data, tracks_of(config.front_ends))
    )
    if (system := _finished(folder, stamp)) is not None:
        logger.info("%s is up to date", folder)
    else:
        with publish_into(folder, store.SYSTEM_FILE) as partial, scratch(partial) as work:
            frames = background_frames(config, data, work, skip_bad=skip_bad)
            system = fit_system(config, data, frames, ubm)
            system = replace(system, notes=(*system.notes, *losses))
            identity = store.save_system(system, partial)
            (partial / _STAMP_FILE).write_text(f"{stamp} {identity}")
        faults.record(frames.skipped, folder / "skipped")
    for note in system.notes:
        logger.info("%s", note)


def train_system(
    config: SystemConfig, data: DataDir | None, folder: Path, *, skip_bad: bool = False
) -> System:
    """Train in memory, with `folder` as scratch. `data` is None if the system needs none."""
    data = data or DataDir({"utt2spk": {}})
    with scratch(folder) as work:
        return fit_system(config, data, background_frames(config, data, work, skip_bad=skip_bad))


def background_frames(
    config: SystemConfig, data: DataDir, folder: Path, *, skip_bad: bool = False
) -> FrameStore:
    if not config.needs_background and not config.front_ends[0].table:
        return FrameStore(folder, {})
    augmented = background.to_augment(data, config)
    return spool(data, config, folder, skip_bad=skip_bad, augmented=augmented)


def fit_system(
    config: SystemConfig, data: DataDir, frames: FrameStore, ubm: Gmm | None = None
) -> System:
    """Fit every stream, once on all speakers and once for each fold that calibration holds out."""
    dims = frames.dims if frames.pieces else ()
    everything = background.label(data, list(frames.pieces.values()))
    ubms = _ubms(config, frames, ubm)
    rows: Ints = np.arange(0)
    if config.needs_summaries:
        rows = background.within_memory(frames, everything, config, ubms)
    labels, chosen = everything.take(rows), frames.subset(np.array(list(frames.pieces))[rows])
    folds = plan_folds(labels) if config.calibrate else []
    streams, held_out = [], []
    for index, settings in enumerate(config.back_ends):
        summaries = background.summarise(chosen, index, settings, ubms[index])
        fitting = _Fitting(settings, config.cohort, ubms[index], summaries, labels)
        stream, *scores = parallel.run(fitting.run, [None, *folds], "back end")
        streams.append(stream)
        held_out.append(scores)
    evidence = [
        fold.evidence(np.stack(scores), labels)
        for fold, *scores in zip(folds, *held_out, strict=True)
    ]
    calibration = fit_calibration(evidence) if evidence else None
    remarks = notes.on_background(config, everything, labels, calibrated=bool(evidence))
    return System(config, dims, tuple(streams), calibration, tuple(remarks))


@dataclass(frozen=True)
class _Fitting:
    settings: AnySettings
    cohort: CohortOptions
    ubm: Gmm | None
    summaries: Summaries
    labels: Labels

    def run(self, fold: Fold | None) -> Any:
        """The stream fitted to everyone, or the scores of a fold under one fitted to the rest."""
        if fold is None:
            return self._fit(self.summaries, self.labels)
        stream = self._fit(take(self.summaries, fold.training), self.labels.take(fold.training))
        return fold.score(stream, self.summaries, self.labels)

    def _fit(self, summaries: Summaries, labels: Labels) -> Stream:
        return fit_stream(self.settings, self.cohort, self.ubm, summaries, labels)


def _ubms(config: SystemConfig, frames: FrameStore, given: Gmm | None) -> Sequence[Gmm | None]:
    wanted = {i: each.ubm_options for i, each in enumerate(config.back_ends) if each.ubm_options}
    if given is None:
        trained = train_ubms(frames, wanted)
        return [trained.get(index) for index in range(len(config.streams))]
    if list(wanted) != [0] or len(config.streams) > 1:
        raise SpkgmmError("--ubm needs a system with one UBM: gmm-ubm, isv or ivector")
    if given.means.shape[1] != frames.dims[0]:
        raise SpkgmmError(
            f"the UBM has {given.means.shape[1]} dimensions and the frames have {frames.dims[0]}; "
            "match its front end with --set, as in --set delta_order=0"
        )
    return [given]


def _finished(folder: Path, stamp: str) -> System | None:
    with suppress(OSError, ValueError, SpkgmmError):
        system, identity = store.load_system_and_identity(folder)
        if (folder / _STAMP_FILE).read_text() == f"{stamp} {identity}":
            return system
    return None
