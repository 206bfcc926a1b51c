"""Choosing and labelling the background speech that back ends learn from."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from spkgmm import parallel
from spkgmm.arrays import Floats, Ints
from spkgmm.datadir.directory import DataDir
from spkgmm.frames.frame_store import FrameStore
from spkgmm.models.gmm import Gmm
from spkgmm.systems.back_ends.base import Settings, Statistics
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.labels import Labels, classes, evenly, groups

_AUGMENTED_SEGMENTS = 12_000
_FEWEST_PER_SPEAKER = 8
_TASK_FRAMES = 100_000


def to_augment(data: DataDir, config: SystemConfig) -> set[str]:
    """The utterances to copy: all of a small background, and a bounded share of a large one."""
    if not config.augmentation.count:
        return set()
    utts = data.utterances
    speakers = groups(np.array([data.utt2spk[utt] for utt in utts]))
    rows = _fair_share(speakers, _AUGMENTED_SEGMENTS // (1 + config.augmentation.count))
    return {utts[row] for row in rows}


def label(data: DataDir, store: FrameStore) -> Labels:
    segments = list(store.segments.values())

    def column(table: str) -> NDArray[np.str_]:
        values = data.tables.get(table, {})
        return np.array([values.get(segment.utt, "") for segment in segments], str)

    utts = np.array([segment.utt for segment in segments], str)
    return Labels(
        column("utt2spk"),
        column("utt2lang"),
        column("utt2session"),
        classes(utts, np.array([segment.number for segment in segments], int)),
        np.array([segment.variant.speed for segment in segments], float),
        np.array([segment.variant.degraded for segment in segments], bool),
        np.array([segment.speech_frames for segment in segments], int),
    )


def within_memory(
    store: FrameStore, labels: Labels, config: SystemConfig, ubms: Sequence[Gmm | None]
) -> Ints:
    """The rows whose statistics fit in `memory_mb`. A segment and its copies stay together."""
    rows = np.mean([[span.rows for span in each.spans] for each in store.segments.values()], axis=0)
    typical = [
        np.zeros((int(count), dim), np.float32) for count, dim in zip(rows, store.dims, strict=True)
    ]
    sizes = [
        settings.statistics(ubm, frames).nbytes
        for settings, ubm, frames in zip(config.back_ends, ubms, typical, strict=True)
    ]
    copies = np.bincount(labels.origins)[labels.origins]
    originals = np.flatnonzero(labels.is_original)
    if copies.max() > 1 and (copies[originals] == 1).mean() > 0.1:
        originals = originals[copies[originals] > 1]
    most = config.memory_mb * 10**6 // (max(sizes) * (1 + config.augmentation.count))
    kept = originals[_fair_share(groups(labels.speakers[originals]), max(most, 1))]
    return np.flatnonzero(np.isin(labels.origins, labels.origins[kept]))


def statistics(store: FrameStore, stream: int, settings: Settings, ubm: Gmm | None) -> Statistics:
    """Each segment's statistics, in one array where they all have one shape."""
    work = partial(_batch_statistics, stream, settings, ubm)
    batches = store.split(_TASK_FRAMES)
    done = parallel.run(work, batches, "statistics", small=len(batches) < 3)
    found = [each for batch in done for each in batch]
    return np.stack(found) if len({each.shape for each in found}) == 1 else found


def _batch_statistics(
    stream: int, settings: Settings, ubm: Gmm | None, batch: FrameStore
) -> list[Floats]:
    return [settings.statistics(ubm, frames) for frames in batch.stream(batch.segments, stream)]


def _fair_share(speakers: Sequence[Ints], most: int) -> Ints:
    """About `most` of the speakers' rows: fewer from each, and then fewer speakers."""
    if sum(map(len, speakers)) <= most:
        return np.concatenate(speakers)
    each = max(_FEWEST_PER_SPEAKER, most // len(speakers))
    chosen = evenly(np.arange(len(speakers)), max(1, most // each))
    return np.concatenate([evenly(speakers[speaker], each) for speaker in chosen])
