"""LibriSpeech (CC BY 4.0): `SUBSET/SPEAKER/CHAPTER/SPEAKER-CHAPTER-NUMBER.flac`, or .opus."""

import re
from pathlib import Path

from spkgmm.corpus.files import audio_named, files_under
from spkgmm.corpus.listing import Corpus, Utterance
from spkgmm.kaldi.tables import read_lines, read_table

_NAME = re.compile(r"(?P<speaker>\d+)-(?P<chapter>\d+)-\d+")
_READER = re.compile(r"(\d+)[ |]+([FMfm])\b")  # a line of SPEAKERS.TXT or of spk2gender
_NOTES = (
    "In LibriSpeech a chapter stands for a session. Readers record at home, so two chapters "
    "usually share a microphone and a room, and may share a day.",
)


def read(root: Path) -> Corpus:
    genders: dict[str, str] = {}
    texts: dict[str, str] = {}
    for file in files_under(root):
        if file.name in ("SPEAKERS.TXT", "spk2gender"):
            readers = (_READER.match(line) for _, line in read_lines(file))
            genders |= {reader[1]: reader[2] for reader in readers if reader}
        elif file.name.endswith(".trans.txt"):
            texts |= read_table(file)

    # The mini subsets repeat files of the full ones, so keep one of each name.
    utterances = {
        file.stem: Utterance(
            file,
            name["speaker"],
            file.stem,
            language="eng",
            session=name["chapter"],
            text=texts.get(file.stem, ""),
            gender=genders.get(name["speaker"], ""),
            other={"subset": file.parent.parent.parent.name},
        )
        for file, name in audio_named(root, _NAME, "SPEAKER-CHAPTER-NUMBER.flac")
    }
    return Corpus(list(utterances.values()), notes=_NOTES)
