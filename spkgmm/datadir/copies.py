"""Copy a data directory, perhaps under new ids, or combine several."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.durations import with_plain_segments
from spkgmm.datadir.faults import speaker_order_faults
from spkgmm.datadir.files import publish_data, read_source
from spkgmm.datadir.layout import COMPLETE_TABLES, Scope, scope_of
from spkgmm.errors import SpkgmmError, itemised
from spkgmm.kaldi.tables import Table

logger = logging.getLogger(__name__)

PARTIAL = ".partial"


@dataclass(frozen=True)
class Affixes:
    """What to put before and after each id."""

    prefix: str = ""
    suffix: str = ""

    def __post_init__(self) -> None:
        if any(character.isspace() for character in self.prefix + self.suffix):
            raise SpkgmmError("a prefix or suffix has white space, which ids cannot; use - or _")

    def apply(self, name: str) -> str:
        return self.prefix + name + self.suffix


def copy(source: Path, destination: Path, *, utterances: Affixes, speakers: Affixes) -> DataDir:
    """Copy the tables, which go on pointing at the same audio and archives."""
    data = read_source(source)
    return _publish(_renamed(data, utterances, speakers), destination, [data])


def combine(destination: Path, sources: Sequence[Path]) -> DataDir:
    """Merge directories. An id may be in several, if they all say the same of it."""
    parts = originals = [read_source(source) for source in sources]
    if any("segments" in part.tables for part in parts):
        parts = [_with_segments(part) for part in parts]
    if any("utt2uniq" in part.tables for part in parts):
        parts = [_with_originals(part) for part in parts]
    data = DataDir(_merge_tables(parts), extras=_merge_extras(parts))
    if shared := sum(len(part.utt2spk) for part in parts) - len(data.utt2spk):
        logger.info("%d utterance(s) are in more than one source, and are kept once", shared)
    return _publish(data, destination, originals)


def _publish(data: DataDir, destination: Path, sources: list[DataDir]) -> DataDir:
    inputs = (path for source in sources for path in source.inputs())
    publish_data(with_plain_segments(data), destination, inputs)
    for fault in speaker_order_faults(data):
        logger.warning("Kaldi will refuse %s: %s", destination, fault)
    return data


def _renamed(data: DataDir, utterances: Affixes, speakers: Affixes) -> DataDir:
    if utterances != Affixes():
        data = _with_originals(data)
    recordings = Affixes() if "segments" in data.tables else utterances
    affixes = {Scope.UTTERANCE: utterances, Scope.SPEAKER: speakers, Scope.RECORDING: recordings}
    tables = {**data.tables, "utt2spk": {u: speakers.apply(s) for u, s in data.utt2spk.items()}}
    for name, table in tables.items():
        rename = affixes[scope_of(name, table, data.ids)].apply
        tables[name] = {rename(key): value for key, value in table.items()}
    return replace(data, tables=tables)


def _with_originals(data: DataDir) -> DataDir:
    """Add utt2uniq, Kaldi's record of which utterances are copies of the same one."""
    return replace(data, tables={"utt2uniq": {utt: utt for utt in data.utt2spk}, **data.tables})


def _with_segments(data: DataDir) -> DataDir:
    if "segments" in data.tables or "wav.scp" not in data.tables:
        return data
    whole = {utt: f"{utt} 0 -1" for utt in data.utt2spk}
    return replace(data, tables={**data.tables, "segments": whole})


def _merge_tables(parts: list[DataDir]) -> dict[str, Table]:
    merged: dict[str, Table] = {}
    conflicts: dict[str, list[str]] = {}
    for part in parts:
        for file_name, table in part.tables.items():
            name = file_name.removesuffix(PARTIAL)
            if name != file_name and name in part.tables:
                continue  # the table has since been made in full
            entries = merged.setdefault(name, {})
            for key, value in table.items():
                if entries.setdefault(key, value).split() != value.split():
                    conflict = f"{name}: {key} is `{entries[key]}`, but `{value}` in {part.path}"
                    conflicts.setdefault(name, []).append(conflict)
    if conflicts.pop("cmvn.scp", None):
        del merged["cmvn.scp"]
        logger.warning("leaving out cmvn.scp, as speakers span sources; run `spkgmm compute-cmvn`")
    if conflicts:
        problems = [line for lines in conflicts.values() for line in lines]
        remedy = "Correct them, or rename one source's ids with `spkgmm copy --utt-prefix`."
        raise itemised("the sources disagree about duplicate ids", problems, remedy)
    return _with_gaps_set_aside(merged)


def _with_gaps_set_aside(tables: dict[str, Table]) -> dict[str, Table]:
    """Rename the tables that may not have gaps, but do. Otherwise `fix` would drop utterances."""
    data = DataDir(tables)
    kept = {}
    for name, table in tables.items():
        scope = data.scope(name)
        if missing := len(data.ids[scope] - table.keys()):
            name += PARTIAL if name in COMPLETE_TABLES else ""
            logger.warning("%s lacks %d %s(s): not every source has it", name, missing, scope.value)
        kept[name] = table
    return kept


def _merge_extras(parts: list[DataDir]) -> dict[str, str]:
    merged = {}
    for name in sorted({name for part in parts for name in part.extras}):
        texts = list(dict.fromkeys(part.extras[name] for part in parts if name in part.extras))
        lines = dict.fromkeys(line for text in texts for line in text.splitlines())
        if name == "frame_shift" and len(lines) > 1:
            raise SpkgmmError("the sources differ in frame_shift; make their features alike")
        merged[name] = texts[0] if len(texts) == 1 else "".join(f"{line}\n" for line in lines)
    return merged
