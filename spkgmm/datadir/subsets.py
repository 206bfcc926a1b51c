"""Take part of a data directory, or split it into parts."""

import logging
import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

from spkgmm.artifacts.outputs import add_to_folder, locked
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.durations import utterance_lengths, with_plain_segments
from spkgmm.datadir.files import publish_data, read_source
from spkgmm.datadir.layout import Scope
from spkgmm.datadir.speakers import group_by_speaker
from spkgmm.errors import SpkgmmError, examples
from spkgmm.kaldi.tables import read_lines, split_entry

logger = logging.getLogger(__name__)

Rule = Literal["spread", "first", "last", "shortest", "per-spk", "speakers"]

_SPLIT_SUFFIXES = {Scope.SPEAKER: "", Scope.UTTERANCE: "utt", Scope.RECORDING: "reco"}


@dataclass(frozen=True)
class Selection:
    """Filters, which must all hold, and then how to choose `count` of what is left."""

    utt_list: Path | None = None
    spk_list: Path | None = None
    speakers: Sequence[str] = ()
    languages: Sequence[str] = ()
    sessions: Sequence[str] = ()
    count: int | None = None
    rule: Rule = "spread"


def subset(source: Path, destination: Path, selection: Selection) -> DataDir:
    data = read_source(source)
    inputs = chain(data.inputs(), filter(None, [selection.utt_list, selection.spk_list]))
    utterances = _filter(data, selection)
    if not utterances:
        raise SpkgmmError(f"no utterance of {source} matches; check the lists and filters")
    data = data.subset(utterances)
    if selection.count is not None:
        data = data.subset(_choose(data, selection.count, selection.rule))
    publish_data(with_plain_segments(data), destination, inputs)
    return data


def split(source: Path, count: int, scope: Scope = Scope.SPEAKER) -> Path:
    """Write parts of about equal size as SOURCE/splitN/1 to N, and return SOURCE/splitN."""
    data = with_plain_segments(read_source(source))
    groups = list(group_by_speaker(data.owners(scope)).values())
    if count > len(groups):
        other = "" if scope is Scope.UTTERANCE else ", or use --per-utt"
        raise SpkgmmError(f"{source} has only {len(groups)} {scope.value}s; ask for fewer{other}")
    parts = {str(n): data.subset(part) for n, part in enumerate(_balance(groups, count), 1)}
    folder = source / f"split{count}{_SPLIT_SUFFIXES[scope]}"
    with locked(source):
        if folder.exists():  # its parts may hold archives by now
            for name, part in parts.items():
                publish_data(part, folder / name, data.inputs())
        else:
            with add_to_folder(folder, (), marker="1") as new:
                for name, part in parts.items():
                    part.write(new / name)
    return folder


def _filter(data: DataDir, selection: Selection) -> set[str]:
    kept = set(data.utt2spk)
    if selection.utt_list:
        kept &= _listed(selection.utt_list, data.utt2spk, "utterance")
    if selection.spk_list:
        speakers = _listed(selection.spk_list, data.spk2utt, "speaker")
        kept &= {utt for speaker in speakers for utt in data.spk2utt[speaker]}
    for name, labels in (
        ("utt2spk", selection.speakers),
        ("utt2lang", selection.languages),
        ("utt2session", selection.sessions),
    ):
        if labels:
            kept &= _labelled(data, name, labels)
    return kept


def _listed(path: Path, known: Collection[str], kind: str) -> set[str]:
    """The known ids in the first column of a list. As in Kaldi, it may hold others too."""
    listed = {split_entry(line)[0] for _, line in read_lines(path)}
    if unknown := sorted(key for key in listed if key not in known):
        logger.warning("%s: %d unknown %s(s): %s", path, len(unknown), kind, examples(unknown))
    return listed.difference(unknown)


def _labelled(data: DataDir, name: str, labels: Sequence[str]) -> set[str]:
    table = data.require(name)
    present = set(table.values())
    wanted = {
        part for label in labels for part in ([label] if label in present else label.split(","))
    }
    if unknown := sorted(wanted - present):
        raise SpkgmmError(
            f"{data.locate(name)} has no {examples(unknown)}; "
            f"choose from {examples(sorted(present), limit=20)}"
        )
    return {utt for utt, label in table.items() if label in wanted}


def _choose(data: DataDir, count: int, rule: Rule) -> list[str]:
    if rule == "per-spk":
        return [utt for utts in data.spk2utt.values() for utt in _spread(utts, count)]
    utterances = data.utterances
    if count > len(utterances):
        raise SpkgmmError(
            f"there are only {len(utterances)} utterances; ask for fewer than {count}"
        )
    match rule:
        case "spread":
            return _spread(utterances, count)
        case "first":
            return utterances[:count]
        case "last":
            return utterances[-count:]
        case "shortest":
            return sorted(utterances, key=utterance_lengths(data).__getitem__)[:count]
        case "speakers":
            return _whole_speakers(data, count)


def _spread(items: list[str], count: int) -> list[str]:
    """Up to `count` evenly spaced items."""
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def _whole_speakers(data: DataDir, count: int) -> list[str]:
    """All utterances of speakers taken in a fixed random order, until there are `count`."""
    groups = list(data.spk2utt.values())
    random.Random(0).shuffle(groups)
    chosen: list[str] = []
    while len(chosen) < count:
        chosen += groups.pop()
    return chosen


def _balance(groups: list[list[str]], count: int) -> list[list[str]]:
    """Join neighbouring groups into `count` parts, none empty, of about equal size."""
    parts: list[list[str]] = [[]]
    unplaced = sum(map(len, groups))
    for index, group in enumerate(groups):
        current, parts_to_come = parts[-1], count - len(parts)
        fair_share = (len(current) + unplaced) / (parts_to_come + 1)
        is_full = len(current) + len(group) / 2 > fair_share
        if current and parts_to_come and (is_full or len(groups) - index == parts_to_come):
            parts.append([])
        parts[-1] += group
        unplaced -= len(group)
    return parts
