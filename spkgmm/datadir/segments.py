"""Where an utterance lies in a recording."""

import math
from typing import TYPE_CHECKING, NamedTuple

from spkgmm.kaldi.tables import Table

if TYPE_CHECKING:
    from spkgmm.audio.channels import Channel

# Each utterance's audio channel, from 0, or `mix`. A fifth column of `segments` comes first.
CHANNELS = "utt2audio_channel"


class Segment(NamedTuple):
    """Seconds `start` to `end` (None: to the end) of the audio that wav.scp gives as `source`."""

    recording: str
    source: str
    start: float = 0.0
    end: float | None = None
    channel: "Channel | None" = None


def parse_segment(value: str, sources: Table) -> Segment:
    """Parse `recording start end [channel]`, or raise a ValueError that says what is wrong."""
    try:
        recording, start_text, end_text, *rest = value.split(maxsplit=3)
        start, end = float(start_text), float(end_text)
    except ValueError:
        raise ValueError(f"expected `recording start end [channel]`, not `{value}`") from None
    if not (0 <= start < math.inf and (start < end < math.inf or end == -1)):
        raise ValueError(f"the times {start_text} and {end_text} must satisfy 0 <= start < end")
    channel = parse_channel(rest[0]) if rest else None
    source = sources.get(recording, "")
    return Segment(recording, source, start, None if end == -1 else end, channel)


def parse_channel(text: str) -> "Channel":
    from spkgmm.audio import channels  # which most tools can do without, and so without numpy

    return channels.parse_channel(text)


def is_plain(value: str) -> bool:
    """Whether a value of `segments` has no channel and no end of -1, as Kaldi's validator asks."""
    fields = value.split()
    return len(fields) == 3 and not fields[2].startswith("-")


def recording_of(value: str) -> str:
    """The recording that a value of `segments` names."""
    return value.split(maxsplit=1)[0] if value else ""
