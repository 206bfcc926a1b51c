"""The inclusive ranges that may end an scp value: `[r1:r2]`, `[r1:r2,c1:c2]` and `[:,c1:c2]`."""

import re

from spkgmm.arrays import Floats
from spkgmm.kaldi.wire import FormatError

_SPAN = re.compile(r"\s*(\d{1,10}):(\d{1,10})\s*")
_SPARE_ROWS = 3  # ranges made from segment times can overshoot the last frame, and Kaldi clips them


def select_range(array: Floats, selection: str) -> Floats:
    """A copy of the part of a vector or matrix that the text of a range selects."""
    spans = selection.split(",")
    slices = tuple(map(_parse_span, spans, array.shape, (_SPARE_ROWS, 0)))
    if len(spans) > array.ndim or None in slices:
        size = " x ".join(map(str, array.shape))
        raise FormatError(f"the range [{selection}] is malformed, reversed or outside its {size}")
    return array[slices].copy()


def _parse_span(span: str, size: int, spare: int) -> slice | None:
    if span.strip() == ":":
        return slice(None)
    if match := _SPAN.fullmatch(span):
        first, last = map(int, match.groups())
        if first <= last < size + spare and first < size:
            return slice(first, last + 1)
    return None
