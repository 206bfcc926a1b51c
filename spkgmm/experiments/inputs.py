"""The features step: frames for every system, and the utterances that experiments may use."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from spkgmm.artifacts import faults
from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.experiments.corpus import Corpus, group, named
from spkgmm.experiments.output import Output
from spkgmm.experiments.overlap import check_apart, repeated_audio
from spkgmm.frames.frame_store import FrameStore
from spkgmm.frames.spooling import spool
from spkgmm.frames.stamps import data_fingerprint
from spkgmm.kaldi.tables import read_table, write_table
from spkgmm.steps.features import make_features
from spkgmm.systems.config import SystemConfig, load_config
from spkgmm.systems.front_end import FrontEnd, tracks_of

_YARDSTICK = "mfcc-gmm"  # its speech frames measure amounts of speech, for all systems alike
_LEFT_OUT = {
    "skipped": "as unusable",
    "unsuited": "for lack of frames that every system can use (voiced ones, say)",
    "repeated": "as copied or overlapping audio",
}


class Source:
    """A data directory as it stands now."""

    def __init__(self, folder: Path, systems: Mapping[str, SystemConfig]) -> None:
        self.folder, self.data = folder, DataDir.read(folder)
        self._tracks = tracks_of([end for each in systems.values() for end in each.front_ends])

    @cached_property
    def stamp(self) -> str:
        return fingerprint(data_fingerprint(self.data), data_fingerprint(self.data, self._tracks))

    def store_features(self, configs: list[SystemConfig], *, skip_bad: bool) -> None:
        # Bad audio is met again when frames are made, and listed there with every other fault.
        with suppress(SpkgmmError):
            make_features(self.folder, configs, skip_bad=skip_bad)
        self.data = DataDir.read(self.folder)


class Inputs:
    """All systems use the same utterances: one that any of them cannot use is left out."""

    def __init__(
        self, data: Path, background: Path | None, systems: Mapping[str, SystemConfig], exp: Path
    ) -> None:
        self.evaluated = Source(data, systems)
        self.background = Source(background, systems) if background else None
        self.exp = exp
        self._systems = systems
        self._yardstick = load_config(_YARDSTICK)
        self._front_ends: dict[tuple[FrontEnd, ...], tuple[str, SystemConfig]] = {}
        for name, config in [*systems.items(), (f"{_YARDSTICK}@preset", self._yardstick)]:
            self._front_ends.setdefault(config.front_ends, (name, config))
        self._stores: dict[tuple[FrontEnd, ...], FrameStore] = {}

    def prepare(self, *, skip_bad: bool) -> None:
        Corpus.of(self.evaluated.data, {})  # faulty labels are refused before the long work
        if self.background and not self._selection.is_fresh:
            check_apart(self.evaluated.data, self.background.data)
        configs = [config for _, config in self._front_ends.values()]
        if stale := [config for config in configs if not self._frames(config).is_fresh]:
            self.evaluated.store_features(configs, skip_bad=skip_bad)
        for config in stale:
            with self._frames(config).publish() as folder:
                spool(self.evaluated.data, config, folder, skip_bad=True).save()
        bad = self.store(self._yardstick).skipped
        faults.refuse(bad, "utterance", skip_bad=skip_bad)
        if not self._selection.is_fresh:
            self._select(bad, skip_bad=skip_bad)
        faults.record(bad, self.exp / "skipped")

    def store(self, config: SystemConfig) -> FrameStore:
        if config.front_ends not in self._stores:
            self._stores[config.front_ends] = FrameStore.open(self._frames(config).require())
        return self._stores[config.front_ends]

    @cached_property
    def corpus(self) -> Corpus:
        unwanted = {utt for table in self._left_out.values() for utt in table}
        counts = self.store(self._yardstick).frame_counts
        return Corpus.of(self.evaluated.data, {u: counts[u] for u in counts.keys() - unwanted})

    @cached_property
    def stamp(self) -> str:
        background = self.background and self.background.stamp
        return fingerprint(self.evaluated.stamp, background, self.corpus.utterances)

    def omissions(self) -> list[str]:
        """Who and what is missing from the experiments."""
        notes = []
        for name, utterances in self._left_out.items():
            by_speaker = group(utterances, self.evaluated.data.utt2spk.__getitem__)
            if whose := named(f"{speaker} ({len(own)})" for speaker, own in by_speaker.items()):
                notes.append(
                    f"Left out {_LEFT_OUT[name]}: {len(utterances):,} utterance(s), by {whose}. "
                    f"They are listed in selection/{name}."
                )
        return notes + self.corpus.missing_languages()

    def _select(self, bad: Mapping[str, str], *, skip_bad: bool) -> None:
        if self.background:
            fitted = [config for config in self._systems.values() if config.needs_background]
            self.background.store_features(fitted, skip_bad=skip_bad)
        data = self.evaluated.data
        unsuited = {
            utt: f"{name}: {reason}"
            for name, config in self._front_ends.values()
            for utt, reason in self.store(config).skipped.items()
            if utt not in bad
        }
        repeated = repeated_audio(data.subset(data.utt2spk.keys() - bad.keys() - unsuited.keys()))
        if len(bad) + len(unsuited) + len(repeated) == len(data.utt2spk):
            raise SpkgmmError(f"all of {data.path} is unusable or copies; add distinct recordings")
        with self._selection.publish() as folder:
            for name, why in {"skipped": bad, "unsuited": unsuited, "repeated": repeated}.items():
                write_table(folder / name, {utt: " ".join(why[utt].split()) for utt in why})

    @cached_property
    def _left_out(self) -> dict[str, dict[str, str]]:
        return {name: read_table(self._selection.require() / name) for name in _LEFT_OUT}

    @property
    def _selection(self) -> Output:
        sources = [source.stamp for source in (self.evaluated, self.background) if source]
        digests = self.evaluated.data.tables.get("utt2audio")
        stamp = fingerprint(sources, digests, [*self._front_ends])
        return Output(self.exp / "selection", "features", stamp)

    def _frames(self, config: SystemConfig) -> Output:
        name, _ = self._front_ends[config.front_ends]
        stamp = fingerprint(self.evaluated.stamp, config.front_ends)
        return Output(self.exp / "frames" / name, "features", stamp)
