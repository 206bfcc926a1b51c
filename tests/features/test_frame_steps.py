"""Deltas, normalisation and the energy VAD, which all start from frames."""

import kaldiio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import needs_kaldi, run

from spkgmm.features.deltas import add_deltas
from spkgmm.features.normalise import Moments, normalise, normalise_sliding
from spkgmm.features.options import EnergyVadOptions
from spkgmm.features.vad import energy_vad

RNG = np.random.default_rng(0)
UTTERANCES = {f"u{n}": RNG.normal(10, 3, (n, 5)).astype("f") for n in (3, 7, 200, 301, 5000)}


@pytest.fixture
def feats(tmp_path):
    kaldiio.save_ark(str(tmp_path / "feats.ark"), UTTERANCES)
    return f"ark:{tmp_path}/feats.ark"


def assert_matches(function, command, folder):
    run(*command, f"ark:{folder}/out.ark")
    expected = dict(kaldiio.load_ark(str(folder / "out.ark")))
    for key, frames in UTTERANCES.items():
        np.testing.assert_allclose(function(frames), expected[key], atol=1e-4)


@needs_kaldi
@pytest.mark.parametrize(("order", "window"), [(0, 2), (1, 1), (2, 2), (2, 3), (3, 2)])
def test_deltas_match_kaldi(order, window, feats, tmp_path):
    command = ["add-deltas", f"--delta-order={order}", f"--delta-window={window}", feats]
    assert_matches(lambda x: add_deltas(x, order=order, window=window), command, tmp_path)


@needs_kaldi
@pytest.mark.parametrize("variance", [False, True])
@pytest.mark.parametrize("per_speaker", [False, True])
def test_cmvn_matches_kaldi(variance, per_speaker, feats, tmp_path):
    stats = tmp_path / "stats" if per_speaker else f"ark:{tmp_path}/stats"
    run("compute-cmvn-stats", feats, stats)
    first, *rest = map(Moments.of, UTTERANCES.values())
    moments = sum(rest, first) if per_speaker else None
    command = ["apply-cmvn", f"--norm-vars={variance}", stats, feats]
    assert_matches(lambda x: normalise(x, moments, variance=variance), command, tmp_path)


@needs_kaldi
@pytest.mark.parametrize(("window", "variance"), [(300, False), (300, True), (51, True)])
def test_sliding_cmvn_matches_kaldi(window, variance, feats, tmp_path):
    flags = ["--center", f"--cmn-window={window}", f"--norm-vars={variance}"]
    command = ["apply-cmvn-sliding", *flags, feats]
    assert_matches(
        lambda x: normalise_sliding(x, window=window, variance=variance), command, tmp_path
    )


@needs_kaldi
@pytest.mark.parametrize(
    "settings", [(5, 0.5, 0, 0.6), (5.5, 0.5, 2, 0.12), (9, 0, 2, 0.6), (4, 0.6, 7, 0.6)]
)
def test_energy_vad_matches_kaldi(settings, feats, tmp_path):
    options = EnergyVadOptions(*settings, vad_ignore_silence=False)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in vars(options).items()]
    command = ["compute-vad", *flags[:4], feats]
    assert_matches(lambda x: energy_vad(x[:, 0], options), command, tmp_path)


@given(window=st.integers(1, 4), a=st.integers(-3, 3), b=st.integers(-3, 3))
def test_deltas_differentiate_a_parabola(window, a, b):
    t = np.arange(30.0)
    frames = np.asfortranarray(np.column_stack([a * t**2 + b * t, t]))
    inside = slice(2 * window, -2 * window)
    derivatives = add_deltas(frames, order=2, window=window)[inside]
    np.testing.assert_allclose(derivatives[:, 2], 2 * a * t[inside] + b, atol=1e-3)
    np.testing.assert_allclose(derivatives[:, 4], 2 * a, atol=1e-3)


@pytest.mark.parametrize("count", [0, 1, 400])
def test_constant_frames_become_zeros(count):
    frames = np.full((count, 3), 7.3, np.float32)
    for result in (normalise(frames, variance=True), normalise_sliding(frames, variance=True)):
        assert result.dtype == np.float32
        np.testing.assert_array_equal(result, np.zeros_like(frames))
    assert add_deltas(frames).shape == (count, 9)
    assert energy_vad(frames[:, 0], EnergyVadOptions()).shape == (count,)
