"""Training a background model over frames streamed from disk, in parallel."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add

import numpy as np

from spkgmm import parallel
from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError
from spkgmm.models import em
from spkgmm.models.gmm import Gmm, Statistics
from spkgmm.pipeline.frame_store import FrameStore

_SAMPLE_FRAMES_PER_COMPONENT = 150
_SAMPLE_FRAMES = (20_000, 300_000)
_TASK_FRAMES = (30_000, 500_000)
_TASKS_WANTED = 16
_SMALL_DENSITIES = 20_000_000  # frames times components; fewer are quicker without workers


def train_ubms(store: FrameStore, options: dict[int, em.EmOptions]) -> dict[int, Gmm]:
    """For each stream, grow a mixture on a sample of the frames, then converge on them all."""
    total = sum(store.frame_counts.values())
    small = total * sum(each.components for each in options.values()) < _SMALL_DENSITIES
    starts = list(parallel.run(partial(_start, store), list(options.items()), small=small))
    parts = store.split(int(np.clip(total // _TASKS_WANTED, *_TASK_FRAMES)))
    ubms = {}
    for (stream, settings), (gmm, floor) in zip(options.items(), starts, strict=True):
        if _stride(store, settings) > 1:
            gmm = _converge(gmm, floor, settings, partial(expectation, parts, stream, small=small))
        ubms[stream] = gmm
    return ubms


def expectation(
    parts: list[FrameStore], stream: int, gmm: Gmm, *, small: bool = False
) -> Statistics:
    """One E step: workers read their own parts, and return statistics that add."""
    return reduce(add, parallel.run(partial(_statistics, gmm, stream), parts, small=small))


def _converge(
    gmm: Gmm, floor: Floats, options: em.EmOptions, expect: Callable[[Gmm], Statistics]
) -> Gmm:
    passes = parallel.progress(iter(range(options.max_passes)), options.max_passes, "UBM passes")

    def counted(current: Gmm) -> Statistics:
        next(passes)
        return expect(current)

    return em.converge(gmm, counted, floor, options)


def _statistics(gmm: Gmm, stream: int, part: FrameStore) -> Statistics:
    return reduce(add, map(gmm.statistics, part.blocks(stream)))


def _start(store: FrameStore, task: tuple[int, em.EmOptions]) -> tuple[Gmm, Floats]:
    stream, options = task
    stride = _stride(store, options)
    sample = np.concatenate([block[::stride].copy() for block in store.blocks(stream)])
    try:
        return em.fit_gmm(sample, options), em.variance_floor(sample)
    except SpkgmmError as error:
        raise SpkgmmError(f"in the background data, {error}") from error


def _stride(store: FrameStore, options: em.EmOptions) -> int:
    wanted = np.clip(_SAMPLE_FRAMES_PER_COMPONENT * options.components, *_SAMPLE_FRAMES)
    return max(1, sum(store.frame_counts.values()) // int(wanted))
