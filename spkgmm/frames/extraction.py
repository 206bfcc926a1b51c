"""Computing tracks into Kaldi archives, in parallel."""

import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from spkgmm import parallel
from spkgmm.artifacts.faults import Faults
from spkgmm.errors import SpkgmmError
from spkgmm.features.options import MfccOptions
from spkgmm.frames.sources import Source, TrackReader, in_batches, total_seconds
from spkgmm.kaldi.archives import write_entry
from spkgmm.systems.tracks import AudioTrack

_SMALL_SECONDS = 7200  # of audio times tracks; less is quicker without workers


@dataclass
class Extracted:
    """One batch's outcome, with an archive and its offsets for each track."""

    archives: list[Path]
    offsets: list[dict[str, int]]
    frame_counts: dict[str, int] = field(default_factory=dict)
    silent: list[str] = field(default_factory=list)
    faults: Faults = field(default_factory=dict)


def extract(
    sources: Sequence[Source], tracks: Sequence[AudioTrack], options: MfccOptions, folder: Path
) -> list[Extracted]:
    """Write the tracks that each source lacks. `options` has the sample rate and channel."""
    work = partial(_extract_batch, tracks, options, folder)
    small = total_seconds(sources) * len(tracks) < _SMALL_SECONDS
    return list(parallel.run(work, in_batches(sources), "features", small=small))


def _extract_batch(
    tracks: Sequence[AudioTrack], options: MfccOptions, folder: Path, batch: Sequence[Source]
) -> Extracted:
    done = Extracted([folder / uuid.uuid4().hex for _ in tracks], [{} for _ in tracks])
    with TrackReader(tracks, options) as reader, ExitStack() as stack:
        files = [stack.enter_context(path.open("wb", 1 << 20)) for path in done.archives]
        for source in batch:
            try:
                raw = reader.read(source)
            except SpkgmmError as error:
                done.faults[source.utt] = str(error)
                continue
            first = raw[tracks[0]]
            if not len(first):
                done.faults[source.utt] = "is shorter than one frame"
                continue
            if first[0, 0] == first[len(first) // 2, 0] and (first == first[0]).all():
                done.silent.append(source.utt)
            done.frame_counts[source.utt] = len(first)
            for track, file, offsets in zip(tracks, files, done.offsets, strict=True):
                if track not in source.stored:
                    offsets[source.utt] = write_entry(file, source.utt, raw[track])
            del raw, first  # or two long recordings' features would be held at once
    return done
