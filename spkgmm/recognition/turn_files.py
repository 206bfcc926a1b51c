"""A recording's turns as RTTM, as a Praat TextGrid, and as a data directory."""

from collections.abc import Sequence
from pathlib import Path

from spkgmm.audio.channels import Channel
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.segments import CHANNELS
from spkgmm.recognition.results import Turn


def rttm(turns: Sequence[Turn], recording: str) -> str:
    speakers = _speaker_ids(turns)
    return "".join(
        f"SPEAKER {_word(recording)} 1 {turn.start:.3f} {turn.end - turn.start:.3f} "
        f"<NA> <NA> {speakers[turn.speaker]} <NA> <NA>\n"
        for turn in turns
    )


def write_textgrid(turns: Sequence[Turn], path: Path) -> None:
    """One tier for each speaker."""
    from praatio.textgrid import IntervalTier, Textgrid

    grid = Textgrid()
    for speaker in dict.fromkeys(turn.speaker for turn in turns):
        name = " ".join(speaker.split())
        intervals = [(turn.start, turn.end, name) for turn in turns if turn.speaker == speaker]
        grid.addTier(IntervalTier(name, intervals, 0, turns[-1].end))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def data_directory(turns: Sequence[Turn], audio: Path, channel: Channel | None) -> DataDir:
    """Numbered speakers carry the recording's id, so that directories can be combined."""
    recording, speakers = _word(audio.stem), _speaker_ids(turns)
    tables = {"wav.scp": {recording: str(audio.absolute())}, "utt2spk": {}, "segments": {}}
    for start, end, name, enrolled in turns:
        speaker = speakers[name] if enrolled else f"{recording}-{speakers[name]}"
        prefix = f"{speaker}-{recording}" if enrolled else speaker
        utt = f"{prefix}-{round(100 * start):07}"
        tables["utt2spk"][utt] = speaker
        tables["segments"][utt] = f"{recording} {start:.3f} {end:.3f}"
    if channel is not None:
        tables[CHANNELS] = dict.fromkeys(tables["utt2spk"], str(channel))
    return DataDir(tables)


def _speaker_ids(turns: Sequence[Turn]) -> dict[str, str]:
    """Names as single words, still distinct."""
    ids: dict[str, str] = {}
    for name in dict.fromkeys(turn.speaker for turn in turns):
        word = _word(name)
        while word in ids.values():
            word += "_"
        ids[name] = word
    return ids


def _word(text: str) -> str:
    return "_".join(text.split())
