"""Computing raw features into Kaldi archives, in parallel."""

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
from spkgmm.frames.sources import FeatureReader, Source, in_batches, total_seconds
from spkgmm.kaldi.archives import write_entry
from spkgmm.systems.extractors import AudioExtractor

_SMALL_SECONDS = 7200  # of audio times extractors; less is quicker without workers


@dataclass
class Extracted:
    """One batch's outcome, with an archive and its offsets for each extractor."""

    archives: list[Path]
    offsets: list[dict[str, int]]
    frame_counts: dict[str, int] = field(default_factory=dict)
    silent: list[str] = field(default_factory=list)
    faults: Faults = field(default_factory=dict)


def extract(
    sources: Sequence[Source],
    extractors: Sequence[AudioExtractor],
    options: MfccOptions,
    folder: Path,
) -> list[Extracted]:
    """Write the features that each source lacks. `options` has the channel."""
    work = partial(_extract_batch, extractors, options, folder)
    small = total_seconds(sources) * len(extractors) < _SMALL_SECONDS
    return list(parallel.run(work, in_batches(sources), "features", small=small))


def _extract_batch(
    extractors: Sequence[AudioExtractor],
    options: MfccOptions,
    folder: Path,
    batch: Sequence[Source],
) -> Extracted:
    done = Extracted([folder / uuid.uuid4().hex for _ in extractors], [{} for _ in extractors])
    channel = None if options.channel < 0 else options.channel
    with FeatureReader(extractors, channel) as reader, ExitStack() as stack:
        files = [stack.enter_context(path.open("wb", 1 << 20)) for path in done.archives]
        for source in batch:
            try:
                lazy = reader.read(source)
                raw = {extractor: lazy[extractor] for extractor in extractors}
            except SpkgmmError as error:
                done.faults[source.utt] = str(error)
                continue
            first = raw[extractors[0]]
            if not len(first):
                done.faults[source.utt] = "is shorter than one frame"
                continue
            if first.flat[0] == first[len(first) // 2].flat[0] and (first == first[0]).all():
                done.silent.append(source.utt)
            done.frame_counts[source.utt] = len(first)
            for extractor, file, offsets in zip(extractors, files, done.offsets, strict=True):
                if extractor not in source.stored:
                    offsets[source.utt] = write_entry(file, source.utt, raw[extractor])
            del lazy, raw, first  # or two long recordings' features would be held at once
    return done
