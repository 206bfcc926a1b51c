"""Which stored features are still good.

Beside each `NAME.scp` that spkgmm writes, `NAME.stamp` gives every utterance the key of its
extractor's settings and a fingerprint of the audio and the archive. Being a per-utterance table, it
stays true when data directories are split or combined.
"""

import hashlib
from collections.abc import Collection, Mapping
from functools import cache

from spkgmm.artifacts.fingerprint import file_state, files_of, fingerprint
from spkgmm.datadir.directory import DataDir, Segment
from spkgmm.systems.extractors import Extractor, ForeignTable

SUFFIX = ".stamp"
_LABEL_TABLES = ("utt2spk", "utt2lang", "utt2session", "utt2uniq")


@cache
def extractor_key(extractor: Extractor) -> str:
    return hashlib.blake2b(repr(extractor).encode(), digest_size=5).hexdigest()


def stamp(key: str, audio_state: str, entry: str, archive_state: tuple[int, ...] | None) -> str:
    """The archive's size and time of writing count, but not its ctime, which renaming changes."""
    return f"{key}:{fingerprint(audio_state, entry, archive_state and archive_state[:2])}"


class Stamper:
    """Makes stamps, looking at each file once, so that it remembers their state at that time."""

    def __init__(self) -> None:
        self._states: dict[str, tuple[int, ...] | None] = {}

    def file_state(self, path: str) -> tuple[int, ...] | None:
        if path not in self._states:
            self._states[path] = file_state(path)
        return self._states[path]

    def state(self, entry: str) -> object:
        """The state of the file that an scp entry names, or of every file in its command."""
        return [self.file_state(file) for file in files_of(entry)]

    def audio_state(self, audio: Segment) -> str:
        return repr((audio[1:], self.state(audio.source)))

    def stamp(self, key: str, audio: Segment, entry: str) -> str:
        return stamp(key, self.audio_state(audio), entry, self.file_state(entry.rpartition(":")[0]))

    def good_entries(
        self, data: DataDir, extractor: Extractor, audio: Mapping[str, Segment]
    ) -> dict[str, str]:
        """The scp entry of every utterance whose features are stored and up to date."""
        key, found = extractor_key(extractor), {}
        for name in data.tables:
            if name.endswith(SUFFIX):
                entries = data.tables.get(f"{name.removesuffix(SUFFIX)}.scp", {})
                for utt, stamped in data.tables[name].items():
                    is_candidate = stamped.startswith(key) and utt in audio and utt in entries
                    if is_candidate and stamped == self.stamp(key, audio[utt], entries[utt]):
                        found[utt] = entries[utt]
        return found


def data_fingerprint(data: DataDir, extractors: Collection[Extractor] = ()) -> str:
    """Changes with the labels, the audio, or a table from which one of `extractors` is taken."""
    foreign = [extractor.table for extractor in extractors if isinstance(extractor, ForeignTable)]
    needs_audio = len(foreign) < len(extractors) or not foreign
    scripts = [*foreign, "cmvn.scp"] if "feats.scp" in foreign else [*foreign]
    scripts += ["wav.scp"] if needs_audio else []
    stamper = Stamper()
    entries = [sorted(data.tables.get(name, {}).items()) for name in scripts]
    states = [stamper.state(entry) for table in entries for _, entry in table]
    labels = [sorted(data.tables.get(name, {}).items()) for name in _LABEL_TABLES]
    return fingerprint(entries, states, labels, data.segments() if needs_audio else None)
