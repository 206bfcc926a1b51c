"""Exchanging data directories and Lhotse manifests."""

import logging
from pathlib import Path

from spkgmm.corpus.manifests import storage
from spkgmm.corpus.manifests.export import to_manifests
from spkgmm.corpus.manifests.ingest import from_manifests
from spkgmm.kaldi.datadir import DataDir
from spkgmm.pipeline.fingerprint import file_state, fingerprint
from spkgmm.pipeline.prepare_output import publish_stamped
from spkgmm.pipeline.prepare_problems import check_problems, is_reusable, record_skipped

log = logging.getLogger(__name__)


def write_manifests(data: DataDir, folder: Path) -> None:
    storage.save(folder, to_manifests(data))


def read_manifests(source: Path, *, allow_commands: bool = False) -> tuple[DataDir, list[str]]:
    """The usable supervisions as tables, and what is wrong with the rest."""
    manifests = storage.load(storage.manifest_files(source))
    return from_manifests(manifests, allow_commands=allow_commands)


def export_lhotse(data: Path, target: Path) -> None:
    """Write recordings and supervisions, and with a feats.scp also features and cuts."""
    tables = DataDir.read(data.absolute())
    with publish_stamped(target, fingerprint(tables.files())) as folder:
        write_manifests(tables, folder)
    log.info("wrote %d supervisions to %s", len(tables.utt2spk), target)


def import_lhotse(
    source: Path, target: Path, *, allow_commands: bool = False, skip_bad: bool = False
) -> None:
    """Write the data directory of some manifests, without reading their audio."""
    states = [(file.resolve(), file_state(file)) for file in storage.manifest_files(source)]
    inputs = fingerprint(states, allow_commands)
    if is_reusable(target, inputs, skip_bad=skip_bad):
        return
    with publish_stamped(target, inputs) as folder:
        data, problems = read_manifests(source, allow_commands=allow_commands)
        check_problems(problems, usable=len(data.tables.get("utt2spk", ())), skip_bad=skip_bad)
        record_skipped(data, problems, folder, target).write(folder)
    log.info("wrote %d utterances to %s", len(data.utt2spk), target)
