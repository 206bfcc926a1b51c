import numpy as np
import pytest
import soundfile
from support import AN4, CORPORA, DSPSPEECH


@pytest.fixture(scope="session")
def real_speech():
    """Recordings at 8 kHz from many speakers of both corpora."""
    if not CORPORA.is_dir():
        pytest.skip("no real speech in ../shared")
    paths = sorted(DSPSPEECH.rglob("*.flac"))[::271] + sorted(AN4.rglob("*.flac"))[::67]
    return [soundfile.read(path, dtype="int16")[0].astype(np.float32) for path in paths]


@pytest.fixture(scope="session")
def buzz():
    """Make a sound with falling harmonics from its F0 at each sample."""

    def make(f0, rate=8000):
        phase = 2 * np.pi * np.cumsum(f0) / rate
        harmonics = range(1, min(20, int(0.45 * rate / f0.max())))
        return sum(3000 * np.sin(k * phase) / k for k in harmonics).astype(np.float32)

    return make


@pytest.fixture(scope="session")
def babble(buzz):
    """Make whole-numbered samples with four syllables a second, over faint noise."""

    def make(seconds=3.0, rate=8000):
        time = np.arange(int(seconds * rate)) / rate
        voice = buzz(140 + 30 * np.sin(3 * time), rate) * np.sin(4 * np.pi * time) ** 4
        noise = np.random.default_rng(0).normal(0, 20, len(time))
        return (voice + noise).round().astype(np.float32)

    return make
