"""Where each utterance's features come from, an archive or its audio, and reading them."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from spkgmm import parallel
from spkgmm.arrays import Floats
from spkgmm.audio.channels import Channel
from spkgmm.audio.reading import Audio, cut, open_signals
from spkgmm.datadir.directory import DataDir, Segment
from spkgmm.datadir.segments import CHANNELS
from spkgmm.errors import SpkgmmError
from spkgmm.features.framing import Signal
from spkgmm.frames.stamps import Stamper
from spkgmm.kaldi import streams
from spkgmm.kaldi.archives import ArrayReader
from spkgmm.kaldi.streams import split_range
from spkgmm.systems.extractors import Extractor, ForeignTable, RawFeatures, rates_of

_BYTES_PER_SECOND = 16000
_UNKNOWN_SECONDS = 10.0
_BATCH_SECONDS = (120.0, 1200.0)
_BATCHES_WANTED = 32


class Source(NamedTuple):
    utt: str
    audio: Segment | None
    stored: dict[Extractor, str]  # scp entries
    seconds: float  # a rough guess, for sharing out the work


def read_data(folder: Path, channel: Channel | None) -> DataDir:
    return with_channel(DataDir.read(folder), channel)


def with_channel(data: DataDir, channel: Channel | None) -> DataDir:
    """Choose `channel` for the utterances that name none."""
    if channel is None:
        return data
    chosen = dict.fromkeys(data.utt2spk, str(channel)) | data.tables.get(CHANNELS, {})
    return replace(data, tables=data.tables | {CHANNELS: chosen})


def find_sources(
    data: DataDir, extractors: Sequence[Extractor], stamper: Stamper | None = None
) -> list[Source]:
    """One source for each utterance, in order. Nothing is read yet."""
    stamper = stamper or Stamper()
    audio = (
        {}
        if all(isinstance(extractor, ForeignTable) for extractor in extractors)
        else data.segments()
    )
    for segment in audio.values():
        streams.check_allowed(segment.source)
    stored: dict[str, dict[Extractor, str]] = {utt: {} for utt in data.utterances}
    for extractor in extractors:
        if isinstance(extractor, ForeignTable):
            entries = _foreign_entries(data, extractor.table)
        else:
            entries = stamper.good_entries(data, extractor, audio)
        for utt, entry in entries.items():
            stored[utt][extractor] = entry
    return [
        Source(utt, audio.get(utt), found, _guess_seconds(audio.get(utt), stamper))
        for utt, found in stored.items()
    ]


def in_batches(sources: Sequence[Source]) -> list[list[Source]]:
    """Split the work, whatever the number of jobs, keeping a recording's segments together."""
    wanted = float(np.clip(total_seconds(sources) / _BATCHES_WANTED, *_BATCH_SECONDS))
    batches: list[list[Source]] = []
    seconds = wanted
    for _, group in groupby(sorted(sources, key=_recording), _recording):
        if seconds >= wanted:
            batches.append([])
            seconds = 0
        for source in group:
            batches[-1].append(source)
            seconds += source.seconds
    return batches


def total_seconds(sources: Iterable[Source]) -> float:
    return sum(source.seconds for source in sources)


class FeatureReader:
    """Reads or computes raw features, keeping the last recording and archives open."""

    def __init__(self, extractors: Sequence[Extractor], channel: Channel | None) -> None:
        self._rates = rates_of(extractors)
        self._channel = channel
        self._archives = {extractor: ArrayReader() for extractor in extractors}
        self._open_audio = ExitStack()
        self._recording: tuple[object, dict[int, Audio] | SpkgmmError] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open_audio.close()
        for reader in self._archives.values():
            reader.close()

    def read(self, source: Source) -> RawFeatures:
        """The audio is opened only when a feature that is not stored is wanted."""
        parallel.working_on(source.utt)
        stored = {each: self._stored(each, entry) for each, entry in source.stored.items()}
        return RawFeatures(partial(self._signal, source), stored.items())

    def _signal(self, source: Source, rate: int) -> Signal:
        audio = source.audio
        assert audio is not None
        if self._recording is None or self._recording[0] != _recording(source):
            self._recording = _recording(source), self._open(audio)
        if isinstance(signals := self._recording[1], SpkgmmError):
            raise signals
        return cut(signals[rate], rate, audio.start, audio.end)

    def _open(self, audio: Segment) -> dict[int, Audio] | SpkgmmError:
        self._open_audio.close()
        channel = self._channel if audio.channel is None else audio.channel
        try:
            opening = open_signals(audio.source, rates=self._rates, channel=channel)
            return self._open_audio.enter_context(opening)
        except SpkgmmError as error:
            return error

    def _stored(self, extractor: Extractor, entry: str) -> Floats:
        if not entry and isinstance(extractor, ForeignTable):
            raise SpkgmmError(f"is not in {extractor.table}")
        return self._archives[extractor].read(entry).astype(np.float32, copy=False)


def _foreign_entries(data: DataDir, table: str) -> dict[str, str]:
    """An utterance that the table lacks gets an empty entry, which fails when it is read."""
    if table not in data.tables:
        raise SpkgmmError(f"{data.locate(table)} is missing, and this system reads it; add it")
    entries = {utt: data.tables[table].get(utt, "") for utt in data.utt2spk}
    for entry in entries.values():
        streams.check_allowed(split_range(entry)[0])
    return entries


def _recording(source: Source) -> tuple[str, str]:
    if source.audio is None:
        return source.utt, ""
    return source.audio.source, str(source.audio.channel)


def _guess_seconds(audio: Segment | None, stamper: Stamper) -> float:
    if audio is not None and audio.end is not None:
        return audio.end - audio.start
    state = stamper.file_state(audio.source) if audio else None
    return state[0] / _BYTES_PER_SECOND if state else _UNKNOWN_SECONDS
