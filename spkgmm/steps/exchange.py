"""Exchange features, statistics and GMMs with Kaldi. Files appear whole or not at all."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from spkgmm import parallel
from spkgmm.arrays import Floats
from spkgmm.artifacts.publish import publish_file
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError, itemised
from spkgmm.kaldi.archives import ArrayReader, ArrayWriter, read_arrays, write_entry
from spkgmm.kaldi.gmm_files import encode_gmm, read_gmm
from spkgmm.kaldi.streams import check_allowed, is_file, open_output
from spkgmm.kaldi.tables import write_table


@contextmanager
def publish_output(wxfilename: str) -> Iterator[BinaryIO]:
    """Like `open_output`, but a file is replaced only if the block succeeds."""
    if is_file(wxfilename):
        with publish_file(Path(wxfilename)) as path, open_output(path) as stream:
            yield stream
    else:
        with open_output(wxfilename) as stream:
            yield stream


def publish_arrays(
    wspecifier: str, entries: Iterable[tuple[str, Floats]], *, compress: bool = False
) -> int:
    """Write each key and array, and return their number. Having none to write is an error."""
    count = 0
    with ArrayWriter(wspecifier, compress=compress, opener=publish_output) as writer:
        for key, array in entries:
            writer.write(key, array)
            count += 1
        if not count:
            raise SpkgmmError(f"there is no entry to write to {wspecifier}; check the input")
    return count


def publish_gmm(
    wxfilename: str, weights: Floats, means: Floats, covariances: Floats, *, binary: bool = True
) -> None:
    content = encode_gmm(weights, means, covariances, binary=binary)
    with publish_output(wxfilename) as stream:
        stream.write(content)


def copy_feats(rspecifier: str, wspecifier: str, *, compress: bool = False) -> int:
    return publish_arrays(wspecifier, read_arrays(rspecifier), compress=compress)


def copy_gmm(rxfilename: str, wxfilename: str, *, binary: bool = True) -> None:
    check_allowed(wxfilename)
    publish_gmm(wxfilename, *read_gmm(rxfilename), binary=binary)


def compute_cmvn(folder: Path) -> int:
    """Write cmvn.scp as Kaldi's compute_cmvn_stats.sh does, and return the number of speakers."""
    archive, offsets = io.BytesIO(), {}
    for speaker, statistics in _cmvn_statistics(DataDir.read(folder)).items():
        offsets[speaker] = write_entry(archive, speaker, statistics)
    # Named by content, so that copies of an earlier cmvn.scp still point at their own statistics.
    digest = hashlib.sha256(archive.getvalue()).hexdigest()[:12]
    path = folder.resolve() / "data" / f"cmvn.{digest}.ark"
    with publish_file(path) as staged:
        staged.write_bytes(archive.getvalue())
    with publish_file(folder / "cmvn.scp") as staged:
        write_table(staged, {speaker: f"{path}:{offset}" for speaker, offset in offsets.items()})
    return len(offsets)


def _cmvn_statistics(data: DataDir) -> dict[str, Floats]:
    """Each speaker's (2, D + 1): sums and then the frame count; sums of squares and then 0."""
    entries = data.require("feats.scp")
    totals: dict[str, Floats] = {}
    problems, dimension = [], None
    with ArrayReader() as reader:
        for utt in parallel.progress(iter(data.utterances), len(data.utt2spk), "cmvn"):
            try:
                frames = _checked_frames(reader.read(entries[utt]), dimension)
            except SpkgmmError as error:
                problems.append(f"{utt}: {error}")
                continue
            dimension = frames.shape[1]
            total = totals.setdefault(data.utt2spk[utt], np.zeros((2, dimension + 1)))
            total[0, :-1] += frames.sum(axis=0)
            total[1, :-1] += np.einsum("td,td->d", frames, frames)
            total[0, -1] += len(frames)
    if problems:
        remedy = "Make these features again, or remove their lines and run `spkgmm fix`."
        raise itemised(f"{data.locate('feats.scp')} has bad entries", problems, remedy)
    return totals


def _checked_frames(frames: Floats, dimension: int | None) -> Floats:
    if frames.ndim != 2 or not frames.size:
        raise SpkgmmError("it is empty, or not a matrix")
    if dimension not in (None, frames.shape[1]):
        raise SpkgmmError(f"it has {frames.shape[1]} columns, and earlier entries {dimension}")
    if not np.isfinite(frames).all():
        raise SpkgmmError("it holds NaN or infinity")
    return frames.astype(np.float64)
