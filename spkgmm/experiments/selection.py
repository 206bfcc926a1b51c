"""Which utterances the experiments use, and how much speech each holds, whatever the systems."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.artifacts import faults
from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.artifacts.outputs import is_current, scratch, write_folder
from spkgmm.corpus.screening import audio_digests
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.experiments.conf import out_of_date
from spkgmm.experiments.corpus import Corpus, counted
from spkgmm.experiments.overlap import check_apart, repeated_audio
from spkgmm.frames.spooling import spool
from spkgmm.frames.stamps import data_fingerprint
from spkgmm.kaldi.archives import ArrayReader
from spkgmm.kaldi.tables import Table, read_table, write_table
from spkgmm.systems.config import SystemConfig, load_config
from spkgmm.systems.extractors import ForeignTable

YARDSTICK = "mfcc-gmm"  # its speech frames measure amounts of speech, for all systems alike
_LEFT_OUT = {"skipped": "as unusable", "repeated": "as copied or overlapping audio"}


class Selection:
    """The data as it stands now, and the folder that says what is left out of it."""

    def __init__(self, data: Path, background: Path | None, folder: Path) -> None:
        self.data, self.folder = DataDir.read(data), folder
        self.background = DataDir.read(background) if background else None
        self.sources = [self.data, *filter(None, [self.background])]

    @cached_property
    def stamp(self) -> str:
        labels = [self.data.tables.get(name) for name in ("text", "utt2style", "utt2uniq")]
        return fingerprint(list(map(_state, self.sources)), labels)

    def make(self, *, skip_bad: bool) -> None:
        Corpus.of(self.data, {}, {})  # faulty labels are refused before the long work
        if not is_current(self.folder, self.stamp):
            with write_folder(self.folder, (), stamp=self.stamp, marker=".stamp") as folder:
                for name, table in self._tables().items():
                    write_table(folder / name, table)
        bad = self._table("skipped")
        if self.background:
            unread = self.background.utt2spk.keys() - self._table("background_utt2digest").keys()
            bad |= dict.fromkeys(sorted(unread), "is in the background, and cannot be read")
        faults.refuse(bad, "utterance", skip_bad=skip_bad)
        faults.record(bad, self.folder.parent / "skipped")
        if not self._table("utt2num_frames"):
            raise SpkgmmError(
                f"all of {self.data.path} is unusable or copies; add distinct recordings"
            )

    @cached_property
    def corpus(self) -> Corpus:
        frames = {utt: int(count) for utt, count in self._table("utt2num_frames").items()}
        return Corpus.of(self.data, frames, self._table("utt2digest"))

    @cached_property
    def background_corpus(self) -> Corpus | None:
        digests = self._table("background_utt2digest")
        if self.background is None:
            return None
        return Corpus.of(self.background, dict.fromkeys(digests, 0), digests)

    def omissions(self) -> list[str]:
        """Who and what is missing from every experiment."""
        notes = [
            f"Left out {why}: {counted([self.data.utt2spk[utt] for utt in utterances])}. "
            f"They are listed in selection/{name}."
            for name, why in _LEFT_OUT.items()
            if (utterances := self._table(name))
        ]
        return notes + self.corpus.missing_languages()

    def _tables(self) -> dict[str, Table]:
        digests = _digests(self.data)
        background_digests = _digests(self.background) if self.background else {}
        if self.background:
            check_apart(self.data, self.background, digests, background_digests)
        if has_audio(self.data):
            frames, bad = count_frames(self.data, load_config(YARDSTICK), self.folder.parent)
        else:
            frames, bad = {utt: len(each) for utt, each in _matrices(self.data)}, {}
        repeated = repeated_audio(self.data.subset(frames), {utt: digests[utt] for utt in frames})
        return {
            "utt2num_frames": {utt: str(frames[utt]) for utt in frames.keys() - repeated.keys()},
            "utt2digest": digests,
            "background_utt2digest": background_digests,
            "skipped": {utt: " ".join(why.split()) for utt, why in bad.items()},
            "repeated": repeated,
        }

    def _table(self, name: str) -> Table:
        return read_table(self._current_folder / name)

    @cached_property
    def _current_folder(self) -> Path:
        if not is_current(self.folder, self.stamp):
            raise out_of_date(self.folder, "features")
        return self.folder


def has_audio(data: DataDir) -> bool:
    return "wav.scp" in data.tables


def count_frames(
    data: DataDir, config: SystemConfig, work: Path
) -> tuple[dict[str, int], faults.Faults]:
    """The frames that a system finds in each utterance, and why it finds none in the others."""
    with scratch(work) as folder:
        store = spool(data, config, folder, skip_bad=True)
    return store.frame_counts, store.skipped


def _digests(data: DataDir) -> Table:
    if has_audio(data):
        return audio_digests(data)
    return {utt: hashlib.sha256(each.tobytes()).hexdigest() for utt, each in _matrices(data)}


def _state(data: DataDir) -> str:
    return data_fingerprint(data, [] if has_audio(data) else [ForeignTable(_stand_in(data))])


def _stand_in(data: DataDir) -> str:
    """The table that stands in for audio: Kaldi's features, or else embeddings."""
    for name in ("feats.scp", "xvector.scp"):
        if name in data.tables:
            return name
    raise SpkgmmError(f"{data.path} has no wav.scp, feats.scp or xvector.scp; add one")


def _matrices(data: DataDir) -> Iterator[tuple[str, Floats]]:
    entries = data.require(_stand_in(data))
    with ArrayReader() as reader:
        for utt in data.utterances:
            yield utt, np.atleast_2d(reader.read(entries[utt]))
