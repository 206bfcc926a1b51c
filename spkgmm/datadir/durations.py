"""The lengths of a data directory's recordings and utterances, in seconds."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from spkgmm import parallel
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.files import changed_files, update_files
from spkgmm.datadir.segments import CHANNELS, Segment, is_plain
from spkgmm.errors import SpkgmmError, itemised
from spkgmm.kaldi.streams import is_command
from spkgmm.kaldi.tables import format_table

if TYPE_CHECKING:
    from spkgmm.audio.reading import AudioInfo

logger = logging.getLogger(__name__)

_BATCH = 64  # recordings in one task
_MANY_FILES = 20_000  # reading this many headers takes longer than starting workers
_MANY_COMMANDS = 200


def write_durations(folder: Path) -> dict[str, float]:
    """Write utt2dur and reco2dur, and return the utterances' durations."""
    segments = DataDir.read(folder).segments()
    recordings = {name: info.seconds for name, info in _headers(segments.values()).items()}
    utterances = _segment_durations(segments, recordings)
    files = {"utt2dur": _format_durations(utterances), "reco2dur": _format_durations(recordings)}
    update_files(folder, files, keep=changed_files(folder, files))
    return utterances


def utterance_lengths(data: DataDir) -> dict[str, float]:
    """Lengths to compare with each other: from a table if there is one, or else from the audio."""
    for name in ("utt2dur", "utt2num_frames"):
        if name in data.tables and not data.changed_audio():
            try:
                return {utt: float(length) for utt, length in data.require(name).items()}
            except ValueError as error:
                raise SpkgmmError(f"{data.locate(name)}: {error}; run `spkgmm fix`") from error
    segments = data.segments()
    headers = _headers(each for each in segments.values() if each.end is None)
    return {utt: (s.end or headers[s.recording].seconds) - s.start for utt, s in segments.items()}


def with_plain_segments(data: DataDir) -> DataDir:
    """Give `segments` real end times, and no channel where Kaldi needs none. No command is run."""
    values = data.tables.get("segments", {})
    extended = [utt for utt in data.utt2spk if utt in values and not is_plain(values[utt])]
    if not extended:
        return data
    try:
        segments = data.subset(extended).segments()
        headers = _headers(each for each in segments.values() if not is_command(each.source))
    except SpkgmmError as error:
        logger.warning("leaving segments as it is, because %s", error)
        return data
    values, channels = dict(values), dict(data.tables.get(CHANNELS, {}))
    for utt, (recording, _, start, end, channel) in segments.items():
        header, measured = headers.get(recording), data.tables.get("reco2dur", {})
        end = end or (header.seconds if header else float(measured.get(recording, -1)))
        values[utt] = f"{recording} {_format_seconds(start)} {_format_seconds(end)}"
        is_mono = header is not None and header.channels == 1
        if isinstance(channel, int) and not is_mono:  # extract-segments looks nowhere else
            values[utt] += f" {channel}"
        elif channel is not None:
            channels[utt] = str(channel)
    tables = {"segments": values, CHANNELS: channels} if channels else {"segments": values}
    return replace(data, tables=data.tables | tables)


def _headers(segments: Iterable[Segment]) -> dict[str, "AudioInfo"]:
    """Each recording's, read once however many segments it has."""
    sources = list({segment.recording: segment.source for segment in segments}.items())
    batches = [sources[start : start + _BATCH] for start in range(0, len(sources), _BATCH)]
    commands = sum(is_command(source) for _, source in sources)
    small = len(sources) < _MANY_FILES and commands < _MANY_COMMANDS
    headers, problems = {}, []
    for found, failed in parallel.run(_read_headers, batches, "durations", small=small, once=True):
        headers.update(found)
        problems += failed
    if problems:
        remedy = "Correct these entries of wav.scp, or remove them and run `spkgmm fix`."
        raise itemised(f"{len(problems)} recording(s) cannot be read", problems, remedy)
    return headers


def _read_headers(sources: list[tuple[str, str]]) -> tuple[dict[str, "AudioInfo"], list[str]]:
    from spkgmm.audio.reading import audio_info

    headers, problems = {}, []
    for recording, source in sources:
        parallel.working_on(recording)
        try:
            headers[recording] = audio_info(source)
        except SpkgmmError as error:
            problems.append(f"{recording}: {error}")
    return headers, problems


def _segment_durations(
    segments: dict[str, Segment], recordings: dict[str, float]
) -> dict[str, float]:
    from spkgmm.audio.reading import OVERSHOOT_SECONDS

    durations, problems = {}, []
    for utt, segment in segments.items():
        length = recordings[segment.recording]
        end = length if segment.end is None else segment.end
        durations[utt] = min(end, length) - segment.start
        if durations[utt] <= 0 or end > length + OVERSHOOT_SECONDS:
            problems.append(f"{utt}: {segment.start:g} to {end:g} s, of {length:g} s")
    if problems:
        raise itemised("segments lie outside their recordings", problems, "Correct their times.")
    return durations


def _format_durations(durations: dict[str, float]) -> str:
    return format_table({key: _format_seconds(seconds) for key, seconds in durations.items()})


def _format_seconds(seconds: float) -> str:
    return f"{seconds:.7f}".rstrip("0").rstrip(".")  # exact to the sample at any audio rate
