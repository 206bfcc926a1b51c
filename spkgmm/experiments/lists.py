"""A protocol on disk: for each fold, ordinary data directories and trial lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.artifacts.outputs import is_current, write_file
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.files import publish_data
from spkgmm.datadir.layout import Scope
from spkgmm.evaluation.trials import write_trials
from spkgmm.experiments.corpus import Utterance, group
from spkgmm.experiments.protocol import Fold, copies
from spkgmm.frames.stamps import SUFFIX, extractor_key
from spkgmm.systems.config import SystemConfig

MAIN_PROTOCOL = "mismatch"
_DERIVED = "derived"  # can be made again, so needs no backup


@dataclass(frozen=True)
class Lists:
    """Where one fold of one protocol is. Protocols have the same folds, and share backgrounds."""

    root: Path
    fold: str
    protocol: str

    @property
    def place(self) -> Path:
        """The main protocol has the fold's own folder, and each other one a folder inside it."""
        return Path(self.fold, "" if self.protocol == MAIN_PROTOCOL else self.protocol)

    @property
    def background(self) -> Path:
        return self.root / self.fold / "background"

    def __truediv__(self, name: str) -> Path:
        return self.root / self.place / name

    def write(self, fold: Fold, data: DataDir, inputs: Sequence[Path]) -> None:
        models = {name: each.utterances for name, each in fold.enrolments.items()}
        publish_data(regrouped(data, models), self / "enroll", inputs, stamp=_DERIVED)
        tests = {each.id for block in fold.blocks for each in block.tests}
        publish_data(data.subset(tests), self / "test", inputs, stamp=_DERIVED)
        for name, development in {"trials": False, "dev_trials": True}.items():
            trials = fold.trial_list(development=development).trials
            stamp = fingerprint(trials.models, trials.tests, trials.keys().tobytes(), data.utt2spk)
            if trials and not is_current(self / name, stamp):
                with write_file(self / name, (), stamp=stamp) as partial:
                    write_trials(partial, trials)

    def write_background(self, fold: Fold, data: DataDir, inputs: Sequence[Path]) -> None:
        """Training goes by the order of ids, so they are numbered in the corpus's order."""
        speakers = group(fold.background, lambda each: each.speaker).items()
        numbered = {f"{number:05}-{name}": own for number, (name, own) in enumerate(speakers)}
        publish_data(regrouped(data, numbered), self.background, inputs, stamp=_DERIVED)


def with_features_of(data: DataDir, systems: Sequence[SystemConfig]) -> DataDir:
    """Without the features stored for other systems, whose tables every step would have to read."""
    keys = tuple({extractor_key(each) for system in systems for each in system.extractors})
    unused = {
        table
        for name, stamps in data.tables.items()
        if name.endswith(SUFFIX) and not any(each.startswith(keys) for each in stamps.values())
        for table in (name, f"{name.removesuffix(SUFFIX)}.scp")
    }
    unused -= {table for system in systems for table in system.tables}
    return replace(data, tables={k: v for k, v in data.tables.items() if k not in unused})


def regrouped(data: DataDir, speakers: Mapping[str, Sequence[Utterance]]) -> DataDir:
    """A directory of these speakers. As they may share utterances, each gets numbered copies."""
    origins, utt2spk = {}, {}
    for speaker, utterances in speakers.items():
        for copy, utterance in copies(speaker, utterances).items():
            origins[copy], utt2spk[copy] = utterance.id, speaker
    recordings = origins
    if "segments" in data.tables:
        owners = data.owners(Scope.RECORDING)
        recordings = {owners[utt]: owners[utt] for utt in origins.values()}
    old_keys = {
        Scope.UTTERANCE: origins,
        Scope.SPEAKER: {name: own[0].speaker for name, own in speakers.items()},
        Scope.RECORDING: recordings,
    }
    tables = {
        name: {new: table[old] for new, old in old_keys[data.scope(name)].items() if old in table}
        for name, table in data.tables.items()
    }
    utt2uniq = origins | tables.get("utt2uniq", {})
    return DataDir(tables | {"utt2spk": utt2spk, "utt2uniq": utt2uniq}, extras=data.extras)
