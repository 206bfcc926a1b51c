"""From a data directory to a store of finished frames, in one parallel pass over the audio."""

import uuid
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from spkgmm import parallel
from spkgmm.arrays import Floats
from spkgmm.artifacts import faults
from spkgmm.artifacts.faults import Faults
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.frames.frame_store import FrameStore, Piece, Span
from spkgmm.frames.pieces import Finished, Finisher
from spkgmm.frames.sources import Source, TrackReader, find_sources, in_batches, total_seconds
from spkgmm.frames.speaker_moments import SpeakerMoments, speaker_moments
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.front_end import FrontEnd, tracks_of

_SMALL_SECONDS = 3000  # of audio times streams and copies; less is quicker without workers


@dataclass(frozen=True)
class _Job:
    config: SystemConfig
    folder: Path
    batch: Sequence[Source]
    moments: Mapping[str, SpeakerMoments]
    augmented: Collection[str] | None


def spool(
    data: DataDir,
    config: SystemConfig,
    folder: Path,
    *,
    skip_bad: bool = False,
    only: Collection[str] | None = None,
    augmented: Collection[str] | None = None,
) -> FrameStore:
    """Write the frames of every utterance, or `only` some, from stored features or from audio.

    Giving `augmented` makes a store to train on: long utterances are cut into parts, and the
    utterances named get the system's augmented copies.
    """
    folder.mkdir(parents=True, exist_ok=True)
    sources = find_sources(data, tracks_of(config.front_ends))
    moments = speaker_moments(data, config.front_ends, sources)
    sources = [source for source in sources if only is None or source.utt in only]
    jobs = []
    for batch in in_batches(sources):
        utts = [source.utt for source in batch]
        copied = None if augmented is None else {utt for utt in utts if utt in augmented}
        speakers = {utt: moments[utt] for utt in utts if utt in moments}
        jobs.append(_Job(config, folder.absolute(), batch, speakers, copied))
    copies = 1 + config.augmentation.count * bool(augmented)
    small = total_seconds(sources) * len(config.streams) * copies < _SMALL_SECONDS
    pieces: dict[str, Piece] = {}
    bad: Faults = {}
    for written, failed in parallel.run(_spool_batch, jobs, "features", small=small):
        pieces |= written
        bad |= failed
    bad |= _odd_dimensions(pieces)
    pieces = dict(sorted(item for item in pieces.items() if item[1].utt not in bad))
    faults.refuse(bad, "utterance", skip_bad=skip_bad and bool(pieces))
    return FrameStore(folder.absolute(), pieces, bad)


def _spool_batch(job: _Job) -> tuple[dict[str, Piece], Faults]:
    front_ends = job.config.front_ends
    distinct = list(dict.fromkeys(front_ends))
    numbers = [distinct.index(each) for each in front_ends]
    names = [uuid.uuid4().hex for _ in distinct]  # a cluster may run one job twice
    pieces, bad = {}, {}
    with TrackReader(tracks_of(distinct), distinct[0].mfcc) as reader, ExitStack() as stack:
        files = [stack.enter_context((job.folder / name).open("wb", 1 << 20)) for name in names]
        for source in job.batch:
            try:
                for suffix, part, variant, frames in _finished(job, distinct, reader, source):
                    places = list(map(_append, names, files, frames))
                    spans = [places[number] for number in numbers]
                    pieces[source.utt + suffix] = Piece(source.utt, part, *variant, spans)
            except SpkgmmError as error:
                bad[source.utt] = str(error)
    return pieces, bad


def _append(name: str, file: BinaryIO, frames: Floats) -> Span:
    offset = file.tell()
    file.write(np.ascontiguousarray(frames, np.float32).data)
    return Span(name, offset, *frames.shape)


def _finished(
    job: _Job, front_ends: Sequence[FrontEnd], reader: TrackReader, source: Source
) -> Iterator[Finished]:
    finisher, raw = Finisher(front_ends, job.moments.get(source.utt, {})), reader.read(source)
    if job.augmented is None:
        return finisher.whole(raw)
    signal = reader.signal(source) if source.utt in job.augmented else None
    return finisher.parts(raw, signal, job.config.augmentation)


def _odd_dimensions(pieces: Mapping[str, Piece]) -> Faults:
    """Another tool's tables may mix features of several kinds."""
    dims = {piece.utt: piece.spans[0].columns for piece in pieces.values()}
    usual = Counter(dims.values()).most_common(1)[0][0] if dims else 0
    reason = "gives frames of {} dimensions, where most give {}"
    return {utt: reason.format(dim, usual) for utt, dim in dims.items() if dim != usual}
