"""DSPSpeech-20 (Zhongyu Chen, MIT licence): `speech_data/ID/ID-WORD-ROUND.wav`, or .flac."""

import re
from pathlib import Path

from spkgmm.corpus.files import audio_named
from spkgmm.corpus.listing import Corpus, Utterance

_MANDARIN = "数字 语音 语言 识别 中国 总工 北京 背景 上海 商行 复旦 饭店"
_ENGLISH = "speech speaker signal process print open close project"
_WORDS = [
    *((word, "cmn") for word in _MANDARIN.split()),
    *((word, "eng") for word in _ENGLISH.split()),
]
_ROUNDS_PER_SESSION = 4
_NAME = re.compile(r"(?P<speaker>\d+)[-_](?P<word>[01]\d)[-_](?P<round>\d\d)")
_NOTES = (
    "DSPSpeech-20 has no sessions. Blocks of four rounds stand in for them, but were probably one "
    "sitting on one microphone, so matched-language results are optimistic.",
    "In DSPSpeech-20 a change of language is also a change of words.",
)


def read(root: Path) -> Corpus:
    utterances = []
    for file, name in audio_named(root, _NAME, "ID-WORD-ROUND.wav"):
        word, language = _WORDS[int(name["word"])]
        block = (int(name["round"]) - 1) // _ROUNDS_PER_SESSION + 1
        utterances.append(
            Utterance(
                file,
                name["speaker"],
                file.stem,
                language=language,
                session=f"block{block}",
                style="word",
                text=word,
            )
        )
    return Corpus(utterances, notes=_NOTES)
