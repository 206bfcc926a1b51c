import resource
import shutil
import sys

import numpy as np
import pytest
from corpus_trees import PATTERN, bilingual_tree, noise, prepared, tree, write_audio
from support import DSPSPEECH, needs_kaldi, needs_speech, refused, run, spkgmm

from spkgmm.corpus.screening import audio_digests
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError

FLAT = "{speaker}/{utt}"


@pytest.fixture
def root(tmp_path):
    return bilingual_tree(tmp_path / "my corpus")


def test_the_summary_names_what_deserves_a_look(root, tmp_path):
    write_audio(root / "c/en/s1/quiet.wav", np.zeros(2000, np.int16))
    write_audio(root / "c/en/s1/loud.wav", np.sign(noise(1)) * 32767)
    shutil.copy(root / "a/en/s1/1.wav", root / "c/en/s1/twin.wav")
    summary = spkgmm("prepare", "--pattern", PATTERN, root, tmp_path / "data").splitlines()
    assert summary[0].startswith("3 speakers, 11 utterances, 0.00 hours")
    assert "    speakers who lack es: c" in summary
    assert "1 to 2 sessions per speaker" in summary
    assert summary[-3].endswith(": a-en-s1-1 = c-en-s1-twin")
    assert summary[-2:] == [
        "silent: 1 utterance (1 of speaker c): c-en-s1-quiet",
        "clipped: 1 utterance (1 of speaker c): c-en-s1-loud",
    ]
    spkgmm("validate", tmp_path / "data")


def test_a_corpus_without_languages_imports_no_torch(tmp_path):
    root = tree(tmp_path / "c", "a/1.wav")
    script = "import sys; from spkgmm.cli.main import main; main(); print('torch' in sys.modules)"
    output = run(sys.executable, "-c", script, "prepare", "--pattern", FLAT, root, tmp_path / "d")
    assert output.splitlines()[1:] == ["no language labels", "no session labels", "False"]


def test_one_run_lists_every_bad_file_and_skipping_leaves_the_list(root, tmp_path):
    folder = root / "a/en/s1"
    (folder / "empty.wav").touch()
    (folder / "prose.wav").write_text("not audio at all")
    (folder / "cut.wav").write_bytes((folder / "1.wav").read_bytes()[:1000])
    write_audio(folder / "stereo.wav", noise(1, channels=2))
    command = ("prepare", "--pattern", PATTERN, root, tmp_path / "data")

    message = refused(*command)
    assert not (tmp_path / "data").exists()
    spkgmm(*command, "--skip-bad")
    for name in ("empty.wav", "prose.wav", "cut.wav", "stereo.wav"):
        assert name in message
        assert name in (tmp_path / "data/skipped").read_text()
    data = DataDir.read(tmp_path / "data")
    assert len(data.utterances) == 8
    assert "4 unusable" in data.extras["notes"]
    assert "empty.wav" in refused(*command)


@pytest.mark.parametrize("name", ["x; touch ran |", "x.wav:12", "x[0:1]", "x\n.wav", "\udcff.wav"])
def test_a_file_name_is_never_more_than_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    root = tree(tmp_path / "c", "a/$(touch ran).wav", f"a/{name}")
    with pytest.raises(SpkgmmError, match="rename it"):
        prepared(root, pattern=FLAT)
    assert len(prepared(root, pattern=FLAT, skip_bad=True).utterances) == 1
    assert not (tmp_path / "ran").exists()


def test_copies_are_found_across_formats_and_channels(tmp_path):
    root, left, right = tmp_path / "c", noise("left"), noise("right")
    write_audio(root / "a/1.wav", left)
    write_audio(root / "a/2.flac", left, subtype="PCM_24")
    write_audio(root / "a/3.wav", left / 32768, subtype="FLOAT")
    write_audio(root / "a/4.wav", np.hstack([left, right]))
    write_audio(root / "b/1.wav", right)
    data = prepared(root, pattern=FLAT, channel=0)
    digests = data.tables.pop("utt2audio")
    assert len({digests[key] for key in data.spk2utt["a"]}) == 1
    assert len(set(digests.values())) == 2
    assert audio_digests(data) == digests


@needs_speech
def test_the_copied_dspspeech_speaker_has_three_takes_of_a_word(tmp_path):
    (tmp_path / "c").mkdir()
    for speaker in ("90000000003", "90000000004"):
        (tmp_path / "c" / speaker).symlink_to(DSPSPEECH / "speech_data" / speaker)
    data = prepared(tmp_path / "c", layout="dspspeech20")
    digests = data.tables["utt2audio"]
    assert [len({digests[key] for key in keys}) for keys in data.spk2utt.values()] == [320, 60]


@needs_kaldi
def test_kaldi_cuts_the_segments_that_a_table_lists(tmp_path):
    write_audio(tmp_path / "c/long.wav", noise(1, seconds=3))
    table = tmp_path / "meta.csv"
    table.write_text("path,speaker,start,end\nlong.wav,a,0.5,1.25\nlong.wav,b,,\n")
    data = prepared(tmp_path / "c", metadata=table).path
    cuts = f"ark,scp:{tmp_path}/cuts.ark,{tmp_path}/cuts.scp"
    run("extract-segments", f"scp:{data}/wav.scp", data / "segments", cuts)
    durations = run("wav-to-duration", f"scp:{tmp_path}/cuts.scp", "ark,t:-").split()
    assert durations == ["a-long-00000500", "0.75", "b-long", "3"]


def test_a_rerun_leaves_current_data_alone_and_remakes_the_rest(root):
    folder = prepared(root, pattern=PATTERN).path
    (folder / "feats.scp").write_text("a-en-s1-1 somewhere.ark:1\n")
    assert "feats.scp" in prepared(root, pattern=PATTERN).tables
    (root / "a/en/s1/1.wav").touch()
    assert "feats.scp" in prepared(root, pattern=PATTERN).tables

    (folder / "utt2lang").write_text("a-en-s1-1 edited\n")
    before = prepared(root, pattern=PATTERN)
    assert len(before.tables["utt2lang"]) == 8
    assert "edited" in (folder / ".backup/utt2lang").read_text()

    write_audio(root / "a/en/s1/1.wav", noise("another take"))
    after = prepared(root, pattern=PATTERN)
    assert after.tables["utt2audio"]["a-en-s1-1"] != before.tables["utt2audio"]["a-en-s1-1"]


def test_a_new_version_reuses_nothing(root, monkeypatch):
    stamp = prepared(root, pattern=PATTERN).path / ".stamp"
    before = stamp.read_text()
    monkeypatch.setattr("spkgmm.artifacts.fingerprint.VERSION", "later")
    prepared(root, pattern=PATTERN)
    assert stamp.read_text() != before


def test_a_full_disk_leaves_the_earlier_output_whole(root):
    folder = prepared(root, pattern=PATTERN).path
    before = DataDir.read(folder)
    tree(root, "c/en/s1/1.wav")
    command = ("prepare", "--pattern", PATTERN, root, folder)
    refused(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)))
    assert DataDir.read(folder) == before
    assert spkgmm(*command).startswith("3 speakers")


@pytest.mark.parametrize("command", ["prepare", "make-manifests"])
def test_folders_of_other_things_are_never_replaced(root, command):
    assert "; name " in refused(command, "--pattern", PATTERN, root, root)
    assert len(list(root.rglob("*.wav"))) == 8
