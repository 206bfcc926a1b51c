"""A speaker network as a stream of a system."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from voices import column, scores_in, speak, write_data

import spkgmm
from spkgmm.networks.speaker import SpeakerNetwork
from spkgmm.steps import export, features, scoring, training
from spkgmm.systems.config import load_config
from spkgmm.systems.network import Network
from spkgmm.systems.store import load_system


@pytest.fixture
def pairs(tmp_path):
    data = write_data(tmp_path / "data", range(2), range(2), ["aaa"])
    first, *others = column(data / "utt2spk", 0)
    (tmp_path / "trials").write_text("".join(f"{first} {other}\n" for other in others))

    def score(system, name):
        scoring.score(system, None, data, tmp_path / "trials", tmp_path / name)
        return scores_in(tmp_path / name)

    return data, score


def trained(file, data, folder):
    config = load_config("pretrained", {"file": str(file), "calibrate": False})
    training.train(data, folder, config)
    return folder


def test_a_system_knows_its_network_by_what_it_computes(tiny, pairs, tmp_path, monkeypatch):
    (data, score), file = pairs, tiny(seed=0)
    monkeypatch.delenv("SPKGMM_MODEL", raising=False)
    expected = score(system := trained(file, data, tmp_path / "system"), "first")
    tiny(seed=1).replace(file)
    with pytest.raises(spkgmm.SpkgmmError, match="other weights"):
        score(system, "second")
    monkeypatch.setenv("SPKGMM_MODEL", str(tiny(seed=0, comment="another export")))
    file.unlink()
    assert_allclose(score(system, "third"), expected)


def test_pretrained_refuses_other_weights(tiny, pairs, monkeypatch):
    monkeypatch.setenv("SPKGMM_MODEL", str(tiny()))
    with pytest.raises(spkgmm.SpkgmmError, match=r"other weights.*CAM\+\+"):
        pairs[1]("pretrained", "scores")


def test_pretrained_embeds_with_no_training(campplus, pairs, tmp_path):
    export.export_arrays("embeddings", "pretrained", [pairs[0]], str(tmp_path / "a.npz"))
    first, same, other, _ = np.load(tmp_path / "a.npz").values()
    assert first.shape == (192,)
    assert first @ same > first @ other


def test_stored_embeddings_are_not_computed_again(tiny, pairs, tmp_path, monkeypatch):
    data, score = pairs
    expected = score(system := trained(tiny(), data, tmp_path / "system"), "from audio")
    features.make_features(data, [load_system(system).config])
    monkeypatch.delattr(Network, "embed")
    assert_allclose(score(system, "from archives"), expected)


def test_a_long_recording_is_embedded_a_window_at_a_time(tiny, monkeypatch):
    network, signal = Network(str(tiny())).pinned(), np.tile(np.float32(speak(0)) * 32768, 60)
    frames = network.load().fbank(signal)
    speech = np.arange(len(frames)) % 700 < 500
    expected, lengths, fbank = network.load().embed(frames[speech]), [], SpeakerNetwork.fbank
    monkeypatch.setattr(SpeakerNetwork, "fbank", lambda *a: lengths.append(len(a[1])) or fbank(*a))
    assert_allclose(network.embed(signal, lambda count: speech), expected, rtol=1e-2)
    assert max(lengths) < len(signal) / 10
