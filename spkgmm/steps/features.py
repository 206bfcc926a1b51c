"""Steps that store raw features in a data directory. Only what is out of date is computed."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from spkgmm.artifacts import faults
from spkgmm.artifacts.outputs import locked, scratch
from spkgmm.audio.channels import Channel
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.files import ARCHIVES, is_our_script, store_scripts
from spkgmm.errors import examples
from spkgmm.features.options import MfccOptions, PitchOptions
from spkgmm.frames.extraction import Extracted, extract
from spkgmm.frames.sources import Source, find_sources, read_data
from spkgmm.frames.stamps import SUFFIX, Stamper, extractor_key
from spkgmm.kaldi.archives import ArrayReader
from spkgmm.kaldi.conf import read_conf
from spkgmm.kaldi.tables import Table, format_table
from spkgmm.systems.extractors import AudioExtractor, ForeignTable, MfccExtractor, PitchExtractor

if TYPE_CHECKING:  # make-mfcc starts sooner without the back ends
    from spkgmm.systems.config import SystemConfig
    from spkgmm.systems.front_end import FrontEnd

logger = logging.getLogger(__name__)

SKIPPED = "log/skipped"


@dataclass(frozen=True)
class _PitchConf(PitchOptions):
    sample_frequency: int = MfccOptions().grid.rate  # all that Kaldi's pitch.conf often holds


def make_mfcc(
    folder: Path,
    conf: Path | str | None = None,
    *,
    archives: Path | None = None,
    channel: Channel | None = None,
    skip_bad: bool = False,
) -> None:
    options = read_conf(conf, MfccOptions) if conf else MfccOptions()
    _store(folder, {MfccExtractor(options): "feats"}, options, archives, channel, skip_bad)


def make_pitch(
    folder: Path,
    mfcc_conf: Path | None = None,
    conf: Path | None = None,
    *,
    archives: Path | None = None,
    channel: Channel | None = None,
    skip_bad: bool = False,
) -> None:
    """The sample rate and frames are those of `mfcc_conf`, if there is one."""
    settings = asdict(read_conf(conf, _PitchConf) if conf else _PitchConf())
    rate = settings.pop("sample_frequency")
    frames = read_conf(mfcc_conf, MfccOptions) if mfcc_conf else MfccOptions(sample_frequency=rate)
    extractor = PitchExtractor(frames.grid, PitchOptions(**settings))
    _store(folder, {extractor: "pitch"}, frames, archives, channel, skip_bad)


def make_features(
    folder: Path, configs: Iterable["SystemConfig"], *, skip_bad: bool = False
) -> None:
    """Store every raw feature that the systems need, decoding the audio once.

    The first front end's tables get Kaldi's names, unless other features have those.
    """
    from spkgmm.frames.bandwidth import for_bandwidth

    data = DataDir.read(folder)
    configs = [for_bandwidth(config, data) for config in configs]
    from_audio = [each for config in configs for each in config.front_ends if not each.table]
    first = _audio_extractors(from_audio[:1])
    plain = first if all(_may_take_plain_name(data, extractor) for extractor in first) else []
    by_channel: dict[int, list[FrontEnd]] = {}
    for each in from_audio:
        by_channel.setdefault(each.mfcc.channel, []).append(each)
    for group in by_channel.values():
        names = {
            each: each.name if each in plain else f"{each.name}_{extractor_key(each)}"
            for each in _audio_extractors(group)
        }
        _store(folder, names, group[0].mfcc, None, None, skip_bad)


def _store(
    folder: Path,
    names: Mapping[AudioExtractor, str],
    options: MfccOptions,
    archives: Path | None,
    channel: Channel | None,
    skip_bad: bool,
) -> None:
    conf_channel = options.channel if options.channel >= 0 else None
    with locked(folder):
        data, stamper = read_data(folder, channel), Stamper()
        sources = find_sources(data, list(names), stamper)
        stale = [source for source in sources if len(source.stored) < len(names)]
        with scratch(archives or folder / ARCHIVES) as work:
            batches = extract(stale, list(names), conf_channel, work)
            bad = {utt: reason for batch in batches for utt, reason in batch.faults.items()}
            if silent := [utt for batch in batches for utt in batch.silent]:
                logger.warning("silent, so that no system can use them: %s", examples(silent, 20))
            faults.refuse(bad, "utterance", skip_bad=skip_bad and len(bad) < len(sources))
            tables: dict[str, Table] = {}
            for extractor, name in names.items():
                entries, stamps = _gather(extractor, sources, batches, stamper)
                tables |= {f"{name}.scp": entries, f"{name}{SUFFIX}": stamps}
        files = {name: format_table(table) for name, table in tables.items()}
        if features := tables.get("feats.scp"):
            files["utt2num_frames"] = format_table(_frame_counts(data, features, batches))
            files["frame_shift"] = f"{options.grid.shift / options.grid.rate}\n"
        store_scripts(data, files, _outdated(data, tables))
        faults.record(bad, folder / SKIPPED)
    computed, reused = len(stale) - len(bad), len(sources) - len(stale)
    logger.info("computed %d utterances, and %d were up to date", computed, reused)


def _gather(
    extractor: AudioExtractor, sources: list[Source], batches: list[Extracted], stamper: Stamper
) -> tuple[Table, Table]:
    """Put the new archives in place. Returns the entries and stamps of all, old and new."""
    entries, stamps, key = {}, {}, extractor_key(extractor)
    for utt, audio, stored, _ in sources:
        if stored and audio and extractor in stored:
            entries[utt] = stored[extractor]
            stamps[utt] = stamper.stamp(key, audio, entries[utt])
    for archive in (batch.archives[extractor] for batch in batches if extractor in batch.archives):
        archive.partial.replace(archive.final)
        entries |= archive.entries
        stamps |= archive.stamps
    return entries, stamps


def _outdated(data: DataDir, tables: Mapping[str, Table]) -> list[str]:
    """The tables that were made from MFCCs which these replace."""
    if tables.get("feats.scp", {}).items() <= data.tables.get("feats.scp", {}).items():
        return []
    # Kaldi's recipes give noisy copies the clean audio's vad.scp before they have any features.
    had_features = "feats.scp" in data.tables or f"feats{SUFFIX}" in data.tables
    derived = ["cmvn.scp", "vad.scp", f"vad{SUFFIX}"] if had_features else ["cmvn.scp"]
    return [name for name in derived if name in data.tables and name not in tables]


def _frame_counts(data: DataDir, entries: Table, batches: Sequence[Extracted]) -> Table:
    before, counted = data.tables.get("feats.scp", {}), data.tables.get("utt2num_frames", {})
    counts = {utt: count for utt, count in counted.items() if before.get(utt) == entries.get(utt)}
    for batch in batches:
        counts |= batch.frame_counts
    with ArrayReader() as reader:
        return {utt: counts.get(utt) or str(len(reader.read(entries[utt]))) for utt in entries}


def _audio_extractors(front_ends: Sequence["FrontEnd"]) -> list[AudioExtractor]:
    from spkgmm.systems.front_end import extractors_of

    return [each for each in extractors_of(front_ends) if not isinstance(each, ForeignTable)]


def _may_take_plain_name(data: DataDir, extractor: AudioExtractor) -> bool:
    if (script := data.tables.get(f"{extractor.name}.scp")) is None:
        return True
    stamps = data.tables.get(f"{extractor.name}{SUFFIX}", {"": ""}).values()
    key = extractor_key(extractor)
    return is_our_script(script) and all(stamp.startswith(key) for stamp in stamps)
