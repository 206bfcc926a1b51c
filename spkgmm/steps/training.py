"""The training step: background data in, a self-contained system folder out."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from spkgmm.artifacts import faults
from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.artifacts.publish import publish_into, scratch
from spkgmm.audio.channels import Channel
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.frames.frame_store import FrameStore
from spkgmm.frames.sources import read_data
from spkgmm.frames.spooling import spool
from spkgmm.frames.stamps import data_fingerprint
from spkgmm.kaldi.gmm_files import read_gmm
from spkgmm.models.em import EmOptions
from spkgmm.models.gmm import Gmm
from spkgmm.systems import notes, store
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.system import System
from spkgmm.training import background
from spkgmm.training.fitting import fit_system
from spkgmm.training.ubm import refine

logger = logging.getLogger(__name__)

_STAMP_FILE = ".stamp"


def train(
    data_folder: Path,
    folder: Path,
    config: SystemConfig,
    *,
    kaldi_feats: bool = False,
    ubm_file: str | None = None,
    ubm_iterations: int = 0,
    ubm_passes: int = 0,  # TRANSITION
    channel: Channel | None = None,
    skip_bad: bool = False,
) -> tuple[str, ...]:
    """Returns the system's notes on what it had to learn from."""
    ubm_iterations = ubm_iterations or ubm_passes  # TRANSITION
    if ubm_iterations and not ubm_file:
        raise SpkgmmError(
            "--ubm-iterations refines a given UBM; add --ubm, or use --set max_iterations=N"
        )
    data = read_data(data_folder, channel)
    has_only_features = "feats.scp" in data.tables and "wav.scp" not in data.tables
    if has_only_features and not kaldi_feats and config.rates:
        raise SpkgmmError(f"{data_folder} has no wav.scp; pass --kaldi-feats to use its feats.scp")
    losses: list[str] = []
    if kaldi_feats:
        reduced = config.without_audio(has_vad="vad.scp" in data.tables)
        config, losses = reduced, notes.without_audio(config, reduced)
    ubm = Gmm(*read_gmm(ubm_file)) if ubm_file else None
    given = ubm and [each.tobytes() for each in (ubm.weights, ubm.means, ubm.covariances)]
    stamp = fingerprint(
        config, given, ubm_iterations, skip_bad, data_fingerprint(data, config.extractors)
    )
    if (system := _finished(folder, stamp)) is not None:
        logger.info("%s is up to date", folder)
    else:
        with publish_into(folder, store.SYSTEM_FILE) as partial, scratch(partial) as work:
            frames = background_frames(config, data, work, skip_bad=skip_bad)
            system = fit_system(
                config, data, frames, ubm and _adopt(config, frames, ubm, ubm_iterations)
            )
            system = replace(system, notes=(*system.notes, *losses))
            identity = store.save_system(system, partial)
            (partial / _STAMP_FILE).write_text(f"{stamp} {identity}")
        faults.record(frames.skipped, folder / "skipped")
    level = logging.WARNING if config.calibrate and not system.calibrated else logging.INFO
    for note in system.notes:
        logger.log(level, "%s", note)
    return system.notes


def background_frames(
    config: SystemConfig, data: DataDir, folder: Path, *, skip_bad: bool = False
) -> FrameStore:
    if not config.needs_background and not config.tables:
        return FrameStore(folder, {})
    augmented = background.to_augment(data, config)
    return spool(data, config, folder, skip_bad=skip_bad, augmented=augmented)


def _adopt(config: SystemConfig, frames: FrameStore, ubm: Gmm, iterations: int) -> Gmm:
    streams = [index for index, each in enumerate(config.back_ends) if each.ubm_options]
    if len(streams) != 1:
        raise SpkgmmError("--ubm needs a system with one UBM: gmm-ubm, supervector or ivector")
    (stream,) = streams
    if ubm.means.shape[1] != frames.dims[stream]:
        raise SpkgmmError(
            f"the UBM has {ubm.means.shape[1]} dimensions and the frames {frames.dims[stream]}; "
            "match its front end with --set, as in --set delta_order=0"
        )
    return refine(ubm, frames, stream, EmOptions(tolerance=0, max_iterations=iterations))


def _finished(folder: Path, stamp: str) -> System | None:
    with suppress(OSError, ValueError, SpkgmmError):
        system = store.load_system(folder)
        if (folder / _STAMP_FILE).read_text() == f"{stamp} {system.identity}":
            return system
    return None
