"""Training a background model over frames streamed from disk, in parallel."""

from functools import partial, reduce
from operator import add

import numpy as np

from spkgmm import parallel
from spkgmm.errors import SpkgmmError
from spkgmm.frames.frame_store import FrameStore
from spkgmm.models import em
from spkgmm.models.gmm import Gmm, Statistics

_SAMPLE_FRAMES_PER_COMPONENT = 150
_SAMPLE_FRAMES = (20_000, 300_000)
_TASK_FRAMES = (30_000, 500_000)
_TASKS_WANTED = 16
_SMALL_DENSITIES = 20_000_000  # frames times components; fewer are quicker without workers


def train_ubm(store: FrameStore, stream: int, options: em.EmOptions) -> Gmm:
    """Grow a mixture on a sample of one stream's frames, then converge on them all."""
    gmm = fit_to_sample(store, stream, options)
    return refine(gmm, store, stream, options) if _stride(store, options) > 1 else gmm


def fit_to_sample(store: FrameStore, stream: int, options: em.EmOptions) -> Gmm:
    stride = _stride(store, options)
    sample = np.concatenate([block[::stride].copy() for block in store.blocks(stream)])
    try:
        return em.fit_gmm(sample, options)
    except SpkgmmError as error:
        raise SpkgmmError(f"in the background data, {error}") from error


def refine(gmm: Gmm, store: FrameStore, stream: int, options: em.EmOptions) -> Gmm:
    """EM over all the frames: workers read their own batches, and return statistics that add."""
    batches = store.split(int(np.clip(store.total_frames // _TASKS_WANTED, *_TASK_FRAMES)))
    small = store.total_frames * len(gmm.weights) < _SMALL_DENSITIES
    iterations = parallel.progress(
        iter(range(options.max_iterations)), options.max_iterations, "UBM iterations"
    )

    def expect(current: Gmm) -> Statistics:
        next(iterations)
        return reduce(
            add, parallel.run(partial(_statistics, current, stream), batches, small=small)
        )

    return em.converge(gmm, expect, em.mixture_floor(gmm), options)


def _statistics(gmm: Gmm, stream: int, batch: FrameStore) -> Statistics:
    return reduce(add, map(gmm.statistics, batch.blocks(stream)))


def _stride(store: FrameStore, options: em.EmOptions) -> int:
    wanted = np.clip(_SAMPLE_FRAMES_PER_COMPONENT * options.components, *_SAMPLE_FRAMES)
    return max(1, store.total_frames // int(wanted))
