"""Systems whose streams differ in kind, source and sample rate."""

import shutil
from types import SimpleNamespace

import kaldiio
import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose
from voices import column, scores_in, speak, write_data, write_trials

import spkgmm
from spkgmm.frames import sources
from spkgmm.systems.store import load_system

XVECTORS = """
[streams.xvector]
front_end = { table = "xvector.scp", vad = "none", delta_order = 0 }
back_end = { kind = "embedding" }
"""
GMM = """
[streams.NAME]
front_end = { vad = "level", mfcc = { sample_frequency = RATE } }
back_end = { kind = "gmm-ubm" }
"""
NARROW, WIDE = (GMM.replace("NAME", f"at{hz}").replace("RATE", hz) for hz in ("8000", "16000"))


def described(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "mine.toml").write_text(text)
    return folder / "mine.toml"


@pytest.fixture(scope="module")
def with_xvectors(toy, tmp_path_factory):
    data, rng = SimpleNamespace(trials=toy.trials), np.random.default_rng(0)
    voices = rng.normal(size=(30, 12))
    for name in ("background", "enroll", "test"):
        folder = shutil.copytree(getattr(toy, name), tmp_path_factory.mktemp(name) / name)
        utts = column(folder / "utt2spk", 0)
        vectors = {utt: (voices[int(utt[1:3])] + rng.normal(0, 0.3, 12)) for utt in utts}
        kaldiio.save_ark(str(folder / "x.ark"), vectors, scp=str(folder / "xvector.scp"))
        setattr(data, name, folder)
    return data


@pytest.mark.parametrize(
    "streams", [(NARROW, XVECTORS), (XVECTORS, NARROW), (NARROW, WIDE)], ids=["gx", "xg", "rates"]
)
def test_two_streams_score_the_average_of_each_alone(streams, with_xvectors, run_system, tmp_path):
    def scores(name, text):
        settings = {"components": 4} if "gmm" in text else {}
        config = described(tmp_path / name, text)
        return scores_in(run_system(tmp_path / name, config, settings, data=with_xvectors).scores)

    alone = [scores(f"alone{index}", text) for index, text in enumerate(streams)]
    assert_allclose(scores("both", "".join(streams)), np.mean(alone, axis=0), atol=1e-3)


def test_xvectors_join_an_augmented_calibrated_system(with_xvectors, run_system, tmp_path):
    config = described(tmp_path, f'extends = "supervector"\n{XVECTORS}')
    paths = run_system(tmp_path, config, data=with_xvectors)
    assert load_system(paths.system).calibrated
    assert spkgmm.evaluate(with_xvectors.trials, paths.scores).overall.eer < 2


def test_streams_at_two_rates_open_each_recording_once(toy, tmp_path, monkeypatch):
    opened, open_signals = [], sources.open_signals
    monkeypatch.setattr(
        sources,
        "open_signals",
        lambda path, **more: opened.append(path) or open_signals(path, **more),
    )
    config = described(tmp_path, f"augmentation = {{ channels = 1 }}\n{NARROW}{WIDE}")
    spkgmm.train(toy.test, tmp_path / "system", system=config, settings={"components": 2}, jobs=1)
    assert sorted(opened) == sorted(set(opened))
    assert len(opened) == len(column(toy.test / "wav.scp", 0))


def test_audio_below_8_khz_is_refused(gmm_ubm, tmp_path):
    data = write_data(tmp_path / "data", [0], [0], ["aaa"])
    soundfile.write(min(data.glob("wav/*")), speak(0), 6000)
    with pytest.raises(spkgmm.SpkgmmError, match=r"s00-aaa-0.*6000"):
        spkgmm.enroll(gmm_ubm.system, data, tmp_path / "models")


def test_the_labels_of_tests_never_shape_their_scores(run_system, toy, tmp_path):
    paths = run_system(tmp_path, "gmm-ubm", {"components": 4, "normalise": "speaker"})
    unlabelled = shutil.copytree(toy.test, tmp_path / "test")
    (unlabelled / "spk2utt").unlink()
    utts = column(unlabelled / "utt2spk", 0)
    (unlabelled / "utt2spk").write_text("".join(f"{utt} {utt}\n" for utt in utts))
    trials = write_trials(tmp_path / "trials", toy.enroll, unlabelled)
    spkgmm.score(paths.system, paths.models, unlabelled, trials, tmp_path / "blind")
    assert_allclose(scores_in(tmp_path / "blind"), scores_in(paths.scores), atol=1e-5)
