"""From the names in a trial list, which may be audio paths, to the ids of a data directory."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from spkgmm.errors import SpkgmmError, examples


def resolve_ids(names: Sequence[str], known: Mapping[str, str]) -> list[str]:
    """The id that each name stands for, given each known id's audio path.

    A name is an id, or the end of one id's path in whole components, with or without the
    extension: `id1/video/00001.wav`. Failing that, the path may stand for the id that Kaldi's
    VoxCeleb recipe gives it, `id1-video-00001`. Any other name is returned as it is.
    """
    paths = {name: _normalised(name) for name in names if name not in known}
    if not paths:
        return list(names)
    wanted = set(paths.values())
    owners = defaultdict(list)
    for key, path in known.items():
        for ending in wanted.intersection(_endings(_normalised(path))):
            owners[ending].append(key)
    for path in wanted - owners.keys():
        if (key := posixpath.splitext(path)[0].replace("/", "-")) in known and "/" in path:
            owners[path].append(key)
    matches = {name: owners[path] for name, path in paths.items() if path in owners}
    ambiguous = [f"{name} ({examples(keys, 3)})" for name, keys in matches.items() if keys[1:]]
    if ambiguous:
        raise SpkgmmError(
            f"{len(ambiguous)} name(s) in the trial list match the audio of several ids: "
            f"{examples(ambiguous)}; give more of each path, or the id"
        )
    return [matches[name][0] if name in matches else name for name in names]


def _normalised(path: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))


def _endings(path: str) -> Iterator[str]:
    for whole in (path, posixpath.splitext(path)[0]):
        parts = whole.split("/")
        yield from ("/".join(parts[start:]) for start in range(len(parts)))
