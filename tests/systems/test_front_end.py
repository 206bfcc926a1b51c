import numpy as np
import pytest
from numpy.testing import assert_allclose

from spkgmm.features.deltas import add_deltas
from spkgmm.systems.front_end import FrontEnd


@pytest.mark.parametrize("count", [50, 8192, 8193, 20_000])
def test_a_long_utterance_has_the_frames_of_the_plain_steps(count):
    rng = np.random.default_rng(count)
    cepstra, speech = rng.normal(20, 3, (count, 5)).astype(np.float32), rng.random(count) < 0.6
    front_end = FrontEnd(table="feats.scp", vad="stored", energy="relative", delta_columns=3)
    raw = dict(zip(front_end.extractors, [cepstra.copy(), speech.astype(np.float32)], strict=True))
    expected = add_deltas(cepstra, columns=3)[speech]
    expected[:, 0] -= expected[:, 0].mean()
    assert_allclose(front_end.finish(raw), expected, atol=1e-4)
    assert (raw[front_end.source] == cepstra).all()
