"""Lhotse manifests as a data directory. Lhotse's own Kaldi export loses fields, so is not used."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterable

from spkgmm.audio.channels import Channel
from spkgmm.corpus import ids
from spkgmm.corpus.listing import spk2gender
from spkgmm.corpus.manifests import labels
from spkgmm.corpus.manifests.clips import Clip, check_trusted, locate
from spkgmm.corpus.manifests.cuts import without_cuts
from spkgmm.corpus.manifests.storage import Item, Manifests
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.layout import Scope, has_table_name
from spkgmm.datadir.segments import CHANNELS
from spkgmm.errors import SpkgmmError, examples
from spkgmm.kaldi.tables import Table

log = logging.getLogger(__name__)

_FILE_NAME = re.compile(r"[^./\0][^/\0]*")


def from_manifests(
    manifests: Manifests, *, allow_commands: bool, channel: Channel | None = None
) -> tuple[DataDir, list[str]]:
    """The tables of the usable supervisions, and what is wrong with the rest. Reads no audio."""
    clips, problems = _usable_clips(without_cuts(manifests), allow_commands, channel)
    if any(clip.has_other_microphones for clip in clips):
        log.warning(
            "took the first microphone's file; `prepare --manifests --channel N` takes another"
        )
    speakers = ids.speaker_ids([str(clip.supervision["speaker"]) for clip in clips])
    keys = ids.utterance_ids([str(clip.supervision["id"]) for clip in clips], speakers)
    by_id = dict(zip(keys, clips, strict=True))
    genders = [str(clip.supervision.get("gender", "")) for clip in clips]
    tables = {
        "utt2spk": dict(zip(keys, speakers, strict=True)),
        "spk2gender": spk2gender(speakers, genders),
        **_audio_tables(by_id),
    }
    tables |= _label_tables(by_id, DataDir(tables))
    tables[labels.SUPERVISION_REST] = _rest_table(by_id, DataDir(tables))
    tables = {name: table for name, table in tables.items() if table}
    _check_file_names(tables, manifests.extras)
    if "feats.scp" not in tables and any("features" in cut for cut in manifests.cuts):
        log.warning("the cuts' features are not imported; they will be computed from the audio")
    return DataDir(tables, extras=manifests.extras), problems


def _usable_clips(
    manifests: Manifests, allow_commands: bool, channel: Channel | None
) -> tuple[list[Clip], list[str]]:
    recordings = _by_id(manifests.recordings)
    supervisions = _by_id(_on_channel(each, channel) for each in manifests.supervisions)
    if unused := recordings.keys() - {each["recording_id"] for each in supervisions.values()}:
        log.warning("left out recordings that have no supervision: %s", examples(sorted(unused)))

    in_use = {"speaker"}.union(*map(_main_labels, supervisions.values()))
    clips, problems = [], []
    for key, supervision in supervisions.items():
        try:
            if lacking := in_use - _main_labels(supervision):
                raise SpkgmmError(f"has no {' or '.join(sorted(lacking))}")
            for (_, name), entry in labels.table_entries(supervision).items():
                if name.endswith(".scp"):
                    check_trusted(entry, allow_commands=allow_commands)
            clips.append(locate(supervision, recordings, allow_commands=allow_commands))
        except (SpkgmmError, TypeError) as error:  # Lhotse loads fields of any type
            problems.append(f"supervision {key}: {error}")
    return clips, problems


def _on_channel(supervision: Item, channel: Channel | None) -> Item:
    if channel == "mix":
        return supervision | {"custom": supervision.get("custom", {}) | labels.MIXED}
    return supervision if channel is None else supervision | {"channel": channel}


def _by_id(items: Iterable[Item]) -> dict[str, Item]:
    by_id: dict[str, Item] = {}
    for item in items:
        if by_id.setdefault(item["id"], item) != item:
            raise SpkgmmError(
                f"two different items have the id {item['id']}; rename one, or if two splits "
                "overlap, move one to another folder"
            )
    return by_id


def _main_labels(supervision: Item) -> set[str]:
    fields = {"session": supervision.get("custom", {}).get("session")} | supervision
    names = ("speaker", "language", "session")
    return {name for name in names if fields.get(name) is not None and str(fields[name]).strip()}


def _audio_tables(by_id: dict[str, Clip]) -> dict[str, Table]:
    tables: dict[str, Table] = defaultdict(dict)
    segmented = any(not clip.is_whole or clip.source_name != key for key, clip in by_id.items())
    for key, clip in by_id.items():
        name, length = clip.source_name, clip.recording["duration"]
        if tables["wav.scp"].setdefault(name, clip.entry) != clip.entry:
            raise SpkgmmError(f"two recordings would have the id {name}; rename one")
        start = clip.supervision["start"]
        end = min(round(start + clip.supervision["duration"], 8), length)
        tables["utt2dur"][key] = str(round(end - start, 8))
        if segmented:
            tables["segments"][key] = f"{name} {start} {end}"
            tables["reco2dur"][name] = str(length)
        if clip.channel is not None:
            tables[CHANNELS][key] = str(clip.channel)
        if not clip.has_plain_recording:
            tables[labels.RECORDING_REST][name] = json.dumps(clip.recording)
    return tables


def _label_tables(by_id: dict[str, Clip], data: DataDir) -> dict[str, Table]:
    tables: dict[str, Table] = defaultdict(dict)
    owners = {scope: data.owners(scope) for scope in Scope}
    has_text = any("text" in clip.supervision for clip in by_id.values())
    for key, clip in by_id.items():
        for (scope, name), value in labels.table_entries(clip.supervision).items():
            tables[name][owners[scope][key]] = value
        if has_text:
            tables["text"][key] = ids.one_line(str(clip.supervision.get("text", "")))
    return tables


def _rest_table(by_id: dict[str, Clip], data: DataDir) -> Table:
    table = {}
    for key, item in labels.supervision_labels(data).items():
        clip = by_id[key]
        rest = labels.differences(clip.supervision, item)
        channel, channels = clip.supervision["channel"], clip.recording["channel_ids"]
        is_implied = not isinstance(channel, list) or (channel == channels and len(channel) > 1)
        if not (is_implied and clip.has_plain_recording):
            rest["channel"] = channel
        if rest:
            table[key] = json.dumps(rest)
    return table


def _check_file_names(tables: Iterable[str], extras: dict[str, str]) -> None:
    """The manifests name files of the data directory, and must not reach outside it."""
    bad = [name for name in (*tables, *extras) if not _FILE_NAME.fullmatch(name)]
    bad += [name for name, text in extras.items() if has_table_name(name) or str(text) != text]
    if bad:
        raise SpkgmmError(f"the manifests would write the files {examples(bad)}; remove those keys")
