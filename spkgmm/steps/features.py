"""Steps that store raw features in a data directory. Only what is out of date is computed."""

import logging
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from spkgmm.artifacts import faults
from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.artifacts.publish import publish_file, scratch
from spkgmm.datadir.directory import DataDir, Segment
from spkgmm.errors import SpkgmmError, examples
from spkgmm.features.options import EnergyVadOptions, MfccOptions, PitchOptions
from spkgmm.features.vad import energy_vad
from spkgmm.frames import stamps
from spkgmm.frames.extraction import Extracted, extract
from spkgmm.frames.sources import Source, find_sources
from spkgmm.frames.stamps import Stamper, extractor_key
from spkgmm.kaldi.archives import ArrayReader, write_entry
from spkgmm.kaldi.conf import read_conf
from spkgmm.kaldi.tables import Table, write_table
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.extractors import AudioExtractor, ForeignTable, MfccExtractor, PitchExtractor
from spkgmm.systems.front_end import FrontEnd, extractors_of

logger = logging.getLogger(__name__)

Options = TypeVar("Options", MfccOptions, PitchOptions, EnergyVadOptions)

ARCHIVES = "data"
SKIPPED = "log/skipped"


def options_from(conf: Path | str | None, kind: type[Options]) -> Options:
    return read_conf(conf, kind) if conf else kind()


def mfcc_options_from(conf: Path | str | None, channel: int | None) -> MfccOptions:
    options = options_from(conf, MfccOptions)
    return options if channel is None else replace(options, channel=channel)


def make_mfcc(folder: Path, options: MfccOptions, *, skip_bad: bool = False) -> None:
    _store(folder, {MfccExtractor(options): "feats"}, options, skip_bad)


def make_pitch(
    folder: Path, frames: MfccOptions, options: PitchOptions, *, skip_bad: bool = False
) -> None:
    _store(folder, {PitchExtractor(frames.grid, options): "pitch"}, frames, skip_bad)


def make_vad(folder: Path, options: EnergyVadOptions) -> None:
    """Decide from the first column of feats.scp, whoever made it."""
    data = DataDir.read(folder)
    features = data.require("feats.scp")
    name = fingerprint(options, stamps.data_fingerprint(data, [ForeignTable("feats.scp")]))
    archive = folder.resolve() / ARCHIVES / f"vad.{name}.ark"
    entries, bad = {}, {}
    with publish_file(archive) as partial, partial.open("wb") as file, ArrayReader() as reader:
        for utt in data.utterances:
            try:
                voiced = energy_vad(np.atleast_2d(reader.read(features[utt]))[:, 0], options)
                entries[utt] = f"{archive}:{write_entry(file, utt, voiced.astype(np.float32))}"
            except SpkgmmError as error:
                bad[utt] = str(error)
        faults.refuse(bad, "utterance")
    _back_up_foreign(data, folder, "vad")
    _publish_tables(data, folder, {"vad.scp": entries})


def make_features(folder: Path, configs: Iterable[SystemConfig], *, skip_bad: bool = False) -> None:
    """Store every raw feature that the systems need, decoding the audio once.

    The first front end's tables get Kaldi's names, unless other features have those.
    """
    from_audio = [each for config in configs for each in config.front_ends if not each.table]
    first = _audio_extractors(from_audio[:1])
    data = DataDir.read(folder)
    plain = first if all(_may_take_plain_name(data, extractor) for extractor in first) else []
    by_channel: dict[int, list[FrontEnd]] = {}
    for each in from_audio:
        by_channel.setdefault(each.mfcc.channel, []).append(each)
    for group in by_channel.values():
        names = {
            each: each.name if each in plain else f"{each.name}_{extractor_key(each)}"
            for each in _audio_extractors(group)
        }
        _store(folder, names, group[0].mfcc, skip_bad)


