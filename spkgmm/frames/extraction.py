"""Computing raw features into Kaldi archives, in parallel."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from spkgmm import parallel
from spkgmm.artifacts.faults import Faults
from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.audio.channels import Channel
from spkgmm.errors import SpkgmmError
from spkgmm.frames import stamps
from spkgmm.frames.sources import FeatureReader, Source, in_batches, total_seconds
from spkgmm.kaldi.archives import write_entry
from spkgmm.kaldi.tables import Table
from spkgmm.systems.extractors import AudioExtractor, MfccExtractor

_SMALL_MFCC_SECONDS = 1200  # of audio; less is quicker without workers
_SMALL_SECONDS = 240  # likewise, for the slower kinds of feature


@dataclass
class Archive:
    """One batch of one kind of feature, at `partial` until the step moves it to `final`."""

    partial: Path
    final: Path
    entries: Table
    stamps: Table


@dataclass
class Extracted:
    archives: dict[AudioExtractor, Archive] = field(default_factory=dict)
    frame_counts: Table = field(default_factory=dict)
    silent: list[str] = field(default_factory=list)
    faults: Faults = field(default_factory=dict)


def extract(
    sources: Sequence[Source],
    extractors: Sequence[AudioExtractor],
    channel: Channel | None,
    work: Path,
) -> list[Extracted]:
    """Write the features that each source lacks in `work`, for the folder that holds it."""
    is_quick = all(isinstance(each, MfccExtractor) for each in extractors)
    small = total_seconds(sources) < (_SMALL_MFCC_SECONDS if is_quick else _SMALL_SECONDS)
    task = partial(_extract_batch, extractors, channel, work.resolve())
    return list(parallel.run(task, in_batches(sources), "features", small=small, once=True))


def _extract_batch(
    extractors: Sequence[AudioExtractor],
    channel: Channel | None,
    work: Path,
    batch: Sequence[Source],
) -> Extracted:
    done, stamper = Extracted(), stamps.Stamper()
    # Taken before the audio is read, so that a change meanwhile makes the features stale.
    states = {each.utt: stamper.audio_state(each.audio) for each in batch if each.audio}
    paths = [work / os.urandom(16).hex() for _ in extractors]
    offsets: list[dict[str, int]] = [{} for _ in extractors]
    with FeatureReader(extractors, channel) as reader, ExitStack() as stack:
        files = [stack.enter_context(path.open("wb", 1 << 20)) for path in paths]
        for source in batch:
            parallel.working_on(source.utt)
            try:
                lazy = reader.read(source)
                raw = [lazy[extractor] for extractor in extractors]
                if not len(first := raw[0]):
                    raise SpkgmmError("is shorter than one frame")
            except SpkgmmError as error:
                done.faults[source.utt] = str(error)
                continue
            if first.flat[0] == first[len(first) // 2].flat[0] and (first == first[0]).all():
                done.silent.append(source.utt)
            done.frame_counts[source.utt] = str(len(first))
            for index, extractor in enumerate(extractors):
                if not source.stored or extractor not in source.stored:
                    offsets[index][source.utt] = write_entry(files[index], source.utt, raw[index])
            del lazy, raw, first  # or two long recordings' features would be held at once
    for extractor, path, written in zip(extractors, paths, offsets, strict=True):
        if written:
            done.archives[extractor] = _archive(extractor, path, written, states)
    return done


def _archive(
    extractor: AudioExtractor, path: Path, offsets: dict[str, int], audio_states: dict[str, str]
) -> Archive:
    """It is named for its inputs, so that one that other data directories use never changes."""
    name = fingerprint(extractor, [(utt, audio_states[utt]) for utt in offsets])
    final = path.parent.parent / f"{extractor.name}.{name}.ark"
    entries = {utt: f"{final}:{offset}" for utt, offset in offsets.items()}
    key, state = stamps.extractor_key(extractor), stamps.Stamper().file_state(str(path))
    stamped = {utt: stamps.stamp(key, audio_states[utt], entries[utt], state) for utt in entries}
    return Archive(path, final, entries, stamped)
