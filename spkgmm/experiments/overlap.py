"""Keep the same audio from both sides of a trial, and evaluated speakers out of the background."""

import math
import os
from collections.abc import Iterator, Mapping

from spkgmm.audio.channels import Channel
from spkgmm.datadir.directory import DataDir, Segment
from spkgmm.errors import itemised
from spkgmm.experiments.corpus import group
from spkgmm.kaldi.tables import Table


def repeated_audio(data: DataDir, digests: Table) -> dict[str, str]:
    """The utterances to leave out so that no audio occurs twice, each with the reason."""
    reasons = {}
    labels = [data.tables.get(name, {}) for name in ("utt2session", "utt2lang", "text")]
    # Which copy is kept depends on its labels alone; where those are equal, so are the copies.
    ordered = sorted(digests, key=lambda utt: ([table.get(utt, "") for table in labels], utt))
    for first, *copies in group(ordered, digests.__getitem__).values():
        if len({data.utt2spk[each] for each in [first, *copies]}) > 1:
            reasons[first] = f"same audio as {copies[-1]}"  # at most one speaker label is right
        reasons |= dict.fromkeys(copies, f"same audio as {first}")
    segments = {name: each for name, each in _segments(data).items() if name not in reasons}
    for on_channel in _by_channel(segments):
        kept = on_channel[0]
        for name in on_channel[1:]:
            if segments[name].start < _end(segments[kept]):
                reasons[name] = f"overlaps {kept}"
            else:
                kept = name
    return reasons


def check_apart(data: DataDir, background: DataDir, digests: Table, theirs: Table) -> None:
    """Refuse a background that shares a speaker, a recording or a copy of audio with `data`."""
    shared = [f"speaker {name}" for name in data.spk2utt if name in background.spk2utt]
    ours, others = _audio_keys(data, digests), _audio_keys(background, theirs)
    pairs = sorted({(others[key], ours[key]) for key in ours.keys() & others.keys()})
    shared += [f"{other} has the audio or the recording of {own}" for other, own in pairs]
    if shared:
        raise itemised(
            f"the background {background.path} is not apart from {data.path}",
            shared,
            "Remove these from the background, or leave out --background so that speakers take "
            "turns.",
        )


def _audio_keys(data: DataDir, digests: Table) -> dict[object, str]:
    recordings: dict[object, str] = {_channel(each): name for name, each in _segments(data).items()}
    return recordings | {digest: name for name, digest in digests.items()}


def _segments(data: DataDir) -> dict[str, Segment]:
    return data.segments() if "wav.scp" in data.tables else {}


def _by_channel(segments: Mapping[str, Segment]) -> Iterator[list[str]]:
    for names in group(segments, lambda name: _channel(segments[name])).values():
        yield sorted(names, key=lambda name: (segments[name].start, _end(segments[name]), name))


def _channel(segment: Segment) -> tuple[str, Channel]:
    return os.path.realpath(segment.source), segment.channel or 0


def _end(segment: Segment) -> float:
    return math.inf if segment.end is None else segment.end
