"""Choosing or mixing the channels of a recording."""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError

Channel = int | Literal["mix"]
SAME_SOUND_CORRELATION = 0.99  # leaves room for dither, lossy coding and a difference in level


def parse_channel(text: str) -> Channel:
    if text == "mix":
        return "mix"
    if not (text.isascii() and text.isdigit()):
        raise ValueError(f"expected a channel, counting from 0, or `mix`, not `{text}`")
    return int(text)


def to_mono(blocks: Iterable[Floats], channels: int, choice: Channel | None) -> Iterator[Floats]:
    """Mono blocks from (samples, channels) ones. With no `choice`, the channels must agree."""
    if choice not in (None, "mix", *range(channels)):
        raise SpkgmmError(
            f"has no channel {choice!r}; give a --channel from 0 to {channels - 1}, or mix"
        )
    if channels == 1 or choice not in (None, "mix"):
        column = 0 if channels == 1 else int(choice or 0)
        return (block[:, column] for block in blocks)
    weights = np.full(channels, 1 / channels, np.float32)
    return (block @ weights for block in (blocks if choice else _agreeing(blocks, channels)))


def _agreeing(blocks: Iterable[Floats], channels: int) -> Iterator[Floats]:
    scatter = np.zeros((channels, channels))
    for block in blocks:
        rows = np.array(block.T, np.float64, order="C")  # numpy is slow along a short axis
        rows -= rows.mean(axis=1, keepdims=True)
        scatter += rows @ rows.T
        yield block
    levels = np.sqrt(np.diag(scatter))
    is_one_sided = levels.any() and not levels.all()
    if is_one_sided or (scatter < SAME_SOUND_CORRELATION * np.outer(levels, levels)).any():
        raise SpkgmmError(
            f"has {channels} channels that differ; choose one with --channel 0 (left) or "
            "--channel 1 (right), or average them with --channel mix"
        )
