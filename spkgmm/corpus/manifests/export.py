"""A data directory as Lhotse manifests. Lhotse's own Kaldi import loses fields, so is not used."""

import copy
import json
import shlex
from pathlib import Path

from spkgmm import parallel
from spkgmm.audio import reading as audio
from spkgmm.audio.source import enter_entry
from spkgmm.corpus.manifests import labels
from spkgmm.corpus.manifests.cuts import feature_cuts
from spkgmm.corpus.manifests.storage import Item, Manifests
from spkgmm.datadir.directory import DataDir, Segment
from spkgmm.errors import SpkgmmError, itemised
from spkgmm.kaldi import streams


def to_manifests(data: DataDir) -> Manifests:
    segments = data.segments()
    recordings = _recordings(data, {each.recording: each.source for each in segments.values()})
    rest = _json_table(data, labels.SUPERVISION_REST)
    supervisions = {
        key: labels.overlay(
            item | _placement(segments[key], recordings[segments[key].recording]),
            rest.get(key, {}),
        )
        for key, item in labels.supervision_labels(data).items()
    }
    by_id = {recording["id"]: recording for recording in recordings.values()}
    cuts = feature_cuts(data, supervisions, by_id) if "feats.scp" in data.tables else []
    # Lhotse's `from_dict` empties the dicts that it is given, and the cuts share theirs.
    cuts = [copy.deepcopy(cut) for cut in cuts]
    return Manifests(list(by_id.values()), list(supervisions.values()), cuts, data.extras)


def _recordings(data: DataDir, sources: dict[str, str]) -> dict[str, Item]:
    kept = _json_table(data, labels.RECORDING_REST)
    new = [(key, source) for key, source in sorted(sources.items()) if key not in kept]
    small = not any(streams.is_command(source) for _, source in new)
    described = list(parallel.run(_describe, new, "reading audio headers", small=small))
    if problems := [each for each in described if isinstance(each, str)]:
        remedy = "Repair them, or drop them with `spkgmm subset`."
        raise itemised(f"{len(problems)} recording(s) cannot be read", problems, remedy)
    recordings = {key: kept[key] for key in sources.keys() & kept.keys()}
    recordings |= {each["id"]: each for each in described if isinstance(each, dict)}
    return dict(sorted(recordings.items()))


def _describe(entry: tuple[str, str]) -> Item | str:
    key, source = entry
    try:
        info = audio.audio_info(source)
    except SpkgmmError as error:
        return f"{key}: {error}"
    channels = list(range(info.channels))
    return {
        "id": key,
        "sources": [{"channels": channels, **_source(source)}],
        "sampling_rate": info.rate,
        "num_samples": info.samples,
        "duration": info.samples / info.rate,
        "channel_ids": channels,
    }


def _source(entry: str) -> Item:
    if streams.is_command(entry):
        return {"type": "command", "source": entry.removesuffix("|").strip()}
    name, offset = streams.split_offset(entry)
    path = str(Path(name).absolute())
    if offset is None:
        return {"type": "file", "source": path}
    with streams.open_input(entry) as archive:
        size = enter_entry(archive)
        command = f"tail -c +{archive.tell() + 1} {shlex.quote(path)} | head -c {size}"
    return {"type": "command", "source": command}


def _placement(segment: Segment, recording: Item) -> Item:
    end = min(segment.end or recording["duration"], recording["duration"])
    channels = [segment.channel] if isinstance(segment.channel, int) else recording["channel_ids"]
    return {
        "recording_id": recording["id"],
        "start": segment.start,
        "duration": round(end - segment.start, 8) if segment.start else end,
        "channel": channels[0] if len(channels) == 1 else channels,
    }


def _json_table(data: DataDir, name: str) -> dict[str, Item]:
    try:
        return {key: dict(json.loads(text)) for key, text in data.tables.get(name, {}).items()}
    except (ValueError, TypeError) as error:
        raise SpkgmmError(f"{data.locate(name)} is damaged ({error}); delete it") from error
