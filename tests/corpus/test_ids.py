import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spkgmm.corpus import ids
from spkgmm.errors import SpkgmmError

labels = st.text("ab1_-+.é语 ", min_size=1, max_size=4).filter(str.strip)


@settings(max_examples=300)
@given(st.lists(st.tuples(labels.map(ids.token), labels), min_size=1, max_size=12))
def test_any_names_become_distinct_ids_in_speaker_order(rows):
    speakers, names = zip(*rows, strict=True)
    keys = ids.utterance_ids(names, speakers)
    assert len(set(keys)) == len(rows)
    assert all(key.split() == [key] for key in keys)
    lines = [(key.encode(), speaker.encode()) for key, speaker in zip(keys, speakers, strict=True)]
    assert sorted(lines) == sorted(lines, key=lambda line: line[::-1])


def test_names_that_already_sort_are_kept():
    assert ids.utterance_ids(["u1", "u2", "u3"], ["x", "x", "y"]) == ["u1", "u2", "u3"]


@pytest.mark.parametrize(
    ("names", "speakers", "expected"),
    [
        (["1_2", "13_1"], ["1", "13"], ["1-1_2", "13-13_1"]),
        (["a-z", "a-b-1"], ["a", "a-b"], ["a+z", "a-b+1"]),
    ],
)
def test_speakers_that_begin_alike(names, speakers, expected):
    assert ids.utterance_ids(names, speakers) == expected


def test_speakers_are_never_merged_by_their_spaces():
    assert ids.speaker_ids(["Ana Ruiz", "bo"]) == ["Ana_Ruiz", "bo"]
    with pytest.raises(SpkgmmError, match="'a b' and 'a_b'"):
        ids.speaker_ids(["a b", "a_b"])


def test_both_spellings_of_an_accent_are_one_speaker():
    assert ids.speaker_ids(["Zo\u00eb", "Zoe\u0308"]) == ["Zo\u00eb"] * 2
