from dataclasses import replace

import kaldiio
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import idct
from support import needs_kaldi, run

from spkgmm.errors import SpkgmmError
from spkgmm.features import framing
from spkgmm.features.mfcc import compute_fbank, compute_mfcc
from spkgmm.features.options import MfccOptions
from spkgmm.features.spectra import Analyser
from spkgmm.kaldi.conf import read_conf

TELEPHONE = MfccOptions(sample_frequency=8000, energy_floor=1)
CONFS = [
    "",
    "--high-freq=3700 --num-ceps=20 --snip-edges=false --allow-downsample",
    "--use-energy=false --num-mel-bins=40 --num-ceps=40 --low-freq=40 --high-freq=-200",
    "--window-type=hamming --frame-shift=12.5 --num-ceps=16 --energy-floor=1000",
    "--window-type=hanning --raw-energy=false --htk-compat --cepstral-lifter=0",
    "--window-type=rectangular --use-energy=false --htk-compat --remove-dc-offset=false",
    "--window-type=sine --round-to-power-of-two=false --preemphasis-coefficient=0",
    "--window-type=blackman --blackman-coeff=0.4 --frame-length=20 --frame-shift=30",
    "--vtln-warp=0.9 --subtract-mean",
    "--vtln-warp=1.15 --vtln-low=200 --vtln-high=3000 --frame-length=32",
]


def assert_matches_kaldi(signals, rate, conf, folder):
    conf_path, scp, ark = folder / "mfcc.conf", folder / "wav.scp", folder / "feats.ark"
    conf_path.write_text("\n".join([f"--sample-frequency={rate}", "--dither=0", *conf.split()]))
    for n, signal in enumerate(signals):
        soundfile.write(folder / f"{n}.wav", signal.astype(np.int16), rate)
    scp.write_text("".join(f"{n} {folder}/{n}.wav\n" for n in range(len(signals))))
    run("compute-mfcc-feats", f"--config={conf_path}", f"scp:{scp}", f"ark:{ark}")
    options = read_conf(conf_path, MfccOptions)
    ours = np.concatenate([compute_mfcc(signal, options) for signal in signals])
    difference = abs(ours - np.concatenate([feats for _, feats in kaldiio.load_ark(str(ark))]))
    assert difference.mean() < 1e-4
    assert difference.max() < 2e-2


@needs_kaldi
@pytest.mark.parametrize("conf", CONFS)
def test_matches_kaldi_on_real_speech(conf, real_speech, tmp_path):
    assert_matches_kaldi(real_speech, 8000, conf, tmp_path)


@needs_kaldi
@pytest.mark.parametrize("conf", CONFS)
def test_matches_kaldi_on_generated_audio(conf, babble, tmp_path):
    assert_matches_kaldi([babble(), np.pad(babble(0.5), 900)], 8000, conf, tmp_path)


@needs_kaldi
@pytest.mark.parametrize("rate", [16000, 22050, 44100])
def test_matches_kaldi_at_other_rates_and_on_less_than_a_frame(rate, babble, tmp_path):
    signals = [babble(1, rate), babble(0.006, rate)]
    assert_matches_kaldi(signals, rate, "--snip-edges=false", tmp_path)


