"""Finding a corpus's files."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from spkgmm.errors import SpkgmmError, examples

log = logging.getLogger(__name__)

AUDIO_SUFFIX = re.compile(r"\.(wav|flac|mp3|ogg|opus|sph|aiff?|au|m4a|aac|webm)\b", re.IGNORECASE)


def files_under(folder: Path, _above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file that is not hidden, in name order, following links but not round a loop."""
    real = folder.resolve()
    if real in _above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from files_under(folder / entry.name, _above | {real})
        else:
            yield folder / entry.name


def audio_named(
    root: Path, stem: re.Pattern[str], example: str, *, skip: str | None = None
) -> list[tuple[Path, re.Match[str]]]:
    """The audio files at any depth whose stem matches, outside folders called `skip`."""
    files = [file for file in files_under(root) if is_audio(file) and skip not in file.parts]
    matches = {file: stem.fullmatch(file.stem) for file in files}
    if not any(matches.values()):
        raise SpkgmmError(f"{root} has no audio named like {example}; name the corpus's folder")
    warn_unmatched([file for file, match in matches.items() if not match], root, example)
    return [(file, match) for file, match in matches.items() if match]


def is_audio(path: Path) -> bool:
    return bool(AUDIO_SUFFIX.fullmatch(path.suffix))


def warn_unmatched(files: Sequence[Path], root: Path, expected: str) -> None:
    if files:
        audio_first = sorted(files, key=lambda file: not is_audio(file))
        log.warning(
            "left out %d file(s) not matching %s: %s",
            len(files),
            expected,
            examples((file.relative_to(root) for file in audio_first), limit=10),
        )
