"""What users call the fields of an utterance, in a pattern or a table's header."""

import re
from functools import lru_cache
from typing import Any

_ALIASES = {
    "audio": "path audio file filename filepath wav wavpath wavfile audiopath audiofile "
    "audiofilepath",
    "speaker": "speaker speakerid spk spkid speakername talker participant",
    "utt": "utt uttid utterance utteranceid",
    "language": "language lang languageid locale",
    "session": "session sessionid",
    "style": "style",
    "text": "text transcript transcription sentence",
    "word": "word",
    "gender": "gender sex",
    "start": "start starttime begin",
    "end": "end endtime stop",
    "channel": "channel",
}
_FIELDS = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}


@lru_cache(maxsize=1024)
def field_named(name: str) -> str | None:
    """The field that `name` means, whatever its case and punctuation: `Speaker ID` is speaker."""
    return _FIELDS.get(re.sub(r"[\W_]", "", name.lower()))


def labels(values: dict[str, str]) -> dict[str, Any]:
    """The label arguments of an Utterance. A word is the text of an isolated-word utterance."""
    implied = {"text": values["word"], "style": "word"} if values.get("word") else {}
    names = ("language", "session", "style", "text", "gender")
    return implied | {name: values[name] for name in names if values.get(name)}
