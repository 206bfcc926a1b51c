"""The lengths of a data directory's recordings and utterances, in seconds."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from spkgmm import parallel
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.files import replace_files
from spkgmm.datadir.segments import CHANNELS, Segment, is_plain
from spkgmm.errors import SpkgmmError, itemised
from spkgmm.kaldi.streams import is_command
from spkgmm.kaldi.tables import format_table

logger = logging.getLogger(__name__)

_BATCH = 64  # recordings in one task
_MANY_FILES = 20_000  # reading this many headers takes longer than starting workers
_MANY_COMMANDS = 200


def write_durations(folder: Path) -> dict[str, float]:
    """Write utt2dur and reco2dur, and return the utterances' durations."""
    segments = DataDir.read(folder).segments()
    recordings = measure_recordings(segments.values())
    utterances = _segment_durations(segments, recordings)
    tables = {"utt2dur": utterances, "reco2dur": recordings}
    replace_files(folder, {name: _format_durations(table) for name, table in tables.items()})
    return utterances


def utterance_lengths(data: DataDir) -> dict[str, float]:
    """Lengths to compare with each other: from a table if there is one, or else from the audio."""
    for name in ("utt2dur", "utt2num_frames"):
        if name in data.tables:
            try:
                return {utt: float(length) for utt, length in data.require(name).items()}
            except ValueError as error:
                raise SpkgmmError(f"{data.locate(name)}: {error}; run `spkgmm fix`") from error
    segments = data.segments()
    recordings = measure_recordings(s for s in segments.values() if s.end is None)
    return {utt: (s.end or recordings[s.recording]) - s.start for utt, s in segments.items()}


def with_plain_segments(data: DataDir) -> DataDir:
    """Give `segments` four columns and real end times. Channels move to their own table."""
    values = data.tables.get("segments", {})
    extended = [utt for utt in data.utt2spk if utt in values and not is_plain(values[utt])]
    if not extended:
        return data
    try:
        segments = data.subset(extended).segments()
        recordings = measure_recordings(s for s in segments.values() if s.end is None)
    except SpkgmmError as error:
        logger.warning("leaving segments as it is, because %s", error)
        return data
    tables = {**data.tables, "segments": dict(values)}
    for utt, (recording, _, start, end, _) in segments.items():
        times = map(_format_seconds, (start, end or recordings[recording]))
        tables["segments"][utt] = " ".join([recording, *times])
    if channels := {u: str(s.channel) for u, s in segments.items() if s.channel is not None}:
        tables[CHANNELS] = data.tables.get(CHANNELS, {}) | channels
    return replace(data, tables=tables)


def measure_recordings(segments: Iterable[Segment]) -> dict[str, float]:
    """The duration of each recording, read once however many segments it has."""
    sources = list({segment.recording: segment.source for segment in segments}.items())
    batches = [sources[start : start + _BATCH] for start in range(0, len(sources), _BATCH)]
    commands = sum(is_command(source) for _, source in sources)
    small = len(sources) < _MANY_FILES and commands < _MANY_COMMANDS
    durations, problems = {}, []
    for measured, failed in parallel.run(_measure, batches, "durations", small=small):
        durations.update(measured)
        problems += failed
    if problems:
        remedy = "Correct these entries of wav.scp, or remove them and run `spkgmm fix`."
        raise itemised(f"{len(problems)} recording(s) cannot be read", problems, remedy)
    return durations


def _measure(sources: list[tuple[str, str]]) -> tuple[dict[str, float], list[str]]:
    from spkgmm.audio.reading import audio_info

    durations, problems = {}, []
    for recording, source in sources:
        try:
            durations[recording] = audio_info(source).seconds
        except SpkgmmError as error:
            problems.append(f"{recording}: {error}")
    return durations, problems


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
