"""Basque Parliament 1.0 (CC0): MP3 clips in dated folders, listed by `metadata/*.tsv`."""

import csv
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from spkgmm.corpus.files import files_under, is_audio
from spkgmm.corpus.listing import Corpus, Utterance
from spkgmm.errors import SpkgmmError

log = logging.getLogger(__name__)

_COLUMNS = {"path", "language", "speaker_id", "sentence"}
_LANGUAGES = {"eu": "eus", "es": "spa"}  # `bi` clips mix the two
_UNKNOWN_SPEAKER = "0"
_FEWEST_CLIPS = 4
_MOST_CLIPS = 100
_FEWEST_SPEAKERS = 2
_ENOUGH_SPEAKERS = 10


def read(root: Path) -> Corpus:
    """The speakers who use both languages, each with an even sample of their clips."""
    clips = {_clip_name(file): file for file in files_under(root) if is_audio(file)}
    rows = {_clip_name(Path(row["path"])): row for row in _rows(root / "metadata")}
    if absent := rows.keys() - clips.keys():
        log.warning("%d listed clips are not in %s; unpack audio/*.tar for them", len(absent), root)

    spoken: dict[tuple[str, str], list[Utterance]] = defaultdict(list)
    for name in sorted(rows.keys() & clips.keys()):
        file, row = clips[name], rows[name]
        speaker, language = row["speaker_id"], _LANGUAGES.get(row["language"])
        if language and speaker != _UNKNOWN_SPEAKER:
            key, session = f"{speaker}-{file.stem}", _date(file.parent.name)
            spoken[speaker, language].append(
                Utterance(file, speaker, key, language, session, text=row["sentence"])
            )

    languages = Counter(who for (who, _), said in spoken.items() if len(said) >= _FEWEST_CLIPS)
    bilingual = {speaker for speaker, count in languages.items() if count == len(_LANGUAGES)}
    notes = _notes(root, len(bilingual), len({speaker for speaker, _ in spoken}))
    kept = [_spread(said) for (speaker, _), said in spoken.items() if speaker in bilingual]
    return Corpus([utterance for said in kept for utterance in said], notes=notes)


def _clip_name(path: Path) -> str:
    return f"{path.parent.name}/{path.stem}"


def _date(folder: str) -> str:
    """One day's sitting fills several folders, such as 12-077_20220211_01 and _02."""
    return date[0] if (date := re.search(r"\d{8}", folder)) else folder


def _rows(folder: Path) -> Iterator[dict[str, str]]:
    tables = sorted(folder.glob("[!.]*.tsv"))
    if not tables:
        raise SpkgmmError(f"{folder} has no .tsv files; name the folder that holds metadata/")
    for table in tables:
        with table.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            reader = csv.DictReader(file, restval="", delimiter="\t", quoting=csv.QUOTE_NONE)
            if lacking := _COLUMNS - set(reader.fieldnames or ()):
                raise SpkgmmError(f"{table} has no {min(lacking)} column; download it again")
            yield from reader


def _spread(utterances: list[Utterance]) -> list[Utterance]:
    count = min(len(utterances), _MOST_CLIPS)
    return [utterances[index * len(utterances) // count] for index in range(count)]


def _notes(root: Path, bilingual: int, speakers: int) -> tuple[str, ...]:
    counted = (
        f"{bilingual} of {speakers} speakers have {_FEWEST_CLIPS} or more clips in both languages"
    )
    if bilingual < _FEWEST_SPEAKERS:
        raise SpkgmmError(f"in {root}, {counted}, which is too few; unpack more of audio/*.tar")
    note = f"Basque Parliament: {counted}. Each gives at most {_MOST_CLIPS} clips per language."
    if bilingual < _ENOUGH_SPEAKERS:
        note += " That is too few speakers for firm conclusions."
    log.info(note)
    return (note,)
