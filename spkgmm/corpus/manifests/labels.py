"""Where each table of a data directory lives in a Lhotse supervision, and the way back.

`utt2NAME` is `custom[NAME]`, and any other table is `custom["kaldi"][scope][table]`. What tables
cannot hold, such as alignments, is kept as JSON in `utt2lhotse` and `reco2lhotse`.
"""

import re

from spkgmm.corpus import ids
from spkgmm.corpus.listing import RESERVED_LABELS
from spkgmm.corpus.manifests.storage import Item
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.layout import Scope
from spkgmm.datadir.segments import CHANNELS

SUPERVISION_REST = "utt2lhotse"
RECORDING_REST = "reco2lhotse"
MIXED = {"audio_channel": "mix"}  # in `custom`, as Lhotse can only list channels

_CARRIED = "kaldi"
_FIELDS = {"speaker": "utt2spk", "language": "utt2lang", "text": "text", "gender": "spk2gender"}
_STRUCTURAL = {
    *("wav.scp", "segments", "utt2dur", "reco2dur"),
    *(CHANNELS, SUPERVISION_REST, RECORDING_REST),
}


def supervision_labels(data: DataDir) -> dict[str, Item]:
    """For each utterance, the fields of its supervision that do not place it in the audio."""
    labels: dict[str, Item] = {key: {"id": key, "custom": {}} for key in data.utterances}
    for key, channel in data.tables.get(CHANNELS, {}).items():
        if channel == "mix" and key in labels:
            labels[key]["custom"] |= MIXED
    fields = {table: name for name, table in _FIELDS.items()}
    for name in sorted(data.tables.keys() - _STRUCTURAL):
        table, scope = data.tables[name], data.scope(name)
        label = name.removeprefix("utt2")
        is_custom = label != name and _is_label(label)
        for utterance, owner in data.owners(scope).items():
            if owner not in table:
                continue
            item, value = labels[utterance], table[owner]
            if name in fields:
                item[fields[name]] = value
            elif is_custom:
                item["custom"][label] = value
            else:
                carried = item["custom"].setdefault(_CARRIED, {})
                carried.setdefault(scope.value, {})[name] = value
    return labels


def table_entries(supervision: Item) -> dict[tuple[Scope, str], str]:
    """The table entries that a supervision's language and custom fields make."""
    custom = supervision.get("custom", {})
    entries = {
        (Scope.UTTERANCE, f"utt2{label}"): ids.one_line(str(value))
        for label, value in custom.items()
        if _is_label(label) and isinstance(value, str | int | float) and str(value).strip()
    }
    for table, value in (
        ("utt2lang", supervision.get("language")),
        ("utt2session", entries.get((Scope.UTTERANCE, "utt2session"))),
    ):
        if value:
            entries[Scope.UTTERANCE, table] = ids.token(str(value))
    carried = custom.get(_CARRIED)
    for scope in Scope:
        if isinstance(carried, dict) and isinstance(tables := carried.get(scope.value), dict):
            entries |= {
                (scope, name): str(value)
                for name, value in tables.items()
                if name not in {*_STRUCTURAL, *_FIELDS.values()}
            }
    return entries


def differences(original: Item, labels: Item) -> Item:
    """What `overlay` needs to turn the labels back into the original supervision's."""
    names = ("id", "alignment", *_FIELDS)
    rest = {name: original.get(name) for name in names if original.get(name) != labels.get(name)}
    custom = original.get("custom", {})
    if lost := {key: value for key, value in custom.items() if labels["custom"].get(key) != value}:
        rest["custom"] = lost
    return rest


def overlay(supervision: Item, rest: Item) -> Item:
    custom = supervision["custom"] | rest.get("custom", {})
    merged = supervision | rest | {"custom": custom or None}
    return {name: value for name, value in merged.items() if value is not None}


def _is_label(name: str) -> bool:
    return re.fullmatch(r"\w{1,100}", name) is not None and name not in {*RESERVED_LABELS, _CARRIED}
