"""The background speech that a system learns from: labelled, and cut down to fit in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from spkgmm import parallel
from spkgmm.arrays import Floats, Ints
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.segments import recording_of
from spkgmm.frames.frame_store import FrameStore
from spkgmm.systems.back_ends.base import Statistics
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.labels import Labels, classes, evenly, groups

_COPIES = 8000
_FEWEST_PER_SPEAKER = 3
_TASK_FRAMES = 100_000

Accumulator = Callable[[Floats], Floats]  # from a segment's frames to its statistics


@dataclass(frozen=True)
class Background:
    """Segments of speech in the order of their labels."""

    config: SystemConfig
    frames: FrameStore
    labels: Labels

    def take(self, rows: Ints) -> "Background":
        keys = list(self.frames.segments)
        frames = self.frames.subset(keys[row] for row in rows)
        return Background(self.config, frames, self.labels.take(rows))

    def for_fitting(self, stream: int) -> "Background":
        """Crops are only for calibration, and some copies merely repeat the original's features."""
        labels, front_end = self.labels, self.config.front_ends[stream]
        is_heard = labels.is_original if front_end.table else ~labels.cropped
        return self.take(
            np.flatnonzero(is_heard & (labels.speeds == 1) if front_end.network else is_heard)
        )

    def read(self, rows: Ints, stream: int) -> Iterator[Floats]:
        keys = list(self.frames.segments)
        return self.frames.stream((keys[row] for row in rows), stream)

    def statistics(self, stream: int, accumulate: Accumulator) -> Statistics:
        """Each segment's statistics, in one array where they all have one shape."""
        work, batches = (
            partial(_batch_statistics, stream, accumulate),
            self.frames.split(_TASK_FRAMES),
        )
        done = parallel.run(work, batches, "statistics", small=len(batches) < 3, once=True)
        found = [each for batch in done for each in batch]
        return np.stack(found) if len({each.shape for each in found}) == 1 else found

    def within_memory(self, accumulators: Sequence[Accumulator]) -> "Background":
        """As much as `memory_mb` holds statistics for. A segment and its copies stay together."""
        labels, segments = self.labels, self.frames.segments.values()
        lengths = np.mean([[span.rows for span in each.spans] for each in segments], axis=0)
        size = max(
            accumulate(np.zeros((int(length), dim), np.float32)).nbytes
            for accumulate, length, dim in zip(accumulators, lengths, self.frames.dims, strict=True)
        )
        originals = np.flatnonzero(labels.is_original)
        most = int(self.config.memory_mb * 1e6 / size * len(originals) / (~labels.cropped).sum())
        kept = originals[_fair_share(groups(labels.speakers[originals]), max(most, 1))]
        return self.take(np.flatnonzero(np.isin(labels.origins, labels.origins[kept])))


def to_augment(data: DataDir, config: SystemConfig) -> set[str]:
    """The utterances to copy: all of a small background, and a bounded share of a large one."""
    if not config.augmentation.count and not config.calibrate:
        return set()
    utts = data.utterances
    speakers = groups(np.array([data.utt2spk[utt] for utt in utts]))
    rows = _fair_share(speakers, _COPIES // max(config.augmentation.count, 2))
    return {utts[row] for row in rows}


def labelled(config: SystemConfig, data: DataDir, frames: FrameStore) -> Background:
    segments = list(frames.segments.values())

    def column(table: str) -> NDArray[np.str_]:
        values = data.tables.get(table, {})
        return np.array([values.get(segment.utt, "") for segment in segments], str)

    utts = np.array([segment.utt for segment in segments], str)
    recordings = classes(column("utt2spk"), np.array([_recording(data, utt) for utt in utts], str))
    # Whatever its labels say, one recording is one session.
    firsts = np.unique(recordings, return_index=True)[1][recordings]
    labels = Labels(
        speakers=column("utt2spk"),
        languages=column("utt2lang"),
        sessions=column("utt2session")[firsts],
        recordings=recordings,
        origins=classes(utts, np.array([segment.number for segment in segments], int)),
        speeds=np.array([segment.variant.speed for segment in segments], float),
        degraded=np.array([segment.variant.degraded for segment in segments], bool),
        cropped=np.array([segment.variant.cropped for segment in segments], bool),
        frames=np.array([segment.speech_frames for segment in segments], int),
        conditions=np.array([segment.conditions for segment in segments], np.float32),
    )
    return Background(config, frames, labels)


def _recording(data: DataDir, utt: str) -> str:
    """A copy that utt2uniq ties to an utterance is from that utterance's recording."""
    original = data.tables.get("utt2uniq", {}).get(utt, utt)
    return recording_of(data.tables.get("segments", {}).get(original, original))


def _batch_statistics(stream: int, accumulate: Accumulator, batch: FrameStore) -> list[Floats]:
    return [accumulate(frames) for frames in batch.stream(batch.segments, stream)]


def _fair_share(speakers: Sequence[Ints], most: int) -> Ints:
    """About `most` of the speakers' rows: fewer from those with most, and then fewer speakers."""
    sizes = np.array([len(rows) for rows in speakers])
    each = _FEWEST_PER_SPEAKER
    while each < sizes.max() and np.minimum(sizes, each + 1).sum() <= most:
        each += 1
    count = max(1, int(len(sizes) * most / np.minimum(sizes, each).sum()))
    return np.concatenate(
        [evenly(speakers[at], each) for at in evenly(np.arange(len(sizes)), count)]
    )
