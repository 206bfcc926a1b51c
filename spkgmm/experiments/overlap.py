"""Keep the same audio from both sides of a trial, and evaluated speakers out of the background."""

import math
import os
from collections.abc import Iterator, Mapping

from spkgmm.corpus.screening import audio_digests
from spkgmm.datadir.directory import DataDir, Segment
from spkgmm.errors import itemised
from spkgmm.experiments.corpus import group


def repeated_audio(data: DataDir) -> dict[str, str]:
    """The utterances to leave out so that no audio occurs twice, each with the reason."""
    digests, reasons = audio_digests(data), {}
    for first, *copies in group(sorted(digests), digests.__getitem__).values():
        if len({data.utt2spk[each] for each in [first, *copies]}) > 1:
            reasons[first] = f"same audio as {copies[-1]}"  # at most one speaker label is right
        reasons |= dict.fromkeys(copies, f"same audio as {first}")
    segments = {name: each for name, each in data.segments().items() if name not in reasons}
    for on_channel in _by_channel(segments):
        kept = on_channel[0]
        for name in on_channel[1:]:
            if segments[name].start < _end(segments[kept]):
                reasons[name] = f"overlaps {kept}"
            else:
                kept = name
    return reasons


def check_apart(data: DataDir, background: DataDir) -> None:
    """Refuse a background that shares a speaker, a recording or a copy of audio with `data`."""
    shared = [f"speaker {name}" for name in data.spk2utt if name in background.spk2utt]
    ours, theirs = _audio_keys(data), _audio_keys(background)
    pairs = sorted({(theirs[key], ours[key]) for key in ours.keys() & theirs.keys()})
    shared += [f"{theirs} has the audio or the recording of {ours}" for theirs, ours in pairs]
    if shared:
        raise itemised(
            f"the background {background.path} is not apart from {data.path}",
            shared,
            "Remove these from the background, or leave out --background so that speakers take "
            "turns.",
        )


def _audio_keys(data: DataDir) -> dict[object, str]:
    recordings: dict[object, str] = {_channel(each): name for name, each in data.segments().items()}
    return recordings | {digest: name for name, digest in audio_digests(data).items()}


def _by_channel(segments: Mapping[str, Segment]) -> Iterator[list[str]]:
    for names in group(segments, lambda name: _channel(segments[name])).values():
        yield sorted(names, key=lambda name: (segments[name].start, name))


def _channel(segment: Segment) -> tuple[str, int]:
    return os.path.realpath(segment.source), segment.channel or 0


def _end(segment: Segment) -> float:
    return math.inf if segment.end is None else segment.end
