"""The training step: background data in, a self-contained system folder out."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

from spkgmm.artifacts import faults
from spkgmm.artifacts.fingerprint import files_of, fingerprint
from spkgmm.artifacts.outputs import (
    Inputs,
    add_to_folder,
    back_up,
    is_current,
    scratch_for,
    write_folder,
)
from spkgmm.audio.channels import Channel
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.frames.bandwidth import for_bandwidth
from spkgmm.frames.frame_store import FrameStore
from spkgmm.frames.sources import read_data
from spkgmm.frames.spooling import spool
from spkgmm.frames.stamps import data_fingerprint
from spkgmm.kaldi.gmm_files import read_gmm
from spkgmm.models.em import EmOptions
from spkgmm.models.gmm import Gmm
from spkgmm.systems import store
from spkgmm.systems.config import SystemConfig
from spkgmm.training import notes
from spkgmm.training.background import Background, labelled, to_augment
from spkgmm.training.fitting import fit_system
from spkgmm.training.ubm import refine

logger = logging.getLogger(__name__)

SKIPPED = "skipped"


def train(
    data_folder: Path,
    folder: Path,
    config: SystemConfig,
    *,
    kaldi_feats: bool = False,
    ubm_file: str | None = None,
    ubm_iterations: int = 0,
    channel: Channel | None = None,
    skip_bad: bool = False,
) -> tuple[str, ...]:
    """Returns the system's notes on what it had to learn from."""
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
    config = for_bandwidth(config, data)
    ubm = Gmm(*read_gmm(ubm_file)) if ubm_file else None
    given = ubm and [each.tobytes() for each in (ubm.weights, ubm.means, ubm.covariances)]
    stamp = fingerprint(
        config, given, ubm_iterations, skip_bad, data_fingerprint(data, config.extractors)
    )
    if is_current(folder, stamp):
        logger.info("%s is up to date", folder)
        system = store.load_system(folder)
    else:
        inputs = chain(data.inputs(), files_of(ubm_file or ""))
        with write_system(folder, inputs, stamp) as new, scratch_for(folder) as work:
            background = read_background(config, data, work, skip_bad=skip_bad)
            system = fit_system(background, ubm and _adopt(background, ubm, ubm_iterations))
            system = replace(system, notes=(*system.notes, *losses))
            store.save_system(system, new)
            faults.record(background.frames.skipped, new / SKIPPED, folder / SKIPPED)
    level = logging.WARNING if config.calibrate and not system.calibrated else logging.INFO
    for note in system.notes:
        logger.log(level, "%s", note)
    return system.notes


@contextmanager
def write_system(folder: Path, inputs: Inputs, stamp: str = "") -> Iterator[Path]:
    """Yield a folder in which to save a system. One that it replaces is kept beside it."""
    if store.is_built_in(folder):
        raise SpkgmmError(f"`{folder}` names the built-in system; choose another folder")
    with add_to_folder(folder, inputs, marker=store.SYSTEM_FILE, stamp=stamp) as new:
        yield new
        _keep_earlier(folder, store.load_system(new).identity)
        (folder / SKIPPED).unlink(missing_ok=True)


def read_background(
    config: SystemConfig, data: DataDir, folder: Path, *, skip_bad: bool = False
) -> Background:
    frames = FrameStore(folder, {})
    if config.needs_background or config.tables:
        frames = spool(data, config, folder, skip_bad=skip_bad, augmented=to_augment(data, config))
    return labelled(config, data, frames)


def _adopt(background: Background, ubm: Gmm, iterations: int) -> Gmm:
    config = background.config
    streams = [index for index, each in enumerate(config.back_ends) if each.ubm_options]
    if len(streams) != 1:
        raise SpkgmmError("--ubm needs a system with one UBM: gmm-ubm, supervector or ivector")
    (stream,) = streams
    frames = background.for_fitting(stream).frames
    if ubm.means.shape[1] != frames.dims[stream]:
        raise SpkgmmError(
            f"the UBM has {ubm.means.shape[1]} dimensions and the frames {frames.dims[stream]}; "
            "match its front end with --set, as in --set delta_order=0"
        )
    return refine(ubm, frames, stream, EmOptions(tolerance=0, max_iterations=iterations))


def _keep_earlier(folder: Path, identity: str) -> None:
    """Models outlive their audio, and are useless without the system that enrolled them."""
    files = [path for path in store.system_files(folder) if path.exists()]
    try:
        earlier = store.load_system(folder).identity
    except SpkgmmError:
        if files:
            back_up(folder, files)
        return
    if earlier != identity:
        with write_folder(kept := folder / store.EARLIER / earlier, ()) as copy:
            for path in files:
                shutil.copyfile(path, copy / path.name)
        logger.warning("models enrolled so far need the earlier system, now in %s", kept)
