import shutil

import numpy as np
import pytest
from pages import follow


@pytest.mark.slow
def test_the_walkthrough_gives_what_it_describes(toy, tmp_path):
    for name in ("background", "enroll", "test"):
        shutil.copytree(getattr(toy, name), tmp_path / "data" / name)
    *trial, score = follow("walkthrough.md", tmp_path).splitlines()[-1].split()
    assert trial == ["s00", "s00-bbb-4"]
    assert float(score) > 0
    assert np.load(tmp_path / "exp/frames.npz")["s00-bbb-4"].shape[1] == 60
    assert np.load(tmp_path / "exp/embeddings.npz")["s00-bbb-4"].shape == (20,)
