import pytest

from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.experiments import overlap


def repeated_audio(data):
    return overlap.repeated_audio(data, data.tables["utt2audio"])


def check_apart(*both):
    overlap.check_apart(*both, *(each.tables["utt2audio"] for each in both))


def files(**digests):
    """Each utterance is its own file, and its speaker is the first letter of its id."""
    speakers = {utt: utt[0] for utt in digests}
    return DataDir({"utt2spk": speakers, "wav.scp": {u: u for u in digests}, "utt2audio": digests})


def segments(**spans):
    tables = files(**{utt: utt for utt in spans}).tables
    return DataDir(tables | {"wav.scp": {"r": "r.wav", "alias": "./r.wav"}, "segments": spans})


def test_one_of_a_speakers_copies_stays():
    assert repeated_audio(files(a1="x", a2="x", a3="y")) == {"a2": "same audio as a1"}


def test_audio_under_two_speakers_counts_for_neither():
    assert set(repeated_audio(files(a1="x", b1="x", b2="y"))) == {"a1", "b1"}


def test_overlapping_segments_go_and_touching_ones_stay():
    data = segments(a1="r 0 2", a2="alias 1 3", a3="r 2 4", a4="r 0 4 1", a5="r 4 -1", a6="r 9 10")
    assert repeated_audio(data) == {"a2": "overlaps a1", "a6": "overlaps a5"}


def test_one_refusal_lists_shared_speakers_and_audio():
    with pytest.raises(SpkgmmError, match=r"speaker a\n  z1 has the audio .* of b1\n"):
        check_apart(files(a1="x", b1="y"), files(a2="v", z1="y", z2="w"))


def test_a_background_may_not_share_a_recording():
    with pytest.raises(SpkgmmError, match=r"z1 has .* recording of a1"):
        check_apart(segments(a1="r 0 2"), segments(z1="alias 1 3"))
