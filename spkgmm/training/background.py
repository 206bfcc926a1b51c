"""Choosing, labelling and summarising the background speech that back ends learn from."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from spkgmm import parallel
from spkgmm.arrays import Floats, Ints
from spkgmm.datadir.directory import DataDir
from spkgmm.frames.frame_store import FrameStore
from spkgmm.models.gmm import Gmm
from spkgmm.systems.back_ends.base import Settings, Summaries
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.labels import Labels, classes, evenly, groups

_AUGMENTED_PIECES = 12_000
_FEWEST_PER_SPEAKER = 8
_TASK_FRAMES = 100_000


def to_augment(data: DataDir, config: SystemConfig) -> set[str]:
    """The utterances to copy: all of a small background, and a bounded share of a large one."""
    if not config.augmentation.count:
        return set()
    utts = data.utterances
    speakers = groups(np.array([data.utt2spk[utt] for utt in utts]))
    rows = _fair_share(speakers, _AUGMENTED_PIECES // (1 + config.augmentation.count))
    return {utts[row] for row in rows}


def label(data: DataDir, store: FrameStore) -> Labels:
    pieces = list(store.pieces.values())

    def column(table: str) -> NDArray[np.str_]:
        values = data.tables.get(table, {})
        return np.array([values.get(piece.utt, "") for piece in pieces], str)

    utts = np.array([piece.utt for piece in pieces], str)
    return Labels(
        column("utt2spk"),
        column("utt2lang"),
        column("utt2session"),
        classes(utts, np.array([piece.part for piece in pieces], int)),
        np.array([piece.speed for piece in pieces], float),
        np.array([piece.degraded for piece in pieces], bool),
        np.array([piece.frame_count for piece in pieces], int),
    )


def within_memory(
    store: FrameStore, labels: Labels, config: SystemConfig, ubms: Sequence[Gmm | None]
) -> Ints:
    """The rows whose summaries fit in `memory_mb`. A piece and its copies stay together."""
    typical = [np.zeros((int(labels.frames.mean()), dim), np.float32) for dim in store.dims]
    sizes = [
        settings.summarise(ubm, frames).nbytes
        for settings, ubm, frames in zip(config.back_ends, ubms, typical, strict=True)
    ]
    copies = np.bincount(labels.origins)[labels.origins]
    originals = np.flatnonzero(labels.is_original)
    if copies.max() > 1 and (copies[originals] == 1).mean() > 0.1:
        originals = originals[copies[originals] > 1]
    most = config.memory_mb * 10**6 // (max(sizes) * (1 + config.augmentation.count))
    kept = originals[_fair_share(groups(labels.speakers[originals]), max(most, 1))]
    return np.flatnonzero(np.isin(labels.origins, labels.origins[kept]))


def summarise(store: FrameStore, stream: int, settings: Settings, ubm: Gmm | None) -> Summaries:
    """Each piece's summary, in one array where they all have one shape."""
    work = partial(_summarise_part, stream, settings, ubm)
    parts = store.split(_TASK_FRAMES)
    done = parallel.run(work, parts, "statistics", small=len(parts) < 3)
    summaries = [summary for part in done for summary in part]
    return np.stack(summaries) if len({each.shape for each in summaries}) == 1 else summaries


def _summarise_part(
    stream: int, settings: Settings, ubm: Gmm | None, part: FrameStore
) -> list[Floats]:
    return [settings.summarise(ubm, frames) for frames in part.stream(part.pieces, stream)]


def _fair_share(speakers: Sequence[Ints], most: int) -> Ints:
    """About `most` of the speakers' rows: fewer from each, and then fewer speakers."""
    if sum(map(len, speakers)) <= most:
        return np.concatenate(speakers)
    each = max(_FEWEST_PER_SPEAKER, most // len(speakers))
    chosen = evenly(np.arange(len(speakers)), max(1, most // each))
    return np.concatenate([evenly(speakers[speaker], each) for speaker in chosen])
