"""Time derivatives of features, as Kaldi's add-deltas makes them."""

from functools import cache

import numpy as np

from spkgmm.arrays import Floats


def add_deltas(
    frames: Floats, *, order: int = 2, window: int = 2, columns: int | None = None
) -> Floats:
    """Append derivatives up to `order`: (T, D) becomes (T, D * (order + 1)).

    Each is a regression over `window` frames on either side, with the end frames repeated.
    Given `columns`, only that many of the first get derivatives.
    """
    moving = frames[:, :columns]
    count, dimension = moving.shape
    if not order or not count:
        return np.concatenate([frames, *[moving] * order], axis=1)
    filters, reach = _filters(order, window), order * window
    padded = moving.take(np.arange(-reach, count + reach), axis=0, mode="clip")
    # Row k is the whole utterance, k frames late, so one product applies every filter.
    shifted = np.ndarray(
        (2 * reach + 1, count * dimension), padded.dtype, padded.data, strides=padded.strides
    )
    derivatives = np.einsum("ok,kn->on", filters, shifted).reshape(order, count, dimension)
    return np.concatenate([frames, *derivatives], axis=1)


@cache
def _filters(order: int, window: int) -> Floats:
    """(order, 2 * order * window + 1): the regression filter applied once, twice and so on."""
    slope = np.arange(-window, window + 1) / (window * (window + 1) * (2 * window + 1) / 3)
    filters = [np.pad([1.0], order * window)]
    for _ in range(order):
        filters.append(np.convolve(filters[-1], slope, "same"))
    return np.array(filters[1:], np.float32)
