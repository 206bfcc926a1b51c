"""A Kaldi data directory in memory, with every table that it holds, known or not."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from spkgmm.artifacts.fingerprint import file_state, files_of
from spkgmm.datadir import layout
from spkgmm.datadir.layout import Ids, Scope
from spkgmm.datadir.segments import CHANNELS, Segment, parse_channel, parse_segment, recording_of
from spkgmm.datadir.speakers import check_utt2spk, format_spk2utt, group_by_speaker
from spkgmm.errors import SpkgmmError, examples, itemised
from spkgmm.kaldi.tables import Table, format_table, read_table

__all__ = ["DataDir", "Segment"]

AUDIO_STATES = "utt2audio_state"  # of the audio when `prepare` measured it


@dataclass(frozen=True)
class DataDir:
    """Tables and other small text files (`extras`) by file name. spk2utt is always derived."""

    tables: dict[str, Table]
    path: Path | None = None
    extras: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path | str) -> "DataDir":
        """Read a data directory, in any order. It needs utt2spk, and keys must be unique."""
        data = cls.read_unchecked(Path(path), read_table)
        if not data.utt2spk:
            raise SpkgmmError(f"{data.locate('utt2spk')} is empty; list `utterance speaker` in it")
        check_utt2spk(data.utt2spk, data.locate("utt2spk"))
        return data

    @classmethod
    def read_unchecked(cls, folder: Path, read: Callable[[Path], Table]) -> "DataDir":
        """Read a data directory that may be faulty, using `read` on each file named as a table."""
        if not (folder / "utt2spk").is_file():
            fault = "has no utt2spk" if folder.is_dir() else "is not a folder"
            raise SpkgmmError(f"{folder} {fault}; name a data directory (see `spkgmm prepare`)")
        files = [path for path in layout.candidate_files(folder) if path.name != "spk2utt"]
        named = [path for path in files if layout.has_table_name(path.name)]
        data = cls({path.name: read(path) for path in named}, folder)
        # Ids from every table count, because people cut utt2spk down and then run `fix`.
        known = [*data.tables.values(), set(data.utt2spk.values())]
        for path in files:
            if path.name in data.tables:
                continue
            if (table := layout.read_if_table(path, known)) is not None:
                data.tables[path.name] = table
            elif (text := layout.read_if_extra(path)) is not None:
                data.extras[path.name] = text
        return data

    def files(self) -> dict[str, str]:
        """The text of every file that `write` writes."""
        tables = {**self.tables, "spk2utt": format_spk2utt(self.utt2spk)}
        return self.extras | {name: format_table(table) for name, table in tables.items()}

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.files().items():
            (folder / name).write_bytes(text.encode())

    def inputs(self) -> Iterator[Path | str]:
        """The folder, its tables, and the audio and archives that they point at."""
        if self.path:
            yield self.path
            yield from (self.path / name for name in ("spk2utt", *self.tables))
        for name, table in self.tables.items():
            if name.endswith(".scp"):
                yield from {file for entry in table.values() for file in files_of(entry)}

    @property
    def utt2spk(self) -> Table:
        return self.tables["utt2spk"]

    @property
    def utterances(self) -> list[str]:
        return sorted(self.utt2spk)

    @cached_property
    def spk2utt(self) -> dict[str, list[str]]:
        return group_by_speaker(self.utt2spk)

    @cached_property
    def ids(self) -> Ids:
        return self._ids_of(set(self.utt2spk))

    def scope(self, name: str) -> Scope:
        """What the keys of one of the tables name."""
        return layout.scope_of(name, self.tables[name], self.ids)

    def owners(self, scope: Scope) -> Table:
        """Each utterance's key in the tables of `scope`."""
        if scope is Scope.SPEAKER:
            return self.utt2spk
        if scope is Scope.RECORDING and "segments" in self.tables:
            segments = self.tables["segments"]
            return {utt: recording_of(segments[utt]) for utt in self.utt2spk if utt in segments}
        return {utt: utt for utt in self.utt2spk}

    def locate(self, name: str) -> str:
        """One of the files, as a message should name it."""
        return str(self.path / name) if self.path else name

    def require(self, name: str) -> Table:
        """A table that must have an entry for every utterance, speaker or recording."""
        if name not in self.tables:
            raise SpkgmmError(f"{self.locate(name)} is missing; this step needs it, so add it")
        table, scope = self.tables[name], self.scope(name)
        listed = table.keys() if name == "text" else {key for key in table if table[key]}
        if missing := sorted(self.ids[scope] - listed):
            raise SpkgmmError(
                f"{self.locate(name)} lacks {len(missing)} {scope.value}(s): {examples(missing)}; "
                "add them, or drop them with `spkgmm fix`"
            )
        return table

    def subset(self, utterances: Iterable[str]) -> "DataDir":
        """These utterances, with their speakers and recordings, in every table."""
        wanted = set(utterances)
        if unknown := sorted(wanted - self.ids[Scope.UTTERANCE]):
            raise SpkgmmError(f"{self.locate('utt2spk')} lacks {examples(unknown)}; check the ids")
        kept = {scope: sorted(ids) for scope, ids in self._ids_of(wanted).items()}
        tables = {
            name: {key: table[key] for key in kept[self.scope(name)] if key in table}
            for name, table in self.tables.items()
        }
        return DataDir(tables, self.path, self.extras)

    def segments(self) -> dict[str, Segment]:
        """Where each utterance's audio is, with or without a `segments` file."""
        if "wav.scp" not in self.tables:
            raise SpkgmmError(f"{self.locate('wav.scp')} is missing; this step needs the audio")
        index = "segments" if "segments" in self.tables else "wav.scp"
        strays = sorted(self.tables[index].keys() - self.utt2spk.keys())
        problems = [f"{utt}: in {index}, but has no speaker in utt2spk" for utt in strays]
        found = {}
        for utt in self.utterances:
            try:
                found[utt] = self._segment(utt)
            except ValueError as error:
                problems.append(f"{utt}: {error}")
        if problems:
            remedy = "Correct these entries, or drop them with `spkgmm fix`."
            raise itemised(f"the tables of {self.path or 'the data'} disagree", problems, remedy)
        return found

    def audio_states(self) -> Table:
        """For each utterance, a checksum that changes with its times, its channel or its files."""
        states = {}
        for utt, (_, source, start, end, channel) in self.segments().items():
            state = source, round(start, 3), end and round(end, 3), channel or 0
            files = [file_state(file) for file in files_of(source)]
            states[utt] = f"{zlib.crc32(repr((state, files)).encode()):08x}"
        return states

    def changed_audio(self) -> set[str]:
        """The utterances whose entries in utt2audio and utt2dur are from other audio."""
        if AUDIO_STATES not in self.tables or "wav.scp" not in self.tables:
            return set()
        then = self.tables[AUDIO_STATES]
        return {utt for utt, now in self.audio_states().items() if then.get(utt, now) != now}

    def _segment(self, utt: str) -> Segment:
        sources = self.tables["wav.scp"]
        if "segments" not in self.tables:
            segment = Segment(utt, sources.get(utt, ""))
        elif utt in self.tables["segments"]:
            segment = parse_segment(self.tables["segments"][utt], sources)
        else:
            raise ValueError("no entry in segments")
        if not segment.source:
            raise ValueError(f"no audio for {segment.recording} in wav.scp")
        if segment.channel is None and utt in self.tables.get(CHANNELS, ()):
            return segment._replace(channel=parse_channel(self.tables[CHANNELS][utt]))
        return segment

    def _ids_of(self, utterances: set[str]) -> Ids:
        recordings = utterances
        if (segments := self.tables.get("segments")) is not None:
            recordings = {recording_of(segments[utt]) for utt in utterances if utt in segments}
        return {
            Scope.UTTERANCE: utterances,
            Scope.SPEAKER: set(map(self.utt2spk.__getitem__, utterances)),
            Scope.RECORDING: recordings,
        }
