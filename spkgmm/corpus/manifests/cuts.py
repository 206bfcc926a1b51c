"""Lhotse cuts: made so that Lhotse can load our features, and taken apart on import."""

from collections import Counter
from collections.abc import Iterator

from spkgmm.corpus.manifests.storage import Item, Manifests
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError

_DEFAULT_FRAME_SHIFT = "0.01"
_EDGE_SECONDS = 0.1  # the most that `snip-edges` can take from an utterance


def feature_cuts(
    data: DataDir, supervisions: dict[str, Item], recordings: dict[str, Item]
) -> list[Item]:
    """One cut per utterance, whose features are that utterance's entry in feats.scp."""
    from spkgmm.kaldi.archives import ArrayReader

    cuts = []
    entries, shift = data.require("feats.scp"), _frame_shift(data)
    with ArrayReader() as reader:
        for key, supervision in supervisions.items():
            frames, columns = reader.read(entries[key]).shape
            if abs(frames * shift - supervision["duration"]) > _EDGE_SECONDS:
                raise SpkgmmError(
                    f"{key} has {frames} frames in {supervision['duration']} s, so they are not "
                    f"{shift} s apart; write the right shift in {data.locate('frame_shift')}"
                )
            recording = recordings[supervision["recording_id"]]
            # Lhotse derives the frame count from the duration, so a cut ends with its last frame.
            duration = min(supervision["duration"], round(frames * shift, 8))
            features = {
                "type": "kaldi-mfcc",
                "num_frames": frames,
                "num_features": columns,
                "frame_shift": shift,
                "sampling_rate": recording["sampling_rate"],
                "start": supervision["start"],
                "duration": duration,
                "storage_type": "kaldiio",
                "storage_path": data.locate("feats.scp"),
                "storage_key": key,
                "recording_id": recording["id"],
                "channels": supervision["channel"],
            }
            cuts.append(_cut(supervision, recording, features))
    return cuts


def without_cuts(manifests: Manifests) -> Manifests:
    """Move the cuts' recordings and supervisions to the top, with times from the recording."""
    if not manifests.cuts:
        return manifests
    supervisions: list[Item] = []
    for cut in manifests.cuts:
        if "recording" not in cut:
            raise SpkgmmError(
                f"the cut {cut['id']} is mixed, padded or has no recording; "
                "write its audio out with Lhotse's `save_audios`"
            )
        supervisions += _within(cut)
    places = {(each["id"], *_place(each)) for each in supervisions}
    uses = Counter(name for name, *_ in places)
    return Manifests(
        [cut["recording"] for cut in manifests.cuts],
        [_renamed(each) if uses[each["id"]] > 1 else each for each in supervisions],
        extras=manifests.extras,
    )


def _within(cut: Item) -> Iterator[Item]:
    """A cut's supervisions, which may stick out of it, trimmed to its times and channel."""
    for supervision in cut["supervisions"]:
        start = max(supervision["start"], 0)
        end = min(supervision["start"] + supervision["duration"], cut["duration"])
        if round(end - start, 8) > 0:
            yield supervision | {
                "recording_id": cut["recording"]["id"],
                "start": round(cut["start"] + start, 8),
                "duration": round(end - start, 8),
                "channel": (cut if cut["type"] == "MonoCut" else supervision)["channel"],
                "custom": cut.get("custom", {}) | supervision.get("custom", {}),
            }


def _place(supervision: Item) -> tuple[str, ...]:
    return tuple(str(supervision[name]) for name in ("start", "duration", "channel"))


def _renamed(supervision: Item) -> Item:
    """For a supervision that several cuts share out between them."""
    start, channel = round(supervision["start"] * 1000), supervision["channel"]
    end = start + round(supervision["duration"] * 1000)
    side = f"-{channel}" if isinstance(channel, int) and channel else ""
    return supervision | {"id": f"{supervision['id']}-{start:08d}-{end:08d}{side}"}


def _frame_shift(data: DataDir) -> float:
    try:
        return float(data.extras.get("frame_shift", _DEFAULT_FRAME_SHIFT))
    except ValueError as error:
        raise SpkgmmError(
            f"{data.locate('frame_shift')} must hold one number of seconds"
        ) from error


def _cut(supervision: Item, recording: Item, features: Item) -> Item:
    return {
        "type": "MultiCut" if isinstance(supervision["channel"], list) else "MonoCut",
        "id": supervision["id"],
        "start": features["start"],
        "duration": features["duration"],
        "channel": supervision["channel"],
        "supervisions": [supervision | {"start": 0.0, "duration": features["duration"]}],
        "features": features,
        "recording": recording,
    }
