from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from support import needs_kaldi, run

from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.archives import ArrayWriter, read_arrays
from spkgmm.kaldi.gmm_files import encode_gmm, read_gmm, write_gmm

FRAMES = np.random.default_rng(0).normal(3, 2, (400, 3)).astype(np.float32)
both_forms = pytest.mark.parametrize("binary", [True, False])


@pytest.fixture(autouse=True, scope="module")
def beside_features(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("gmm")):
        with ArrayWriter("ark:feats.ark") as writer:
            writer.write("utt", FRAMES)
        yield


def random_gmm(full, components=2, dimension=3, seed=0):
    random = np.random.default_rng(seed)
    factors = random.normal(size=(components, dimension, dimension))
    covariances = factors @ factors.mT + np.eye(dimension)
    return (
        random.dirichlet(np.ones(components)),
        random.normal(0, 3, (components, dimension)),
        covariances if full else np.einsum("cii->ci", covariances),
    )


def log_joint(gmm, frames):
    """(C, T), by scipy."""
    components = zip(*gmm, strict=True)
    return [np.log(w) + multivariate_normal(m, c).logpdf(frames) for w, m, c in components]


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4, strict=True)


def assert_kaldi_agrees(path, gmm):
    ((_, theirs),) = read_arrays(f"ark:gmm-global-get-frame-likes {path} ark:feats.ark ark:- |")
    np.testing.assert_allclose(theirs, logsumexp(log_joint(gmm, FRAMES), axis=0), atol=1e-3)


@given(st.booleans(), st.booleans(), st.integers(1, 4), st.integers(1, 5), st.integers(0, 999))
def test_round_trip(binary, full, components, dimension, seed):
    gmm = random_gmm(full, components, dimension, seed)
    write_gmm("a model", *gmm, binary=binary)
    assert_same(read_gmm("a model"), gmm)


@pytest.mark.parametrize("full", [False, True])
def test_gconsts_are_the_log_joint_densities_at_zero(full):
    gmm = random_gmm(full)
    gconsts = encode_gmm(*gmm, binary=False).split(b"[")[1].split(b"]")[0]
    np.testing.assert_allclose(list(map(float, gconsts.split())), log_joint(gmm, np.zeros(3)), 1e-6)


@needs_kaldi
@both_forms
def test_our_model_gives_the_same_likelihoods_in_kaldi(binary):
    write_gmm("ours", *random_gmm(False), binary=binary)
    assert_kaldi_agrees("ours", random_gmm(False))


@needs_kaldi
@both_forms
def test_kaldis_models_give_the_same_likelihoods_here(binary):
    form = f"--binary={str(binary).lower()}"
    run(
        "gmm-global-init-from-feats", form, "--num-gauss=4", "--num-iters=3", "ark:feats.ark", "ubm"
    )
    assert_kaldi_agrees("ubm", read_gmm("ubm"))
    assert_kaldi_agrees("ubm", read_gmm(f"gmm-global-to-fgmm {form} ubm - |"))


@needs_kaldi
@both_forms
def test_kaldi_reads_our_full_covariances(binary):
    """Kaldi's i-vector extractor keeps a full GMM's precisions, and prints them."""
    gmm = random_gmm(True)
    write_gmm("full", *gmm, binary=binary)
    text = run("ivector-extractor-init", "--binary=false", "--ivector-dim=2", "full", "-")
    section = text.partition("<SigmaInv>")[2].partition("<")[0]
    triangles = [float(word) for word in section.split() if word not in "[]"]
    expected = np.linalg.inv(gmm[2])[:, *np.tril_indices(3)]
    np.testing.assert_allclose(triangles, expected.ravel(), atol=1e-5)


SOUND = "<DiagGMM> <WEIGHTS> [ 1 ] <MEANS_INVVARS> [\r\n 1 2 ] <INV_VARS> [\r\n 4 0.5 ] </DiagGMM>"


def test_gconsts_and_kaldis_line_breaks_are_optional():
    Path("model").write_text(SOUND)
    assert_same(read_gmm("model"), (np.ones(1), np.array([[0.25, 4]]), np.array([[0.25, 2]])))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<DiagGMM>", "<TransitionModel>", "found '<TransitionModel>'"),
        ("</DiagGMM>", "", "the end of the file"),
        ("[ 1 ]", "[ 0.5 0.5 ]", "weights and means"),
        ("[ 1 ]", "[ 0.5 ]", "sum to 1"),
        ("4 0.5", "4", "means and variances"),
        ("4 0.5", "4 0", "not positive"),
        ("1 2", "1 1e30", "overflow"),
        ("1 2", "1 nan", "NaN"),
    ],
)
def test_an_unsound_model_is_refused(old, new, message):
    Path("model").write_text(SOUND.replace(old, new))
    with pytest.raises(SpkgmmError, match=f"model is not a sound Kaldi GMM: .*{message}"):
        read_gmm("model")


@given(st.booleans(), st.booleans(), st.data())
def test_a_truncated_model_is_refused(binary, full, data):
    content = encode_gmm(*random_gmm(full), binary=binary).rstrip()
    Path("model").write_bytes(content[: data.draw(st.integers(0, len(content) - 1))])
    with pytest.raises(SpkgmmError, match="not a sound Kaldi GMM"):
        read_gmm("model")


@given(st.booleans(), st.booleans(), st.integers(0, 999), st.integers(0, 255))
def test_a_corrupted_model_is_refused_or_still_a_distribution(binary, full, position, byte):
    content = bytearray(encode_gmm(*random_gmm(full), binary=binary))
    content[position % len(content)] = byte
    Path("model").write_bytes(content)
    try:
        weights, means, covariances = read_gmm("model")
    except SpkgmmError as error:
        assert "model" in str(error)
    else:
        assert weights.sum() == pytest.approx(1, abs=0.01)
        assert np.isfinite(means).all()
        assert (np.linalg.eigvalsh(covariances) if full else covariances).min() > 0
