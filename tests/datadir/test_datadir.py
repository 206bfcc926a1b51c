import pytest

from spkgmm.datadir.directory import DataDir, Segment
from spkgmm.errors import SpkgmmError

FILES = {
    "utt2spk": "b-1 b\na-2 a\na-1 a\n",
    "segments": "a-1 r1 0 1.5\na-2 r1 1.5 -1 1\nb-1 r2 0.25 2\n",
    "wav.scp": "r1 my file.wav\nr2 sox b.sph -t wav - |\n",
    "text": "a-1 你好\na-2\nb-1 hello there\n",
    "utt2audio_channel": "b-1 0\n",
    "spk2age": "a 30\nb 40\n",
    "emotion": "a-1 glad\nb-1 sad\n",
    "spk_xvector.scp": "a x.ark:2\nb x.ark:9\n",
    "room": "r1 hall\nr2 booth\n",
    "trials": "a a-1 target\na b-1 nontarget\n",
    "frame_shift": "0.01\n",
}


def read(folder, **changes):
    for name, text in (FILES | changes).items():
        (folder / name).write_text(text)
    return DataDir.read(folder)


def test_writing_sorts_derives_spk2utt_and_loses_nothing(tmp_path):
    read(tmp_path).write(tmp_path / "copy")
    written = {path.name: path.read_text() for path in (tmp_path / "copy").iterdir()}
    assert written == FILES | {"utt2spk": "a-1 a\na-2 a\nb-1 b\n", "spk2utt": "a a-1 a-2\nb b-1\n"}


def test_a_subset_cuts_unknown_tables_by_what_their_keys_name(tmp_path):
    part = read(tmp_path).subset(["b-1"])
    assert {name: list(table) for name, table in part.tables.items()} == {
        **{
            name: ["b-1"]
            for name in ["utt2spk", "segments", "text", "utt2audio_channel", "emotion"]
        },
        **{name: ["b"] for name in ["spk2age", "spk_xvector.scp"]},
        **{name: ["r2"] for name in ["wav.scp", "room"]},
    }
    assert sorted(part.extras) == ["frame_shift", "trials"]


def test_segments_with_open_ends_and_channels(tmp_path):
    assert read(tmp_path).segments() == {
        "a-1": Segment("r1", "my file.wav", 0, 1.5),
        "a-2": Segment("r1", "my file.wav", 1.5, None, 1),
        "b-1": Segment("r2", "sox b.sph -t wav - |", 0.25, 2, 0),
    }


def test_without_segments_each_recording_is_an_utterance():
    data = DataDir({"utt2spk": {"u": "s"}, "wav.scp": {"u": "u.wav"}})
    assert data.segments() == {"u": Segment("u", "u.wav")}


def test_every_disagreement_about_audio_is_listed(tmp_path):
    data = read(tmp_path, segments="a-1 r1 2 1\na-2 r9 0 1\nc-1 r1 0 1\n")
    listed = r"(?s)c-1: .*no speaker.*a-1: .*start < end.*a-2: no audio for r9.*b-1: no entry"
    with pytest.raises(SpkgmmError, match=listed):
        data.segments()


def test_require_names_what_is_missing(tmp_path):
    data = read(tmp_path)
    assert data.require("text")["a-2"] == ""
    with pytest.raises(SpkgmmError, match="utt2lang is missing"):
        data.require("utt2lang")
    with pytest.raises(SpkgmmError, match=r"emotion lacks 1 utterance.*a-2"):
        data.require("emotion")


@pytest.mark.parametrize(
    ("utt2spk", "message"),
    [("", "empty"), ("a-1,a\n", "a-1,a"), ("a-1 Ana Li\n", "Ana Li"), ("u a\nu b\n", "duplicate")],
)
def test_a_bad_utt2spk_is_refused(tmp_path, utt2spk, message):
    with pytest.raises(SpkgmmError, match=message):
        read(tmp_path, utt2spk=utt2spk)
