"""Exchanging data directories and Lhotse manifests."""

import logging
from pathlib import Path

from spkgmm.artifacts.fingerprint import file_state, fingerprint
from spkgmm.corpus.manifests import storage
from spkgmm.corpus.manifests.export import to_manifests
from spkgmm.corpus.manifests.ingest import from_manifests
from spkgmm.datadir.directory import DataDir
from spkgmm.steps.prepare_output import Stamp, publish_stamped, publish_stamped_data
from spkgmm.steps.prepare_problems import SKIPPED, check_problems, reusable_stamp, with_skipped

log = logging.getLogger(__name__)


def publish_manifests(data: DataDir, target: Path, stamp: Stamp) -> None:
    with publish_stamped(target, stamp) as folder:
        storage.save(folder, to_manifests(data))
        if SKIPPED in data.extras:
            (folder / SKIPPED).write_text(data.extras[SKIPPED], encoding="utf-8")


def read_manifests(source: Path, *, allow_commands: bool = False) -> tuple[DataDir, list[str]]:
    """The usable supervisions as tables, and what is wrong with the rest."""
    manifests = storage.load(storage.manifest_files(source))
    return from_manifests(manifests, allow_commands=allow_commands)


def export_lhotse(data: Path, target: Path) -> None:
    """Write recordings and supervisions, and with a feats.scp also features and cuts."""
    tables = DataDir.read(data.absolute())
    publish_manifests(tables, target, Stamp(fingerprint(tables.files())))
    log.info("wrote %d supervisions to %s", len(tables.utt2spk), target)


def import_lhotse(
    source: Path, target: Path, *, allow_commands: bool = False, skip_bad: bool = False
) -> None:
    """Write the data directory of some manifests, without reading their audio."""
    states = [(file.resolve(), file_state(file)) for file in storage.manifest_files(source)]
    inputs = fingerprint(states, allow_commands)
    if reusable_stamp(target, inputs, skip_bad=skip_bad):
        return
    data, problems = read_manifests(source, allow_commands=allow_commands)
    check_problems(problems, usable=len(data.tables.get("utt2spk", ())), skip_bad=skip_bad)
    publish_stamped_data(with_skipped(data, problems, target), target, Stamp(inputs))
    log.info("wrote %d utterances to %s", len(data.utt2spk), target)
