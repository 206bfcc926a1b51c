from pathlib import Path

import pytest

from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.specifiers import (
    ReadSpecifier,
    WriteSpecifier,
    parse_rspecifier,
    parse_wspecifier,
)
from spkgmm.kaldi.streams import NO_COMMANDS_VARIABLE, open_input, open_output


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name):
    with open_input(name) as stream:
        return stream.read()


def write(name, content):
    with open_output(name) as stream:
        stream.write(content)


def test_files_offsets_and_pipes():
    write("a file", b"abcdef")
    write("| tr a-z A-Z > upper", b"abc")
    assert [read("a file"), read("a file:4"), read("cat upper |")] == [b"abcdef", b"ef", b"ABC"]


def test_a_command_that_fails_after_its_output_is_an_error():
    with pytest.raises(SpkgmmError, match="exit status 3"):
        read("echo fine; exit 3 |")
    with pytest.raises(SpkgmmError, match="exit status 4"):
        write("| cat > /dev/null; exit 4", b"abc")


def test_a_command_that_stops_reading_is_an_error():
    with pytest.raises(SpkgmmError, match="stopped reading"):
        write("| true", bytes(2**20))


def test_a_path_is_never_a_command():
    write(Path("touch ran |"), b"plain")
    assert read(Path("touch ran |")) == b"plain"
    assert not Path("ran").exists()


def test_commands_can_be_refused(monkeypatch):
    monkeypatch.setenv(NO_COMMANDS_VARIABLE, "1")
    with pytest.raises(SpkgmmError, match="--no-commands"):
        read("touch ran |")
    with pytest.raises(SpkgmmError, match="--no-commands"):
        write("| touch ran", b"")
    assert not Path("ran").exists()


def test_flags_come_in_any_order_and_the_last_counts():
    assert parse_rspecifier("s,cs,scp,p,o,bg,b:a:b") == ReadSpecifier("a:b", True, True)
    assert parse_rspecifier("p,ark,t,ns,np:cat a |") == ReadSpecifier("cat a |", False, False)
    assert parse_wspecifier("t,ark,scp,f:a b,-") == WriteSpecifier("a b", "-", False, True)
    assert parse_wspecifier("ark,t,b:a,b") == WriteSpecifier("a,b", None, True, False)


@pytest.mark.parametrize("text", ["feats.scp", "ark:", "ark", "ark,scp:a,b", "ark,x:a", "t:a"])
def test_bad_read_specifiers(text):
    with pytest.raises(SpkgmmError, match=text):
        parse_rspecifier(text)


@pytest.mark.parametrize(
    "text", ["a.ark", "scp:a", "scp,ark:a,b", "ark,scp:a", "ark,scp:-,b", "ark,scp:a,a", "ark,s:a"]
)
def test_bad_write_specifiers(text):
    with pytest.raises(SpkgmmError, match=text):
        parse_wspecifier(text)
