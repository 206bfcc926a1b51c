"""From a data directory to a store of finished frames, in one parallel pass over the audio."""

import uuid
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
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
from spkgmm.frames.frame_store import FrameStore, Span, StoredSegment
from spkgmm.frames.segments import Segment, training_segments
from spkgmm.frames.sources import FeatureReader, Source, find_sources, in_batches, total_seconds
from spkgmm.frames.speaker_moments import SpeakerMoments, speaker_moments
from spkgmm.systems.analysis import MIN_SPEECH_SECONDS, Analysis, Utterance, require_speech
from spkgmm.systems.augmentation import Variant
from spkgmm.systems.config import SystemConfig

_SMALL_SECONDS = 600  # of audio times streams and copies; less is quicker without workers
_NETWORK_COST = 15  # in streams

Splitter = Callable[[Analysis], Sequence[Sequence[Utterance]]]  # each voice's share of a recording


@dataclass(frozen=True)
class _Job:
    config: SystemConfig
    folder: Path
    batch: Sequence[Source]
    moments: Mapping[str, SpeakerMoments]
    augmented: Collection[str] | None
    as_tests: bool
    split: Splitter | None


def spool(
    data: DataDir,
    config: SystemConfig,
    folder: Path,
    *,
    skip_bad: bool = False,
    only: Collection[str] | None = None,
    augmented: Collection[str] | None = None,
    as_tests: bool = False,
    split: Splitter | None = None,
) -> FrameStore:
    """Write the frames of every utterance, or `only` some, from stored features or from audio.

    Giving `augmented` makes a store to train on: long utterances are cut into segments, and the
    utterances named get the system's augmented copies. With `as_tests`, each utterance needs
    enough speech of its own, and is never normalised by others that share its label. With
    `split`, a segment's number is its voice's, and the first has the utterance's id as its key.
    """
    folder.mkdir(parents=True, exist_ok=True)
    sources = find_sources(data, config.extractors)
    moments = {} if as_tests else speaker_moments(data, config, sources)
    sources = [source for source in sources if only is None or source.utt in only]
    for each in config.front_ends:  # a network is fetched once, and its faults are no utterance's
        if each.network and (augmented or any(each.source not in one.stored for one in sources)):
            each.network.load()
    jobs = []
    for batch in in_batches(sources):
        utts = [source.utt for source in batch]
        copied = None if augmented is None else {utt for utt in utts if utt in augmented}
        speakers = {utt: moments[utt] for utt in utts if utt in moments}
        jobs.append(_Job(config, folder.absolute(), batch, speakers, copied, as_tests, split))
    copies = 1 + config.augmentation.count * bool(augmented)
    cost = sum(_NETWORK_COST if each.network else 1 for each in config.front_ends)
    small = total_seconds(sources) * cost * copies < _SMALL_SECONDS
    segments: dict[str, StoredSegment] = {}
    bad: Faults = {}
    for written, failed in parallel.run(_spool_batch, jobs, "features", small=small, once=True):
        segments |= written
        bad |= failed
    bad |= _odd_dimensions(segments)
    segments = dict(sorted(item for item in segments.items() if item[1].utt not in bad))
    faults.refuse(bad, "utterance", skip_bad=skip_bad and bool(segments))
    return FrameStore(folder.absolute(), segments, bad)


def _spool_batch(job: _Job) -> tuple[dict[str, StoredSegment], Faults]:
    config = job.config
    names = [uuid.uuid4().hex for _ in config.streams]  # a cluster may run one job twice
    segments, bad = {}, {}
    with FeatureReader(config.extractors, config.channel) as reader, ExitStack() as stack:
        files = [stack.enter_context((job.folder / name).open("wb", 1 << 20)) for name in names]
        for source in job.batch:
            utt = source.utt
            try:
                for suffix, number, variant, (frames, *measures) in _segments(job, reader, source):
                    spans = list(map(_append, names, files, frames))
                    segments[utt + suffix] = StoredSegment._make(
                        [utt, number, variant, spans, *measures]
                    )
            except SpkgmmError as error:
                bad[utt] = str(error)
    return segments, bad


def _segments(job: _Job, reader: FeatureReader, source: Source) -> Iterable[Segment]:
    analysis = Analysis(job.config, reader.read(source), job.moments.get(source.utt, {}))
    if job.augmented is not None:
        return training_segments(analysis, augment=source.utt in job.augmented)
    if job.split:
        voices = enumerate(job.split(analysis))
        turns = [(voice, utterance) for voice, spoken in voices for utterance in spoken]
        return [
            Segment(f" {index:06}" if index else "", voice, Variant(), utterance)
            for index, (voice, utterance) in enumerate(turns)
        ]
    utterance = analysis.utterance()
    if job.as_tests:
        require_speech(utterance.speech_seconds, MIN_SPEECH_SECONDS)
    return [Segment("", 0, Variant(), utterance)]


def _append(name: str, file: BinaryIO, frames: Floats) -> Span:
    offset = file.tell()
    file.write(np.ascontiguousarray(frames, np.float32).data)
    return Span(name, offset, *frames.shape)


def _odd_dimensions(segments: Mapping[str, StoredSegment]) -> Faults:
    """Another tool's tables may mix features of several kinds."""
    dims = {
        each.utt: " and ".join(str(span.columns) for span in each.spans)
        for each in segments.values()
    }
    usual = Counter(dims.values()).most_common(1)[0][0] if dims else ""
    reason = "gives frames of {} dimensions, where most give {}"
    return {utt: reason.format(dim, usual) for utt, dim in dims.items() if dim != usual}
