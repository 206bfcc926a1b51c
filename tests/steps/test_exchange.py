"""copy-feats, compute-cmvn and copy-gmm, through the command line."""

from pathlib import Path

import numpy as np
import pytest
from support import environment, needs_kaldi, refused, run, spkgmm

from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.archives import read_arrays
from spkgmm.kaldi.gmm_files import write_gmm
from spkgmm.steps.exchange import copy_feats, publish_arrays
from spkgmm.steps.feature_tables import compute_cmvn

RANDOM = np.random.default_rng(0)
FEATURES = {utt: RANDOM.normal(5, 3, (50, 4)).astype(np.float32) for utt in ["a-1", "a-2", "b-1"]}


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    publish_arrays("ark,scp:feats.ark,feats.scp", FEATURES.items())
    Path("utt2spk").write_text("a-1 a\na-2 a\nb-1 b\n")


def files():
    return {path: path.read_bytes() for path in Path().iterdir()}


@needs_kaldi
def test_copy_feats_works_in_a_pipeline_with_kaldi():
    pipeline = (
        "spkgmm copy-feats scp:feats.scp ark,t:- | copy-feats ark:- ark:- |"
        "spkgmm copy-feats --compress=false ark:- ark:copy.ark"
    )
    run("bash", "-o", "pipefail", "-c", pipeline, env=environment())
    assert Path("copy.ark").read_bytes() == Path("feats.ark").read_bytes()


@pytest.mark.parametrize("flag", ["--compress", "--compress=true"])
def test_an_archive_can_be_compressed(flag):
    spkgmm("copy-feats", flag, "scp:feats.scp", "ark,scp:small.ark,small.scp")
    assert Path("small.ark").read_bytes().count(b"\0BCM ") == 3
    np.testing.assert_allclose(dict(read_arrays("scp:small.scp"))["b-1"], FEATURES["b-1"], atol=0.1)


@pytest.mark.parametrize(
    ("rspecifier", "message"),
    [
        ("ark:head -c 1000 feats.ark |", "a-2: it is truncated"),
        ("ark:cat feats.ark; exit 2 |", "exit status 2"),
        ("ark:true |", "no entry"),
        ("ark:absent.ark", "cannot read absent"),
    ],
)
def test_a_failed_copy_leaves_the_files_as_they_were(rspecifier, message):
    copy_feats("scp:feats.scp", "ark:old.ark")
    before = files()
    with pytest.raises(SpkgmmError, match=message):
        copy_feats(rspecifier, "ark,scp:old.ark,new.scp")
    assert files() == before


@pytest.mark.parametrize(
    "command",
    [
        ["copy-feats", "ark:touch ran |", "ark:out"],
        ["copy-feats", "scp:feats.scp", "ark:| touch ran"],
        ["copy-gmm", "touch ran |", "out"],
    ],
)
def test_no_commands_refuses_them(command):
    before = files()
    assert "refusing to run" in refused(*command, "--no-commands")
    assert files() == before


@needs_kaldi
def test_cmvn_statistics_are_kaldis():
    spkgmm("compute-cmvn", ".")
    Path("spk2utt").write_text("a a-1 a-2\nb b-1\n")
    run("compute-cmvn-stats", "--spk2utt=ark:spk2utt", "scp:feats.scp", "ark:theirs.ark")
    ours = dict(read_arrays("scp:cmvn.scp"))
    for speaker, theirs in read_arrays("ark:theirs.ark"):
        np.testing.assert_allclose(ours[speaker], theirs, rtol=1e-6, strict=True)
    apply = "apply-cmvn --norm-vars --utt2spk=ark:utt2spk scp:cmvn.scp scp:feats.scp ark:- |"
    np.testing.assert_allclose(dict(read_arrays(f"ark:{apply}"))["b-1"].std(axis=0), 1, rtol=1e-4)


def test_new_statistics_leave_those_that_copies_point_at():
    compute_cmvn(Path())
    Path("cmvn.scp").rename("copied")
    Path("utt2spk").write_text("a-1 a\n")
    compute_cmvn(Path())
    assert dict(read_arrays("scp:copied"))["a"][0, -1] == 100
    assert dict(read_arrays("scp:cmvn.scp"))["a"][0, -1] == 50


def test_cmvn_lists_every_unusable_matrix():
    bad = {"a-2": np.full((5, 4), np.nan), "b-1": np.ones((5, 3))}
    publish_arrays("ark,scp:feats.ark,feats.scp", (FEATURES | bad).items())
    with pytest.raises(SpkgmmError, match=r"a-2: .*it holds NaN.*\n.*b-1: it has 3 columns"):
        compute_cmvn(Path())
    assert not Path("cmvn.scp").exists()


@needs_kaldi
def test_copy_gmm_converts_as_kaldi_does():
    write_gmm("ubm", np.array([0.25, 0.75]), np.array([[1.0, 2], [3, 4]]), np.full((2, 2), 0.5))
    ours = spkgmm("copy-gmm", "--binary=false", "ubm", "-").split()
    theirs = run("gmm-global-copy", "--binary=false", "ubm", "-").split()
    gconsts = slice(3, 5)
    np.testing.assert_allclose(np.float64(ours[gconsts]), np.float64(theirs[gconsts]), rtol=1e-6)
    del ours[gconsts], theirs[gconsts]
    assert ours == theirs
