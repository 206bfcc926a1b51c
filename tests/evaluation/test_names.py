import pytest

from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.evaluation.names import find_utterances, utterances_named


def data(audio, **tables):
    return DataDir({"utt2spk": dict.fromkeys(audio, "s"), "wav.scp": audio, **tables})


VOX = data(
    {
        "u1": "/vox/id1/v/1.wav",
        "u2": "/vox/id11/v/1.wav",
        "u3": "/vox/id2/w/2.flac",
        "u4": "ffmpeg -v 8 -i '/vox/id3/w/2.m4a' -f wav -|",
        "u5": "/vox/id2/w/2.5.flac",
        "u6": "/vox/id1/v/1.mp3",
        "id4-v-1": "/elsewhere/77.wav",
    }
)


@pytest.mark.parametrize(
    ("name", "utt"),
    [
        ("u2", "u2"),
        ("id1/v/1.wav", "u1"),
        ("id1/v/1.mp3", "u6"),
        ("/vox/id1/v/1.wav", "u1"),
        ("./id11/v/1", "u2"),
        ("id2\\w\\2.flac", "u3"),
        ("id2/w/2.WAV", "u3"),
        ("id3/w/2.wav", "u4"),
        ("id2/w/2.5", "u5"),
        ("id4/v/1.wav", "id4-v-1"),
        ("u3.wav", "u3"),
    ],
)
def test_paths_match_whatever_their_extension(name, utt):
    assert utterances_named([name, "id11/v/1.ogg"], VOX) == [utt, "u2"]


@pytest.mark.parametrize("name", ["d1/v/1.wav", "id2/w/2.7", "u1:b"])
def test_near_misses_match_nothing(name):
    assert find_utterances([name], VOX) == [name]
    with pytest.raises(SpkgmmError, match=f"utt2spk lacks: {name};"):
        utterances_named([name], VOX)


def test_a_path_with_two_owners_is_an_error():
    with pytest.raises(SpkgmmError, match=r"v/1.wav \(u1, u2\)"):
        find_utterances(["v/1.wav"], VOX)


def test_a_side_is_a_channel_of_the_file_or_the_end_of_an_id():
    audio = {"left": "/sre/x.sph", "right": "/sre/x.sph", "y_A": "a |", "y_B": "b |", "z": "z.sph"}
    calls = data(audio, utt2audio_channel={"left": "0", "right": "1"})
    names = ["x:a", "x.sph:b", "y:a", "y:b", "z:a"]
    assert utterances_named(names, calls) == list(audio)
