"""vad.scp and cmvn.scp, which follow from feats.scp, whoever made it."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import numpy as np

from spkgmm import parallel
from spkgmm.arrays import Floats
from spkgmm.artifacts.outputs import locked, scratch
from spkgmm.artifacts.replacing import replace_if_different
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.files import ARCHIVES, store_scripts
from spkgmm.errors import SpkgmmError, itemised
from spkgmm.features.options import EnergyVadOptions
from spkgmm.kaldi.archives import ArrayReader, write_entry
from spkgmm.kaldi.conf import read_conf
from spkgmm.kaldi.tables import format_table


def make_vad(folder: Path, conf: Path | None, archives: Path | None = None) -> None:
    """Decide from the first column, as Kaldi's compute_vad_decision.sh does."""
    from spkgmm.features.vad import energy_vad

    options = read_conf(conf, EnergyVadOptions) if conf else EnergyVadOptions()
    with locked(folder):
        data = DataDir.read(folder)
        decisions = (
            (utt, energy_vad(frames[:, 0], options).astype(np.float32))
            for utt, frames in _features(data, "vad")
        )
        _store(data, "vad", decisions, archives or folder / ARCHIVES)


def compute_cmvn(
    folder: Path,
    archives: Path | None = None,
    *,
    fake: bool = False,
    fake_dims: Collection[int] = (),
) -> None:
    """Each speaker's (2, D + 1): sums and then the frame count; sums of squares and then 0.

    `fake` dimensions get a mean of 0 and a variance of 1, which leave the frames as they are.
    """
    with locked(folder):
        data = DataDir.read(folder)
        totals: dict[str, Floats] = {}
        for utt, frames in _features(data, "cmvn"):
            frames = frames.astype(np.float64)
            total = totals.setdefault(data.utt2spk[utt], np.zeros((2, frames.shape[1] + 1)))
            total[0, :-1] += frames.sum(axis=0)
            total[1, :-1] += np.einsum("td,td->d", frames, frames)
            total[0, -1] += len(frames)
        for total in totals.values():
            dims = range(total.shape[1] - 1)
            if not set(fake_dims) <= set(dims):
                raise SpkgmmError(f"the features have dimensions 0 to {dims[-1]}; fake only those")
            total[:, list(dims if fake else fake_dims)] = [[0], [total[0, -1]]]
        _store(data, "cmvn", totals.items(), archives or folder / ARCHIVES)


def _features(data: DataDir, label: str) -> Iterator[tuple[str, Floats]]:
    """Each utterance's matrix, and at the end one error for all that are unusable."""
    entries = data.require("feats.scp")
    problems, dimension = [], None
    with ArrayReader() as reader:
        for utt in parallel.progress(iter(data.utterances), len(data.utt2spk), label):
            try:
                frames = reader.read(entries[utt])
                dimension = _checked_dimension(frames, dimension)
            except SpkgmmError as error:
                problems.append(f"{utt}: {error}")
            else:
                yield utt, frames
    if problems:
        remedy = "Make these features again, or remove their lines and run `spkgmm fix`."
        raise itemised(f"{data.locate('feats.scp')} has bad entries", problems, remedy)


def _checked_dimension(frames: Floats, dimension: int | None) -> int:
    if frames.ndim != 2 or not frames.size:
        raise SpkgmmError("it is empty, or not a matrix")
    if dimension not in (None, frames.shape[1]):
        raise SpkgmmError(f"it has {frames.shape[1]} columns, and earlier entries {dimension}")
    return int(frames.shape[1])


def _store(data: DataDir, name: str, arrays: Iterable[tuple[str, Floats]], archives: Path) -> None:
    """The archive is named by its content, so copies of an earlier table still find their own."""
    with scratch(archives) as work, (work / name).open("w+b") as file:
        offsets = {key: write_entry(file, key, array) for key, array in arrays}
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:20]
        archive = archives.resolve() / f"{name}.{digest}.ark"
        replace_if_different(archive, work / name)
    entries = {key: f"{archive}:{offset}" for key, offset in offsets.items()}
    store_scripts(data, {f"{name}.scp": format_table(entries)}, outdated=[f"{name}.stamp"])
