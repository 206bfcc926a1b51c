"""Corpora whose paths hold the labels, such as `{speaker}/{language}/{session}/{utt}.wav`."""

import re
from pathlib import Path

from spkgmm.corpus.fields import field_named, labels
from spkgmm.corpus.files import files_under, is_audio, warn_unmatched
from spkgmm.corpus.listing import Corpus, Utterance
from spkgmm.errors import SpkgmmError, examples

FIELDS = ("speaker", "language", "session", "utt", "word", "text", "style", "gender")
_WILDCARDS = {"**/": "((?:[^/]+/)*)", "*": "([^/]*?)"}


def read_pattern(root: Path, pattern: str) -> Corpus:
    """List the files under `root` that match; letter case is ignored."""
    regex = _compile(pattern)
    utterances, unmatched = [], []
    top = len(str(root / "_")) - 1  # much quicker than `relative_to`
    for file in files_under(root):
        if match := regex.fullmatch(str(file)[top:]):
            utterances.append(_utterance(file, match))
        else:
            unmatched.append(file)
    if not utterances:
        likely = [file for file in unmatched if is_audio(file)] or unmatched
        found = examples((file.relative_to(root) for file in likely), limit=3) or "no files"
        raise SpkgmmError(
            f"nothing in {root} matches {pattern}; it holds {found}. "
            "Write the pattern as a path from that folder"
        )
    warn_unmatched(unmatched, root, pattern)
    return Corpus(utterances)


def _compile(pattern: str) -> re.Pattern[str]:
    expressions, seen = [], set()
    for token in re.split(r"(\{[^{}]*\}|\*\*/|\*)", pattern.removeprefix("./")):
        if token.startswith("{") and token.endswith("}"):
            name = _field(token)
            expressions.append(f"(?P={name})" if name in seen else f"(?P<{name}>[^/]+?)")
            seen.add(name)
        else:
            expressions.append(_WILDCARDS.get(token) or re.escape(token))
    if "speaker" not in seen:
        raise SpkgmmError(f"the pattern {pattern} has no {{speaker}}; add it where the id is")
    return re.compile("".join(expressions), re.IGNORECASE)


def _field(token: str) -> str:
    name = field_named(token)
    if name is None or name not in FIELDS:
        known = ", ".join(f"{{{name}}}" for name in FIELDS)
        raise SpkgmmError(f"the pattern has an unknown field {token}; use {known}, * or **/")
    return name


def _utterance(file: Path, match: re.Match[str]) -> Utterance:
    speaker, speaker_group = match["speaker"], match.re.groupindex["speaker"]
    extension = match.string.rpartition(".")[2]
    rest = [
        text.strip("/").replace("/", "-")
        for group, text in enumerate(match.groups(), 1)
        if text and group != speaker_group and text != extension
    ]
    name = "-".join(rest).removeprefix(f"{speaker}-") or file.stem
    return Utterance(file, speaker, f"{speaker}-{name}", **labels(match.groupdict()))
