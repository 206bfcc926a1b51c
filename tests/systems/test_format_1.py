"""Systems and models that release 0.1.0 stored, with the scores that it gave. Never remake them."""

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
