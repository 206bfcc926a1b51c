import pytest
from support import spkgmm

from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.steps import trial_lists


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Make trials from the tables of an enrolment utterance `e` and a test utterance `t`."""
    monkeypatch.chdir(tmp_path)
    for name, content in {"a.wav": "one", "copy.wav": "one", "b.wav": "two"}.items():
        (tmp_path / name).write_text(content)

    def make_from(enrolment, test):
        for utt, entries in {"e": enrolment, "t": test}.items():
            tables = {name: {utt: value} for name, value in {"utt2spk": "s", **entries}.items()}
            if "segments" in tables:
                tables["wav.scp"] = {"r": "a.wav"}
            DataDir(tables).write(tmp_path / utt)
        trial_lists.make_trials(tmp_path / "e", tmp_path / "t", tmp_path / "trials")
        return (tmp_path / "trials").read_text()

    return make_from


@pytest.mark.parametrize(
    ("table", "enrolment", "test"),
    [
        ("wav.scp", "a.wav", "./a.wav"),
        ("wav.scp", "a.wav", "copy.wav"),
        ("wav.scp", "cat a.wav |", "cat a.wav |"),
        ("segments", "r 0 2", "r 1.9 3"),
        ("segments", "r 1 2", "r 0 3"),
        ("segments", "r 0 -1", "r 5 6"),
        ("feats.scp", "a.ark:7", "a.ark:7"),
        ("utt2audio", "f00d", "f00d"),
    ],
)
def test_audio_on_both_sides_is_refused(make, tmp_path, table, enrolment, test):
    with pytest.raises(SpkgmmError, match=r"1 utterance.* share audio .*t \(with e\)"):
        make({table: enrolment}, {table: test})
    assert not (tmp_path / "trials").exists()


@pytest.mark.parametrize(
    ("table", "enrolment", "test"),
    [
        ("wav.scp", "a.wav", "b.wav"),
        ("segments", "r 0 2", "r 2 3"),
        ("segments", "r 0 2 0", "r 0 2 1"),
        ("feats.scp", "a.ark:7", "a.ark:70"),
    ],
)
def test_separate_audio_is_accepted(make, table, enrolment, test):
    assert make({table: enrolment}, {table: test}) == "s t target\n"


def test_a_list_without_targets_is_pointed_out(make, caplog):
    assert make({}, {"utt2spk": "stranger"}) == "s t nontarget\n"
    assert "every trial is a non-target" in caplog.text


def test_too_many_trials_are_refused(make, monkeypatch):
    monkeypatch.setattr(trial_lists, "MAX_TRIALS", 0)
    with pytest.raises(SpkgmmError, match="over the limit"):
        make({}, {})


def test_the_commands_write_each_form(tmp_path):
    DataDir({"utt2spk": {"a1": "a", "a2": "a", "b1": "b"}}).write(tmp_path / "enrol")
    DataDir({"utt2spk": {"b2": "b"}}).write(tmp_path / "test")
    trials = tmp_path / "my trials"
    spkgmm("make-trials", "--form=voxceleb", tmp_path / "enrol", tmp_path / "test", trials)
    assert trials.read_text() == "0 a b2\n1 b b2\n"
    spkgmm("convert-trials", "--form=nist", trials, nist := tmp_path / "nist")
    assert nist.read_text() == "modelid\tsegmentid\ttargettype\na\tb2\tnontarget\nb\tb2\ttarget\n"
    assert spkgmm("convert-trials", nist, "/dev/stdout") == "a b2 nontarget\nb b2 target\n"
