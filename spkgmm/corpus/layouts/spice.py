"""SpiCE (CC BY 4.0; doi:10.5683/SP2/MJOXP3): one long WAV and TextGrid per speaker and language."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spkgmm.corpus.files import audio_named, files_under
from spkgmm.corpus.listing import Corpus, Utterance
from spkgmm.errors import SpkgmmError

_NAME = re.compile(r"(?P<speaker>\w(?P<gender>[FM])\d\d\w)_(?P<language>Cantonese|English).*")
_LANGUAGES = {"Cantonese": "yue", "English": "eng"}
_PARTICIPANT_CHANNEL = 0
_SHORTEST_SECONDS = 1.0
_UNINTELLIGIBLE = "xxx"
_NOTES = (
    "SpiCE has one sitting per speaker, so matched-language results are optimistic.",
    "SpiCE's speakers sometimes switch language; an utterance has the language of its interview. "
    "Utterances under a second, or with unintelligible speech, are left out.",
)


def read(root: Path) -> Corpus:
    grids = {file.stem: file for file in files_under(root) if file.suffix.lower() == ".textgrid"}
    utterances: list[Utterance] = []
    problems = []
    for file, name in audio_named(root, _NAME, "VF19A_Cantonese_I2_20181114.wav"):
        try:
            utterances += _utterances(file, name, _tiers(grids.get(file.stem)))
        except SpkgmmError as error:
            problems.append(f"{file}: {error}")
    return Corpus(utterances, problems, _NOTES)


def _tiers(path: Path | None) -> dict[str, Any]:
    from praatio import textgrid

    if path is None:
        raise SpkgmmError("has no TextGrid of the same name")
    try:
        grid = textgrid.openTextgrid(str(path), False, "silence", duplicateNamesMode="rename")
    except Exception as error:  # praatio's parser raises whatever a damaged file trips over
        raise SpkgmmError(f"{path.name} is not a readable TextGrid ({error})") from error
    tiers = {tier.name.lower(): tier.entries for tier in grid.tiers}
    if "utterance" not in tiers:
        raise SpkgmmError(f"{path.name} has no `utterance` tier")
    return tiers


def _utterances(file: Path, name: re.Match[str], tiers: dict[str, Any]) -> Iterator[Utterance]:
    speaker, language = name["speaker"], _LANGUAGES[name["language"]]
    for start, end, text in tiers["utterance"]:
        if end - start < _SHORTEST_SECONDS or _UNINTELLIGIBLE in text.lower():
            continue
        middle = (start + end) / 2
        tasks = (task for first, last, task in tiers.get("task", ()) if first <= middle < last)
        yield Utterance(
            file,
            speaker,
            f"{speaker}-{language}-{round(start * 1000):08d}",
            language=language,
            style=next(tasks, "other").lower().replace("sentences", "sentence"),
            text=text,
            gender=name["gender"].lower(),
            start=start,
            end=end,
            channel=_PARTICIPANT_CHANNEL,
        )