@given(size=st.sampled_from([4, 8, 64, 200, 201, 512, 2048]), width=st.integers(1, 40))
def test_power_spectra_match_numpy(size, width):
    frames = np.random.default_rng(width).standard_normal((width, size), np.float32)
    analyser = Analyser(size, np.ones(size), size, np.eye(size // 2), remove_dc=False)
    power, energies = np.split(analyser(frames.ravel()), [-2])
    expected = abs(np.fft.fft(frames.astype(float))[:, : size // 2]) ** 2
    np.testing.assert_allclose(power.T, expected, atol=2e-5 * size)
    np.testing.assert_allclose(energies, [np.square(frames).sum(axis=1)] * 2, rtol=1e-4)


@given(samples=st.integers(40, 900), length=st.integers(4, 700), snip_edges=st.booleans())
def test_spans_mirror_the_signal(samples, length, snip_edges):
    grid, signal = framing.FrameGrid(8000, 40, 80, snip_edges), np.arange(samples, dtype="f")
    count = grid.count(samples)
    start = 1000 + (20 if snip_edges else 40) - length // 2
    expected = np.pad(signal, 1000, "symmetric")[start : start + 80 * (count - 1) + length]
    np.testing.assert_array_equal(grid.span(signal, slice(0, count), length), expected)


@pytest.mark.parametrize("snip_edges", [True, False])
def test_blocks_leave_no_trace(snip_edges, babble, monkeypatch):
    options = replace(TELEPHONE, snip_edges=snip_edges)
    expected = compute_mfcc(babble(), options)
    monkeypatch.setattr(framing, "BLOCK_FRAMES", 1)
    np.testing.assert_allclose(compute_mfcc(babble(), options), expected, atol=1e-3)


@pytest.mark.parametrize(("samples", "frames"), [(0, 0), (199, 0), (200, 1), (280, 2)])
def test_short_silence_gives_whole_finite_frames(samples, frames):
    options = replace(TELEPHONE, normalise_frames=True, subtract_mean=True)
    cepstra = compute_mfcc(np.zeros(samples, np.float32), options)
    assert cepstra.shape == (frames, 13)
    assert np.isfinite(cepstra).all()


def test_dither_repeats_and_has_the_level_asked_for():
    options, silence = replace(TELEPHONE, dither=3), np.zeros(8000, np.float32)
    cepstra = compute_mfcc(silence, options)
    np.testing.assert_array_equal(cepstra, compute_mfcc(silence, options))
    assert np.exp(cepstra[:, 0]).mean() == pytest.approx(200 * 3**2, rel=0.1)


def test_normalised_frames_ignore_the_level_but_for_the_energy(babble):
    options = replace(TELEPHONE, normalise_frames=True, use_energy=False)
    loud, quiet = babble(), babble() / 8
    np.testing.assert_allclose(compute_mfcc(loud, options), compute_mfcc(quiet, options), atol=1e-3)
    with_energy = compute_mfcc(loud, replace(options, use_energy=True))
    np.testing.assert_allclose(with_energy, compute_mfcc(loud, TELEPHONE), atol=1e-3)


@pytest.mark.parametrize("band", [2, 9, 16])
def test_a_high_corner_spaces_the_bands_evenly(band):
    options = MfccOptions(
        sample_frequency=8000,
        mel_corner=1e9,
        low_freq=0,
        num_mel_bins=19,
        num_ceps=19,
        use_energy=False,
        cepstral_lifter=0,
    )
    tone = 1000 * np.sin(2 * np.pi * 200 * (band + 1) * np.arange(800) / 8000)
    assert idct(compute_mfcc(tone, options)[0], norm="ortho").argmax() == band


@pytest.mark.parametrize(
    "setting",
    [
        "--sample-frequency=0",
        "--sample-frequency=8000.5",
        "--frame-length=0.025",
        "--frame-shift=1e9",
        "--window-type=kaiser",
        "--num-ceps=24",
        "--num-mel-bins=200",
        "--high-freq=9000",
        "--low-freq=-1",
        "--mel-corner=0",
        "--dither=-1",
        "--vtln-warp=0",
        "--min-duration=1",
        "--output-format=htk",
        "--vtln-map=ark:warps",
    ],
)
def test_unusable_options_are_refused_by_name(setting, tmp_path):
    (tmp_path / "mfcc.conf").write_text(setting)
    with pytest.raises(SpkgmmError, match=setting.partition("=")[0]):
        read_conf(tmp_path / "mfcc.conf", MfccOptions)


@needs_kaldi
@pytest.mark.parametrize("window", ["povey", "hamming"])
def test_the_filter_bank_matches_kaldi(window, babble, tmp_path):
    signal = np.pad(babble(3, 16000), 900)
    soundfile.write(tmp_path / "a.wav", signal.astype(np.int16), 16000)
    options = "--dither=0", "--num-mel-bins=80", f"--window-type={window}"
    run("compute-fbank-feats", *options, "scp:echo a a.wav |", "ark:a.ark", cwd=tmp_path)
    ours = compute_fbank(signal, MfccOptions(num_mel_bins=80, window_type=window))
    difference = abs(ours - dict(kaldiio.load_ark(str(tmp_path / "a.ark")))["a"])
    assert difference.mean() < 1e-4
    assert difference.max() < 2e-2
