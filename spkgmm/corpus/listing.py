"""A corpus as every reader lists it, and the data directory that such a listing becomes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from spkgmm.audio.channels import Channel
from spkgmm.corpus import ids
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.segments import CHANNELS
from spkgmm.errors import examples

log = logging.getLogger(__name__)

LABEL_TABLES = {"language": "utt2lang", "session": "utt2session", "style": "utt2style"}
# Further labels become `utt2LABEL` tables, but these tables have a meaning of their own.
RESERVED_LABELS = {"spk", "lang", "dur", "num_frames", "uniq", "audio", "audio_channel", "lhotse"}
_GENDERS = {
    **dict.fromkeys(("f", "female", "woman", "female_feminine"), "f"),
    **dict.fromkeys(("m", "male", "man", "male_masculine"), "m"),
}


@dataclass(frozen=True)
class Utterance:
    """A file, or a stretch of one. `name` is the wished-for id; empty labels are unknown."""

    audio: Path
    speaker: str
    name: str
    language: str = ""
    session: str = ""
    style: str = ""
    text: str = ""
    gender: str = ""
    start: float = 0.0
    end: float | None = None
    channel: Channel | None = None
    other: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Corpus:
    """`problems` are the items that the reader could not use; `notes` are caveats for reports."""

    utterances: list[Utterance]
    problems: list[str] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    synthetic: str = ""


def to_data_dir(corpus: Corpus) -> tuple[DataDir, list[str]]:
    """The tables of the usable utterances, and what is wrong with the rest. Reads no audio."""
    in_use = [name for name in LABEL_TABLES if any(getattr(u, name) for u in corpus.utterances)]
    usable, problems = [], list(corpus.problems)
    for utterance in sorted(
        corpus.utterances, key=lambda u: (str(u.audio), u.speaker, u.name, u.start)
    ):
        lacking = [name for name in in_use if not getattr(utterance, name)]
        if problem := ids.path_problem(str(utterance.audio)):
            problems.append(problem)
        elif lacking:
            problems.append(f"{utterance.audio}: has no {' or '.join(lacking)}, as others do")
        else:
            usable.append(utterance)

    speakers = ids.speaker_ids([utterance.speaker for utterance in usable])
    keys = ids.utterance_ids([utterance.name for utterance in usable], speakers)
    by_id = dict(zip(keys, usable, strict=True))
    utt2spk = dict(zip(keys, speakers, strict=True))
    tables = {
        "utt2spk": utt2spk,
        "spk2gender": spk2gender(speakers, [utterance.gender for utterance in usable]),
        **_label_tables(by_id),
        **_audio_tables(by_id),
    }
    files = {"notes": corpus.notes, "synthetic": corpus.synthetic.splitlines()}
    extras = {name: "\n".join(lines) + "\n" for name, lines in files.items() if lines}
    return DataDir({name: rows for name, rows in tables.items() if rows}, extras=extras), problems


def spk2gender(speakers: Sequence[str], genders: Sequence[str]) -> dict[str, str]:
    """Kaldi's table, which must give every speaker one of m and f; otherwise nothing."""
    if not any(genders):
        return {}
    given: dict[str, set[str]] = {speaker: set() for speaker in speakers}
    for speaker, gender in zip(speakers, genders, strict=True):
        if gender:
            given[speaker].add(_GENDERS.get(gender.lower(), gender))
    if unclear := [speaker for speaker, found in given.items() if found not in ({"m"}, {"f"})]:
        log.warning("no spk2gender written, as these are not all m or all f: %s", examples(unclear))
        return {}
    return {speaker: found.pop() for speaker, found in given.items()}


def _label_tables(by_id: dict[str, Utterance]) -> dict[str, dict[str, str]]:
    tables: dict[str, dict[str, str]] = defaultdict(dict)
    token = cache(ids.token)
    for key, utterance in by_id.items():
        for name, value in utterance.other.items():
            tables[f"utt2{name}"][key] = ids.one_line(value)
        for name, table in LABEL_TABLES.items():
            if label := token(getattr(utterance, name)):
                tables[table][key] = label
        if utterance.channel is not None:
            tables[CHANNELS][key] = str(utterance.channel)
    tables["utt2lang"] = _one_spelling_each(tables["utt2lang"])
    if any(utterance.text for utterance in by_id.values()):
        tables["text"] = {key: ids.one_line(utterance.text) for key, utterance in by_id.items()}
    return tables


def _one_spelling_each(utt2lang: dict[str, str]) -> dict[str, str]:
    """`EN` among many `en` would otherwise count as a change of language."""
    commonest: dict[str, str] = {}
    spelling = {}
    for language, _ in Counter(utt2lang.values()).most_common():
        spelling[language] = commonest.setdefault(ids.folded(language), language)
        if spelling[language] != language:
            log.warning("read the language %s as %s", language, spelling[language])
    return {key: spelling[language] for key, language in utt2lang.items()}


def _audio_tables(by_id: dict[str, Utterance]) -> dict[str, dict[str, str]]:
    if not any(utterance.start or utterance.end for utterance in by_id.values()):
        return {"wav.scp": {key: str(utterance.audio) for key, utterance in by_id.items()}}
    files = sorted({utterance.audio for utterance in by_id.values()})
    recordings = dict(zip(files, ids.distinct([ids.token(f.stem) for f in files]), strict=True))
    return {
        "wav.scp": {recording: str(file) for file, recording in recordings.items()},
        "segments": {
            key: f"{recordings[utterance.audio]} {utterance.start} {utterance.end or -1}"
            for key, utterance in by_id.items()
        },
    }
