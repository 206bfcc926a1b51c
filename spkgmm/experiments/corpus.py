"""A data directory as protocols see it: labelled utterances, each with its amount of speech."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.layout import Scope
from spkgmm.errors import SpkgmmError, examples

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

UNLABELLED = "unlabelled"
FRAMES_PER_SECOND = 100


class Unavailable(SpkgmmError):
    """The data cannot support an experiment. The message says what is missing."""


class Utterance(NamedTuple):
    rank: int  # its place in the corpus, by which utterances sort
    id: str
    speaker: str
    language: str
    session: str
    text: str
    is_word: bool
    frames: int  # of speech
    recording: str = ""  # named for its audio, and shared with every copy of its segments
    start: float = 0.0  # in that recording


@dataclass(frozen=True)
class Corpus:
    utterances: list[Utterance]

    @classmethod
    def of(cls, data: DataDir, frames: Mapping[str, int], digests: Mapping[str, str]) -> "Corpus":
        """The utterances of `data` that are in `frames`, in an order that no name affects."""
        by_speaker = group(sorted(frames, key=digests.__getitem__), data.utt2spk.__getitem__)
        names = [name for own in by_speaker.values() for name in own]
        places = _places_in_recordings(data, names, digests)
        languages, sessions = (
            data.require(name) if name in data.tables else {}
            for name in ("utt2lang", "utt2session")
        )
        texts, styles = data.tables.get("text", {}), data.tables.get("utt2style", {})
        return cls(
            [
                Utterance(
                    rank,
                    name,
                    data.utt2spk[name],
                    languages.get(name, UNLABELLED),
                    sessions.get(name, ""),
                    " ".join(texts.get(name, "").split()),
                    styles.get(name) == "word",
                    frames[name],
                    *places[name],
                )
                for rank, name in enumerate(names)
            ]
        )

    @cached_property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(each.speaker for each in self.utterances))

    @cached_property
    def languages(self) -> list[str]:
        return sorted({each.language for each in self.utterances})

    @cached_property
    def running_speech(self) -> list[Utterance]:
        """What text-independent protocols use: isolated words only if they are most of the data."""
        running = [each for each in self.utterances if not each.is_word]
        return running if 2 * speech(running) > speech(self.utterances) else self.utterances

    def repeated_texts(self) -> list[Utterance]:
        """The isolated words, or else any texts, that their speaker says more than once."""
        labelled = [each for each in self.utterances if each.text]
        if not labelled:
            raise Unavailable("the label `text` is missing; add that table, with what is said")
        words = [each for each in labelled if each.is_word] or labelled
        takes = group(words, lambda each: (each.speaker, each.language, each.text))
        repeated = [each for same in takes.values() if len(same) > 1 for each in same]
        if not repeated:
            raise Unavailable("no speaker repeats a word or phrase in `text`; record repetitions")
        return repeated

    def require_languages(self) -> None:
        if self.languages == [UNLABELLED]:
            raise Unavailable("the label `utt2lang` is missing; add that table")
        if len(self.languages) < 2:
            raise Unavailable(f"`utt2lang` has only {self.languages[0]}; add a second language")

    def missing_languages(self) -> list[str]:
        """For each language that some speakers lack, a sentence that names them."""
        notes = []
        for language, spoken in sorted(group(self.utterances, lambda each: each.language).items()):
            if lacking := sorted({*self.speakers} - {each.speaker for each in spoken}):
                notes.append(
                    f"No {language} speech from {named(lacking)}: they count only in the "
                    "languages that they have."
                )
        return notes


def _places_in_recordings(
    data: DataDir, names: Sequence[str], digests: Mapping[str, str]
) -> dict[str, tuple[str, float]]:
    """Each utterance's recording and start. Copies, which utt2uniq ties, share theirs."""
    recording = {name: name for name in names} | data.owners(Scope.RECORDING)
    segments = data.segments() if {"segments", "wav.scp"} <= data.tables.keys() else {}
    start = {name: segments[name].start if segments else 0.0 for name in names}
    origins = data.tables.get("utt2uniq", {})
    copies = group(names, lambda name: origins.get(name, name)).values()
    recordings = group(names, recording.__getitem__).values()
    label = dict(digests)
    for tied in (*recordings, *copies, *recordings):
        label |= dict.fromkeys(tied, min(label[name] for name in tied))
    for tied in copies:
        start |= dict.fromkeys(tied, min(start[name] for name in tied))
    return {name: (label[name], start[name]) for name in names}


def speech(utterances: Iterable[Utterance]) -> int:
    return sum(each.frames for each in utterances)


def named(items: Iterable[object]) -> str:
    return examples(items, limit=30)


def counted(speakers: Sequence[str]) -> str:
    """Some utterances in words, given the speaker of each."""
    counts = Counter(sorted(speakers))
    whose = named(f"{speaker} ({count})" for speaker, count in counts.items())
    return f"{len(speakers):,} utterance(s), by {whose}"


def group(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