def _store(
    folder: Path, names: Mapping[AudioExtractor, str], options: MfccOptions, skip_bad: bool
) -> None:
    data, stamper, extractors = DataDir.read(folder), Stamper(), list(names)
    sources = {source.utt: source for source in find_sources(data, extractors, stamper)}
    stale = [source for source in sources.values() if len(source.stored) < len(extractors)]
    with scratch(folder / ARCHIVES) as work:
        batches = extract(stale, extractors, options, work)
        if silent := [utt for batch in batches for utt in batch.silent]:
            logger.warning("silent, so that no system can use them: %s", examples(silent, 20))
        bad = {utt: reason for batch in batches for utt, reason in batch.faults.items()}
        faults.refuse(bad, "utterance", skip_bad=skip_bad and len(bad) < len(sources))
        for index, (extractor, name) in enumerate(names.items()):
            entries = {u: s.stored[extractor] for u, s in sources.items() if extractor in s.stored}
            for batch in batches:
                entries |= _keep_archive(batch, index, extractor, sources, stamper)
            tables = {f"{name}{stamps.SUFFIX}": _stamps(extractor, entries, sources, stamper)}
            if name == "feats":
                tables["utt2num_frames"] = _frame_counts(entries, batches)
                with publish_file(folder / "frame_shift") as partial:
                    partial.write_text(f"{options.grid.shift / options.grid.rate}\n")
            _back_up_foreign(data, folder, name)
            _publish_tables(data, folder, tables | {f"{name}.scp": entries})
    faults.record(bad, folder / SKIPPED)
    computed, reused = len(stale) - len(bad), len(sources) - len(stale)
    logger.info("computed %d utterances, and %d were up to date", computed, reused)


def _keep_archive(
    batch: Extracted,
    index: int,
    extractor: AudioExtractor,
    sources: Mapping[str, Source],
    stamper: Stamper,
) -> Table:
    """Name an archive for its inputs, so that one that other data directories use never changes."""
    if not (offsets := batch.offsets[index]):
        return {}
    inputs = [(utt, audio, stamper.state(audio.source)) for utt, audio in _audio(sources, offsets)]
    partial = batch.archives[index]
    archive = (
        partial.parent.parent.resolve() / f"{extractor.name}.{fingerprint(extractor, inputs)}.ark"
    )
    partial.replace(archive)
    stamper.forget(str(archive))
    return {utt: f"{archive}:{offset}" for utt, offset in offsets.items()}


def _stamps(
    extractor: AudioExtractor, entries: Table, sources: Mapping[str, Source], stamper: Stamper
) -> Table:
    key = extractor_key(extractor)
    return {utt: stamper.stamp(key, audio, entries[utt]) for utt, audio in _audio(sources, entries)}


def _audio(sources: Mapping[str, Source], utts: Iterable[str]) -> list[tuple[str, Segment]]:
    return [(utt, audio) for utt in utts if (audio := sources[utt].audio)]


def _frame_counts(entries: Table, batches: Sequence[Extracted]) -> Table:
    counts = {utt: str(count) for batch in batches for utt, count in batch.frame_counts.items()}
    with ArrayReader() as reader:
        return {utt: counts.get(utt) or str(len(reader.read(entries[utt]))) for utt in entries}


def _audio_extractors(front_ends: Sequence[FrontEnd]) -> list[AudioExtractor]:
    return [
        extractor
        for extractor in extractors_of(front_ends)
        if not isinstance(extractor, ForeignTable)
    ]


def _may_take_plain_name(data: DataDir, extractor: AudioExtractor) -> bool:
    if f"{extractor.name}.scp" not in data.tables:
        return True
    stamped = data.tables.get(f"{extractor.name}{stamps.SUFFIX}", {"": ""}).values()
    return all(stamp.startswith(extractor_key(extractor)) for stamp in stamped)


def _back_up_foreign(data: DataDir, folder: Path, name: str) -> None:
    """Keep a table that another tool made, as Kaldi does."""
    if f"{name}.scp" in data.tables and f"{name}{stamps.SUFFIX}" not in data.tables:
        with publish_file(folder / ".backup" / f"{name}.scp") as backup:
            shutil.copyfile(folder / f"{name}.scp", backup)


def _publish_tables(data: DataDir, folder: Path, tables: Mapping[str, Table]) -> None:
    for name, table in tables.items():
        if data.tables.get(name) != table:
            with publish_file(folder / name) as partial:
                write_table(partial, table)
