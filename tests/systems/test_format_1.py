"""Systems and models that release 0.1.0 stored, with the scores that it gave. Never remake them."""

import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from voices import scores_in, write_data, write_trials

import spkgmm

STORED = Path(__file__).with_name("format_1")


@pytest.mark.parametrize(
    "name", ["default", "gmm-ubm", "ivector", "language-gmm", "prosody-gmm", "qing-chen-td-hmm"]
)
def test_a_stored_system_scores_as_it_did(name, tmp_path):
    data, folder = write_data(tmp_path / "data", range(2), [5]), STORED / name
    trials = write_trials(tmp_path / "trials", data, data)
    spkgmm.score(folder / "system", folder / "models", data, trials, tmp_path / "scores")
    assert_allclose(scores_in(tmp_path / "scores"), scores_in(folder / "scores"), atol=0.02)


def test_a_stored_system_enrols_more_speakers_beside_its_stored_models(tmp_path):
    folder = shutil.copytree(STORED / "default", tmp_path / "default")
    spkgmm.enroll(folder / "system", write_data(tmp_path / "new", [2], [0]), folder / "models")
    data = write_data(tmp_path / "data", range(3), [5])
    trials = write_trials(tmp_path / "trials", data, data)
    spkgmm.score(folder / "system", folder / "models", data, trials, tmp_path / "scores")
    scores = scores_in(tmp_path / "scores").reshape(6, 3)
    assert_allclose(scores[:4, :2].ravel(), scores_in(folder / "scores"), atol=0.02)
    assert (scores[4:].argmax(axis=1) == 2).all()
