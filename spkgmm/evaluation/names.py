"""From the names in a trial list, which may be audio paths, to the ids of a data directory."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError, examples
from spkgmm.kaldi.streams import is_command

_AUDIO = r"\.(wav|flac|sph|mp[34]|m4a|aac|og[ga]|opus|webm|wma|amr|aiff?|au|caf|3gp|pcm|raw|wv[12])"
_EXTENSION = re.compile(rf"{_AUDIO}(?=(:[ab])?$)", re.I)
_FILE_IN_COMMAND = re.compile(rf"""(?<![^\s'"])[^\s'"]+{_AUDIO}(?![^\s'"|])""", re.I)
_SIDES = {0: ":a", 1: ":b"}


def utterances_named(names: Sequence[str], data: DataDir) -> list[str]:
    """Like `find_utterances`, but a name that stands for no utterance is an error."""
    found = find_utterances(names, data)
    if unknown := list(dict.fromkeys(name for name in found if name not in data.utt2spk)):
        raise SpkgmmError(
            f"the trials name {len(unknown)} utterance(s) that {data.locate('utt2spk')} lacks: "
            f"{examples(unknown)}; give the data directory that the trials were made for"
        )
    return found


def find_utterances(names: Sequence[str], data: DataDir) -> list[str]:
    """The utterance that each name stands for, or the name itself where there is none.

    A name is an id, or the end of an utterance's audio path in whole components, with any audio
    extension or none. It may end in the side of a call, `:a` or `:b`.
    """
    paths = {name: _normalised(name) for name in names if name not in data.utt2spk}
    if not paths:
        return list(names)
    owners = _owners(
        {*paths.values(), *(_EXTENSION.sub("", each) for each in paths.values())}, data
    )
    matches = {}
    for name, path in paths.items():
        stem = _EXTENSION.sub("", path)
        matches[name] = owners.get(path) or owners.get(stem) or _ids_like(stem, data) or [name]
    if ambiguous := [f"{name} ({examples(ids, 3)})" for name, ids in matches.items() if ids[1:]]:
        raise SpkgmmError(
            f"{len(ambiguous)} name(s) in the trial list match the audio of several ids: "
            f"{examples(ambiguous)}; give more of each path, or the id"
        )
    return [matches[name][0] if name in matches else name for name in names]


def side_spellings(name: str) -> list[str]:
    """How recipes write `call:b` as an id: `call_B`, `call-b` and so on. None for other names."""
    if not name.endswith((":a", ":b")):
        return []
    return [name[:-2] + mark + side for mark in ":_-" for side in (name[-1], name[-1].upper())]


def _owners(wanted: set[str], data: DataDir) -> dict[str, list[str]]:
    """The utterances whose audio path ends in each of the wanted ones."""
    depths = {path.count("/") + 1 for path in wanted}
    owners = defaultdict(list)
    for utt, path in _audio_names(data):
        components = path.split("/")
        for ending in wanted.intersection("/".join(components[-depth:]) for depth in depths):
            owners[ending].append(utt)
    return owners


def _audio_names(data: DataDir) -> Iterator[tuple[str, str]]:
    """Each utterance's path, with and without its extension, and with and without its side."""
    for utt, segment in data.segments().items() if "wav.scp" in data.tables else ():
        in_command = is_command(segment.source) and _FILE_IN_COMMAND.search(segment.source)
        path = _normalised(in_command[0] if in_command else segment.source)
        for name in {path, posixpath.splitext(path)[0]}:
            yield utt, name
            if segment.channel in _SIDES:
                yield utt, name + _SIDES[segment.channel]


def _ids_like(stem: str, data: DataDir) -> list[str]:
    """The id that Kaldi's recipes give this audio: `id1-video-00001`, or `call_A`."""
    spellings = [stem, stem.replace("/", "-"), *side_spellings(stem), stem.removesuffix(":a")]
    return [utt for utt in spellings if utt in data.utt2spk][:1]


def _normalised(path: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))
