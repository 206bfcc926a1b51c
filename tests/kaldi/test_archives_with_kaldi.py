from pathlib import Path

import numpy as np
import pytest
from support import needs_kaldi, run

from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.archives import ArrayWriter, read_arrays

pytestmark = needs_kaldi

RANDOM = np.random.default_rng(0)
MATRICES = {
    "long": RANDOM.normal(0, 9, (300, 13)).astype(np.float32),
    "one-row": RANDOM.normal(0, 9, (1, 13)).astype(np.float32),
    "empty": np.empty((0, 0), np.float32),
    "constant": np.full((20, 13), 7, np.float32),
}


@pytest.fixture(autouse=True)
def features(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("ark,scp:ours.ark,ours.scp", MATRICES)


def write(wspecifier, table, **options):
    with ArrayWriter(wspecifier, **options) as writer:
        for key, array in table.items():
            writer.write(key, array)


def assert_close(rspecifier, expected):
    found = dict(read_arrays(rspecifier))
    assert list(found) == list(expected)
    for key, array in expected.items():
        np.testing.assert_allclose(found[key], array, atol=2e-5, strict=True)


@pytest.mark.parametrize("form", ["ark", "ark,t"])
def test_kaldi_turns_our_archive_into_the_same_bytes(form):
    write(f"{form}:| copy-feats ark:- ark:theirs.ark", MATRICES)
    assert Path("theirs.ark").read_bytes() == Path("ours.ark").read_bytes()


@pytest.mark.parametrize("form", ["ark,scp", "ark,scp,t"])
def test_we_read_what_kaldi_writes(form):
    run("copy-feats", "scp:ours.scp", f"{form}:theirs.ark,theirs.scp")
    for rspecifier in ["ark:theirs.ark", "scp:theirs.scp", "ark,s,cs:cat theirs.ark |"]:
        assert_close(rspecifier, MATRICES)


@pytest.mark.parametrize("form", ["ark", "ark,t"])
def test_vectors_go_both_ways(form):
    vectors = {"vad": np.array([0, 0.5, 1], np.float32)}
    write(f"{form}:vad.ark", vectors)
    assert_close(f"ark:copy-vector ark:vad.ark {form}:- |", vectors)


@pytest.mark.parametrize("method", [2, 3, 5], ids=["CM", "CM2", "CM3"])
def test_we_decompress_as_kaldi_does(method):
    run("copy-feats", "--compress", f"--compression-method={method}", "scp:ours.scp", "ark,scp:a,b")
    # Through the script, because Kaldi loses its place after its own compressed empty matrix.
    assert_close("ark:a", dict(read_arrays("ark:copy-feats scp:b ark:- |")))


def test_kaldi_decompresses_what_we_compress():
    write("ark,scp:cm.ark,cm.scp", MATRICES, compress=True)
    assert Path("cm.ark").stat().st_size < Path("ours.ark").stat().st_size / 3
    for key, matrix in read_arrays("ark:copy-feats scp:cm.scp ark:- |"):
        np.testing.assert_allclose(matrix, MATRICES[key], atol=0.3)


@pytest.mark.parametrize("selection", ["0:9", "5:7,2:3", ":,12:12", "290:302"])
def test_ranges_select_what_kaldi_selects(selection):
    Path("part.scp").write_text(f"part ours.ark:5[{selection}]\n")
    assert_close("scp:part.scp", dict(read_arrays("ark:copy-feats scp:part.scp ark:- |")))


def test_a_failing_kaldi_program_is_fatal_even_with_p():
    with pytest.raises(SpkgmmError, match=r"copy-feats .* exit status"):
        dict(read_arrays("ark,p:copy-feats ark:absent.ark ark:- |"))
