"""Exchanging data directories and Lhotse manifests."""

import logging
from itertools import chain
from pathlib import Path

from spkgmm.artifacts.fingerprint import file_state, fingerprint
from spkgmm.artifacts.outputs import Inputs, is_current, write_folder
from spkgmm.audio.channels import Channel
from spkgmm.corpus.manifests import storage
from spkgmm.corpus.manifests.export import to_manifests
from spkgmm.corpus.manifests.ingest import from_manifests
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.files import publish_data
from spkgmm.steps.prepare_problems import SKIPPED, check_problems, with_skipped

log = logging.getLogger(__name__)


def publish_manifests(data: DataDir, folder: Path, inputs: Inputs, *, stamp: str = "") -> None:
    with write_folder(folder, inputs, stamp=stamp) as new:
        storage.save(new, to_manifests(data))
        if SKIPPED in data.extras:
            (new / SKIPPED).write_text(data.extras[SKIPPED], encoding="utf-8")


def read_manifests(
    source: Path, *, allow_commands: bool = False, channel: Channel | None = None
) -> tuple[DataDir, list[str]]:
    """The usable supervisions as tables, and what is wrong with the rest."""
    manifests = storage.load(storage.manifest_files(source))
    return from_manifests(manifests, allow_commands=allow_commands, channel=channel)


def export_lhotse(data: Path, target: Path) -> None:
    """Write recordings and supervisions, and with a feats.scp also features and cuts."""
    tables = DataDir.read(data.absolute())
    publish_manifests(tables, target, tables.inputs())
    log.info("wrote %d supervisions to %s", len(tables.utt2spk), target)


def import_lhotse(
    source: Path, target: Path, *, allow_commands: bool = False, skip_bad: bool = False
) -> None:
    """Write the data directory of some manifests, without reading their audio."""
    files = storage.manifest_files(source)
    stamp = fingerprint([(f.resolve(), file_state(f)) for f in files], allow_commands, skip_bad)
    if is_current(target, stamp):
        log.info("%s is up to date", target)
        return
    data, problems = read_manifests(source, allow_commands=allow_commands)
    check_problems(problems, usable=len(data.tables.get("utt2spk", ())), skip_bad=skip_bad)
    inputs = chain([source], files, data.inputs())
    publish_data(with_skipped(data, problems, target), target, inputs, stamp=stamp)
    log.info("wrote %d utterances to %s", len(data.utt2spk), target)
