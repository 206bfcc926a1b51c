import os
import sys
from concurrent.futures import ThreadPoolExecutor

import kaldi_native_fbank as knf
import numpy as np
import onnx
import pytest
import soxr
import voices
from support import AN4, needs_speech, run

from spkgmm.audio.reading import read_audio
from spkgmm.errors import SpkgmmError
from spkgmm.networks import speaker
from spkgmm.networks.speaker import NetworkOptions, SpeakerNetwork, same_network, speaker_network

SPEECH = 32768 * soxr.resample(voices.speak(3, syllables=24), voices.RATE, 16000).astype("f")
SPEECH += np.random.default_rng(0).normal(0, 3, len(SPEECH))


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def opened(path, **settings):
    return speaker_network(NetworkOptions(str(path), **settings))


def peers_fbank(samples, rate=16000, window="povey", bins=80):
    options = knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.samp_freq = 0, rate
    options.frame_opts.window_type, options.mel_opts.num_bins = window, bins
    bank = knf.OnlineFbank(options)
    bank.accept_waveform(rate, samples)
    bank.input_finished()
    return np.stack([bank.get_frame(n) for n in range(bank.num_frames_ready)])


@pytest.mark.parametrize(
    ("file", "settings", "scale", "conventions"),
    [
        ({}, {}, 1, {}),
        ({"name": "feats"}, {}, 32768, {"window": "hamming"}),
        ({"framework": "wespeaker", "normalize_samples": "1"}, {}, 1, {"window": "hamming"}),
        ({"sample_rate": "8000", "bins": 40}, {}, 1, {"rate": 8000, "bins": 40}),
        ({}, {"window_type": "hanning", "full_scale": 32768}, 32768, {"window": "hanning"}),
    ],
)
def test_conventions_come_from_the_file_or_the_settings(file, settings, scale, conventions, tiny):
    expected = peers_fbank(SPEECH * scale / 32768, **conventions)
    assert abs(opened(tiny(**file), **settings).fbank(SPEECH) - expected).mean() < 1e-3


@pytest.fixture(scope="module")
def exact(campplus):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPKGMM_FLOAT32", "1")
        return SpeakerNetwork(speaker.campplus_file(), NetworkOptions())


def test_campplus_in_float32_agrees_with_onnx_runtime_at_any_length(exact, reference):
    session = reference(os.environ["SPKGMM_MODEL"])
    for count in (20, 57, 198, 199, 201, 202, 385, 400, 401, 530):
        frames = peers_fbank(SPEECH / 32768)[:count]
        expected = session.run(None, {"x": (frames - frames.mean(axis=0))[None]})[0][0]
        np.testing.assert_allclose(exact.embed(exact.fbank(SPEECH)[:count]), expected, atol=5e-3)


@needs_speech
def test_the_quicker_precision_is_the_same_network(campplus, exact):
    assert cosine(campplus.signature, exact.signature) > 0.995
    for path in sorted(AN4.rglob("*.flac"))[::150]:
        frames = exact.fbank(read_audio(path, rate=16000))
        assert cosine(campplus.embed(frames), exact.embed(frames)) > 0.998


def test_an_embedding_depends_on_nothing_but_its_frames(campplus):
    windows = campplus.fbank(SPEECH)[:450].reshape(3, 150, 80)
    alone = [campplus.embed(window) for window in windows]
    assert np.isfinite(campplus.embed(windows[0, :1])).all()
    np.testing.assert_array_equal([*map(campplus.embed, windows[::-1])][::-1], alone)
    with ThreadPoolExecutor(3) as threads:
        np.testing.assert_array_equal(list(threads.map(campplus.embed, windows)), alone)


def test_long_speech_is_the_mean_of_bounded_windows(tiny, monkeypatch):
    network = opened(tiny())
    frames = network.fbank(SPEECH)[:300]
    expected = np.mean([network.embed(window) for window in np.split(frames, 3)], axis=0)
    monkeypatch.setattr(speaker, "MAX_FRAMES", 120)
    np.testing.assert_allclose(network.embed(frames), expected)


def test_a_network_is_known_by_its_weights_and_not_by_its_file(tiny):
    first, again, other = opened(tiny()), opened(tiny(note="again")), opened(tiny(seed=1))
    assert same_network(first.signature, again.signature)
    assert not same_network(first.signature, other.signature)
    assert not same_network(first.signature, first.signature[:8])


def test_a_network_is_loaded_once_until_its_file_changes(tiny):
    path = tiny()
    first = opened(path)
    assert opened(path) is first
    tiny(seed=1).replace(path)
    assert not same_network(opened(path).signature, first.signature)


def test_unusable_files_are_refused_by_name(tiny, tmp_path):
    (tmp_path / "page.onnx").write_text("<html>Not found</html>")
    (tmp_path / "empty.onnx").touch()
    fixed = onnx.load(path := tiny())
    fixed.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 200
    onnx.save(fixed, path)
    for name in ("page.onnx", "empty.onnx", "absent.onnx", path.name, tiny(framework="nemo").name):
        with pytest.raises(SpkgmmError, match=name):
            opened(tmp_path / name)


def test_nothing_that_reports_usage_is_imported(tiny):
    script = "from spkgmm.networks.speaker import *; import sys\n"
    script += "speaker_network(NetworkOptions(sys.argv[1])).signature; print(*sys.modules)"
    modules = run(sys.executable, "-c", script, tiny())
    assert "openvino" in modules
    assert not any(name in modules for name in ("telemetry", "openvino.tools", "onnxruntime"))
