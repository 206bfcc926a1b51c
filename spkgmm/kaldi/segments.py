"""Where an utterance lies in a recording."""

import math
from typing import NamedTuple

from spkgmm.kaldi.tables import Table


class Segment(NamedTuple):
    """Seconds `start` to `end` (None: to the end) of the audio that wav.scp gives as `source`."""

    recording: str
    source: str
    start: float = 0.0
    end: float | None = None
    channel: int | None = None


def parse_segment(value: str, sources: Table) -> Segment:
    """Parse `recording start end [channel]`, or raise a ValueError that says what is wrong."""
    try:
        recording, start_text, end_text, *rest = value.split()
        start, end = float(start_text), float(end_text)
        (channel,) = map(int, rest) if rest else (None,)
    except ValueError:
        raise ValueError(f"expected `recording start end [channel]`, not `{value}`") from None
    if not (0 <= start < math.inf and (start < end < math.inf or end == -1)):
        raise ValueError(f"the times {start_text} and {end_text} must satisfy 0 <= start < end")
    if channel is not None and channel < 0:
        raise ValueError(f"the channel is {channel}, but channels count from 0")
    source = sources.get(recording, "")
    return Segment(recording, source, start, None if end == -1 else end, channel)


def recording_of(value: str) -> str:
    """The recording that a value of `segments` names."""
    return value.split(maxsplit=1)[0] if value else ""
