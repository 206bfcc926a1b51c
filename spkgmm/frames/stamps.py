"""Which stored features are still good.

Beside each `NAME.scp` that spkgmm writes, `NAME.stamp` gives every utterance the key of its
extractor's settings and a fingerprint of the audio and the archive. Being a per-utterance table, it
stays true when data directories are split or combined.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping
from functools import cache

from spkgmm.artifacts.fingerprint import file_state, fingerprint
from spkgmm.datadir.directory import DataDir, Segment
from spkgmm.kaldi import streams
from spkgmm.kaldi.streams import split_range
from spkgmm.systems.extractors import Extractor, ForeignTable

SUFFIX = ".stamp"
_COMMAND_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s|<>;()=]+)""")
_LABEL_TABLES = ("utt2spk", "utt2lang", "utt2session")


@cache
def extractor_key(extractor: Extractor) -> str:
    return hashlib.blake2b(repr(extractor).encode(), digest_size=5).hexdigest()


class Stamper:
    """Makes stamps, looking at each file once, so that it remembers their state at that time."""

    def __init__(self) -> None:
        self._states: dict[str, tuple[int, ...] | None] = {}

    def file_state(self, path: str) -> tuple[int, ...] | None:
        if path not in self._states:
            self._states[path] = file_state(path)
        return self._states[path]

    def forget(self, path: str) -> None:
        self._states.pop(path, None)

    def state(self, entry: str) -> object:
        """The state of the file that an scp entry names, or of every file in its command."""
        if streams.is_command(entry):
            words = ("".join(parts) for parts in _COMMAND_WORD.findall(entry))
            return [self.state(word) for word in words if _may_be_input(word)]
        return self.file_state(streams.split_offset(entry)[0])

    def stamp(self, key: str, audio: Segment, entry: str) -> str:
        states = self.state(audio.source), self.state(entry)
        return f"{key}:{fingerprint(audio[1:], entry, states)}"

    def good_entries(
        self, data: DataDir, extractor: Extractor, audio: Mapping[str, Segment]
    ) -> dict[str, str]:
        """The scp entry of every utterance whose features are stored and up to date."""
        key, found = extractor_key(extractor), {}
        for name in data.tables:
            if name.endswith(SUFFIX):
                entries = data.tables.get(f"{name.removesuffix(SUFFIX)}.scp", {})
                for utt, stamp in data.tables[name].items():
                    is_candidate = stamp.startswith(key) and utt in audio and utt in entries
                    if is_candidate and stamp == self.stamp(key, audio[utt], entries[utt]):
                        found[utt] = entries[utt]
        return found


def data_fingerprint(data: DataDir, extractors: Iterable[Extractor] = ()) -> str:
    """Changes with the labels, the audio, or a table from which one of `extractors` is taken."""
    foreign = [extractor.table for extractor in extractors if isinstance(extractor, ForeignTable)]
    scripts = [*foreign, "cmvn.scp"] if foreign else ["wav.scp"]
    stamper = Stamper()
    entries = [sorted(data.tables.get(name, {}).items()) for name in scripts]
    states = [stamper.state(split_range(entry)[0]) for table in entries for _, entry in table]
    labels = [sorted(data.tables.get(name, {}).items()) for name in _LABEL_TABLES]
    return fingerprint(entries, states, labels, None if foreign else data.segments())


def _may_be_input(word: str) -> bool:
    return not word.startswith(("/dev/", "-")) and not streams.is_command(word)
