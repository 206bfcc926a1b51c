"""Finding the audio of a Lhotse supervision, as a wav.scp entry can name it."""

from dataclasses import dataclass
from pathlib import Path

from spkgmm.audio.channels import Channel
from spkgmm.audio.reading import OVERSHOOT_SECONDS
from spkgmm.corpus import ids
from spkgmm.corpus.manifests.labels import MIXED
from spkgmm.corpus.manifests.storage import Item
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi import streams


@dataclass(frozen=True)
class Clip:
    """A supervision in one audio source of its recording. `channel` counts within that source."""

    supervision: Item
    recording: Item
    source_name: str
    entry: str
    channel: Channel | None

    @property
    def is_whole(self) -> bool:
        shortfall = self.recording["duration"] - self.supervision["duration"]
        return not self.supervision["start"] and shortfall * self.recording["sampling_rate"] < 0.5

    @property
    def has_other_microphones(self) -> bool:
        return len(self.recording["sources"]) > 1 and isinstance(self.supervision["channel"], list)

    @property
    def has_plain_recording(self) -> bool:
        """Whether the audio's own header says everything that the recording does."""
        source, *others = self.recording["sources"]
        renumbered = source["channels"] != list(range(len(source["channels"])))
        renamed = self.source_name != self.recording["id"]
        return not (others or renumbered or renamed or self.recording.get("transforms"))


def locate(supervision: Item, recordings: dict[str, Item], *, allow_commands: bool) -> Clip:
    recording = recordings.get(supervision["recording_id"])
    if recording is None:
        raise SpkgmmError(f"its recording {supervision['recording_id']} is in no manifest")
    start, duration = supervision["start"], supervision["duration"]
    if not 0 <= start < start + duration <= recording["duration"] + OVERSHOOT_SECONDS:
        raise SpkgmmError(f"{duration} s from {start} s is not within its recording")
    if any(each["name"] != "Resample" for each in recording.get("transforms", ())):
        raise SpkgmmError("its recording has transforms; write it out with Lhotse's `save_audios`")

    wanted = supervision["channel"]
    wanted = wanted if isinstance(wanted, list) else [wanted]
    sources = {number: source for source in recording["sources"] for number in source["channels"]}
    if not wanted or not set(wanted) <= sources.keys():
        raise SpkgmmError(f"its recording lacks the channels {wanted}")
    source = sources[wanted[0]]  # of a file for each microphone, the first
    name = ids.token(str(recording["id"]))
    if len(recording["sources"]) > 1:
        name += f"-channel{source['channels'][0]}"
    channel: Channel | None = None
    if MIXED.items() <= supervision.get("custom", {}).items():
        if not set(wanted) <= set(source["channels"]):
            raise SpkgmmError("channels in separate files cannot be mixed; give --channel N")
        channel = "mix"
    elif len(wanted) == 1 < len(source["channels"]):
        channel = source["channels"].index(wanted[0])
    return Clip(supervision, recording, name, _entry(source, allow_commands), channel)


def check_trusted(entry: str, *, allow_commands: bool) -> None:
    """Later steps run the commands in scp files, so a manifest must not slip one in."""
    if ("|" in entry or entry == "-") and not allow_commands:
        raise SpkgmmError(f"holds the command `{entry}`; if you trust it, add --allow-commands")
    streams.check_allowed(entry)


def _entry(source: Item, allow_commands: bool) -> str:
    if source["type"] == "command":
        entry = f"{source['source']} |"
        check_trusted(entry, allow_commands=allow_commands)
        return entry
    if source["type"] != "file":
        raise SpkgmmError(f"its audio is of type {source['type']}; save it as a file")
    path = str(Path(source["source"]).absolute())
    if problem := ids.path_problem(path):
        raise SpkgmmError(problem)
    return path
