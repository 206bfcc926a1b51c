"""EMIME Mandarin/English 1.1 (ODbL): `<speaker>_<ENG|MAN>_<number>_<microphone>.wav`."""

import re
from pathlib import Path

from spkgmm.corpus.files import audio_named
from spkgmm.corpus.listing import Corpus, Utterance

_NAME = re.compile(r"(?P<speaker>M(?P<gender>[FM])\d+)_(?P<language>ENG|MAN)_(?P<number>\d+)_[01]")
_LANGUAGES = {"ENG": "eng", "MAN": "cmn"}
_EXCERPTS = "Mandarin_test_set_segmentations"
_NOTES = ("EMIME has no sessions, so matched-language results are optimistic.",)


def read(root: Path) -> Corpus:
    files = audio_named(root, _NAME, "SPEAKER_LANGUAGE_NUMBER_MICROPHONE.wav", skip=_EXCERPTS)
    takes: dict[str, Utterance] = {}
    # Both microphones hold the same take, so keep the first.
    for file, name in sorted(files, key=lambda found: found[0].name):
        speaker, language = name["speaker"], _LANGUAGES[name["language"]]
        take = f"{speaker}-{language}-{name['number']}"
        gender = name["gender"].lower()
        takes.setdefault(
            take, Utterance(file, speaker, take, language=language, style="sentence", gender=gender)
        )
    return Corpus(list(takes.values()), notes=_NOTES)
