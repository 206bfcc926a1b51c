import pytest
from corpus_trees import PATTERN, prepared, tree

from spkgmm.errors import SpkgmmError


def test_labels_come_from_the_path(tmp_path):
    root = tree(tmp_path / "my corpus", "Ana Ruiz/es/day 1/a b.wav", "bo/en/2/x.WAV")
    data = prepared(root, pattern=PATTERN)
    assert data.utt2spk == {"Ana_Ruiz-es-day_1-a_b": "Ana_Ruiz", "bo-en-2-x": "bo"}
    assert list(data.tables["utt2lang"].values()) == ["es", "en"]
    assert list(data.tables["utt2session"].values()) == ["day_1", "2"]
    assert data.tables["wav.scp"]["bo-en-2-x"] == str(root / "bo/en/2/x.WAV")


@pytest.mark.parametrize(
    ("pattern", "name", "key"),
    [
        ("**/{speaker}/{utt}.flac", "wav/part/bo/1.flac", "bo-wav-part-1"),
        ("**/{speaker}/{utt}.flac", "bo/1.flac", "bo-1"),
        ("{speaker}/{speaker}_{utt}.*", "bo/bo_1.flac", "bo-1"),
        ("{speaker}/*", "bo/1.5.wav", "bo-1.5.wav"),
        ("{speaker}.wav", "bo.wav", "bo-bo"),
        ("(x)/{spk}_{lang}_{utt}.wav", "(x)/bo_en_1_2.wav", "bo-en-1_2"),
    ],
)
def test_wildcards_and_repeats(tmp_path, pattern, name, key):
    assert prepared(tree(tmp_path / "c", name), pattern=pattern).utt2spk == {key: "bo"}


def test_a_word_makes_a_text_dependent_utterance(tmp_path):
    data = prepared(tree(tmp_path / "c", "bo/open_1.wav"), pattern="{speaker}/{word}_{utt}.wav")
    assert data.tables["text"] == {"bo-open-1": "open"}
    assert data.tables["utt2style"] == {"bo-open-1": "word"}


def test_unmatched_files_are_reported_but_hidden_ones_are_not(tmp_path, caplog):
    root = tree(tmp_path / "c", "a/en/1/x.wav", "a/en/stray.wav", "a/en/1/._x.wav")
    assert len(prepared(root, pattern=PATTERN).utterances) == 1
    assert "left out 1 file(s)" in caplog.text
    assert "a/en/stray.wav" in caplog.text


def test_linked_folders_are_followed_once(tmp_path):
    root = tree(tmp_path / "c", "a/1.wav")
    (root / "b").symlink_to(tree(tmp_path / "elsewhere", "1.wav"))
    (root / "a/loop").symlink_to(root)
    assert prepared(root, pattern="**/{speaker}/{utt}.wav").utterances == ["a-1", "b-1"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{language}/{utt}.wav", r"no \{speaker\}"),
        ("{speaker}/{langauge}.wav", r"unknown field \{langauge\}"),
        ("{speaker}/{utt}.flac", r"it holds a/1\.wav"),
    ],
)
def test_bad_patterns(tmp_path, pattern, message):
    with pytest.raises(SpkgmmError, match=message):
        prepared(tree(tmp_path / "c", "a/1.wav"), pattern=pattern)
