"""Listening to every utterance once: is it readable, how long, a copy, silent or clipped?"""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

import numpy as np

from spkgmm import parallel
from spkgmm.audio import reading as audio
from spkgmm.audio.samples import in_blocks
from spkgmm.datadir.directory import DataDir, Segment
from spkgmm.errors import SpkgmmError
from spkgmm.features.framing import Signal

DIGEST_TABLE = "utt2audio"
_SILENT_RANGE = 8  # of 65,536 steps: room for dither, and far below any speech
_FULL_SCALE = 32600
_CLIPPED_SHARE = 0.001
_RECORDINGS_PER_TASK = 64
_QUICK_RECORDINGS = 500

_Recording = dict[str, Segment]


@dataclass(frozen=True)
class Finding:
    """`digest` is of the samples as 16-bit integers, so it is the same in any lossless format."""

    seconds: float
    digest: str
    silent: bool
    clipped: bool


def screen(data: DataDir) -> tuple[dict[str, Finding], dict[str, str]]:
    """The findings for the readable utterances, and why each of the others is not."""
    by_audio: dict[tuple[str, object], _Recording] = defaultdict(dict)
    for utterance, segment in data.segments().items():
        by_audio[segment.source, segment.channel][utterance] = segment
    recordings = list(by_audio.values())
    are_long = "segments" in data.tables
    step = 1 if are_long else _RECORDINGS_PER_TASK
    tasks = [recordings[first : first + step] for first in range(0, len(recordings), step)]
    small = not are_long and len(recordings) < _QUICK_RECORDINGS

    batches = parallel.run(_screen_recordings, tasks, "checking audio", small=small, once=True)
    results = dict(chain.from_iterable(batches))
    findings = {utt: each for utt, each in results.items() if isinstance(each, Finding)}
    return findings, {utt: each for utt, each in results.items() if isinstance(each, str)}


def audio_digests(data: DataDir) -> dict[str, str]:
    """A digest for each readable utterance; equal digests mean copies."""
    stale = data.changed_audio()
    known = {
        utt: each for utt, each in data.tables.get(DIGEST_TABLE, {}).items() if utt not in stale
    }
    unknown = [utterance for utterance in data.utterances if utterance not in known]
    findings = screen(data.subset(unknown))[0] if unknown else {}
    return known | {utterance: finding.digest for utterance, finding in findings.items()}


def _screen_recordings(recordings: list[_Recording]) -> list[tuple[str, Finding | str]]:
    results: list[tuple[str, Finding | str]] = []
    for segments in recordings:
        first = next(iter(segments.values()))
        parallel.working_on(first.recording)
        try:
            with audio.open_audio(first.source, channel=first.channel) as whole:
                results += [(utt, _screen_segment(whole, each)) for utt, each in segments.items()]
        except SpkgmmError as error:
            results += [(utt, str(error)) for utt in segments]
    return results


def _screen_segment(whole: audio.Audio, segment: Segment) -> Finding | str:
    try:
        return _examine(audio.cut(whole, whole.rate, segment.start, segment.end), whole.rate)
    except SpkgmmError as error:
        return f"{segment.source}: {error}"


def _examine(signal: Signal, rate: int) -> Finding:
    if not len(signal):
        raise SpkgmmError("holds no samples")
    digest = hashlib.blake2b(digest_size=10)
    lowest, highest, at_full_scale = np.inf, -np.inf, 0
    for block in in_blocks(signal):
        lowest, highest = min(lowest, block.min()), max(highest, block.max())
        if max(-lowest, highest) >= _FULL_SCALE:
            at_full_scale += int(np.count_nonzero(np.abs(block) >= _FULL_SCALE))
            block = block.clip(-32768, 32767)
        digest.update(np.rint(block).astype("<i2").data)
    return Finding(
        seconds=len(signal) / rate,
        digest=digest.hexdigest(),
        silent=bool(highest - lowest <= _SILENT_RANGE),
        clipped=at_full_scale > _CLIPPED_SHARE * len(signal),
    )
