"""Ids, labels and paths that Kaldi's tables can hold."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from spkgmm.errors import SpkgmmError, itemised

# In falling byte order: each later one sorts before more of the characters in speaker ids.
_SEPARATORS = "-+!"
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]+")
_KALDI_ENDING = re.compile(r"(\||:\d+|\]|\s)\Z")


def token(text: str) -> str:
    """The text as one word, with its accents composed: macOS spells them apart in file names."""
    return "_".join(unicodedata.normalize("NFC", one_line(text)).split())


def folded(label: str) -> str:
    """The label without the differences that are usually slips: case, width and a full stop."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text).replace("\N{NO-BREAK SPACE}", " ").strip()


def path_problem(path: str) -> str | None:
    """Why a wav.scp line would not mean this file, if it would not."""
    if _KALDI_ENDING.search(path, max(len(path) - 20, 0)):
        return f"{path}: Kaldi would not read the end of this name as a file's; rename it"
    if _UNPRINTABLE.search(path):
        return f"{path!r}: has a control character or is not UTF-8; rename it"
    return None


def speaker_ids(speakers: Sequence[str]) -> list[str]:
    """The user's own ids, with underscores for spaces."""
    id_of = {speaker: token(speaker) for speaker in set(speakers)}
    spellings = defaultdict(set)
    for speaker, speaker_id in sorted(id_of.items()):
        spellings[speaker_id].add(repr(unicodedata.normalize("NFC", speaker)))
    if clashes := [" and ".join(sorted(each)) for each in spellings.values() if len(each) > 1]:
        raise itemised("these speakers would share an id", clashes, "Spell them alike, or apart.")
    return [id_of[speaker] for speaker in speakers]


def utterance_ids(names: Sequence[str], speakers: Sequence[str]) -> list[str]:
    """Distinct ids whose order is also the speakers' order, as Kaldi needs.

    The names are kept if they will do. Otherwise they get a speaker prefix, whose separator
    matters: with `-`, speaker `a`'s `a-z` sorts after speaker `a-b`'s `a-b-1`.
    """
    names = [token(name) for name in names]
    if len(set(names)) == len(names) and _in_speaker_order(names, speakers):
        return names
    for separator in _SEPARATORS:
        prefixed = distinct(
            [
                f"{speaker}{separator}{name.removeprefix(f'{speaker}-')}"
                for name, speaker in zip(names, speakers, strict=True)
            ]
        )
        if _in_speaker_order(prefixed, speakers):
            return prefixed
    raise SpkgmmError("no utterance ids sort in speaker order; take `!` out of the speaker ids")


def distinct(names: Sequence[str]) -> list[str]:
    """Number the second and later uses of a name."""
    taken = set(names)
    uses: Counter[str] = Counter()
    result = []
    for name in names:
        uses[name] += 1
        if uses[name] > 1:
            while f"{name}-{uses[name]}" in taken:
                uses[name] += 1
            name = f"{name}-{uses[name]}"
            taken.add(name)
        result.append(name)
    return result


def _in_speaker_order(ids: Sequence[str], speakers: Sequence[str]) -> bool:
    rows = sorted(zip(ids, speakers, strict=True))
    return all(first[1] <= second[1] for first, second in pairwise(rows))
