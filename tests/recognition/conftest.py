import numpy as np
import pytest
import soundfile
from support import CORPORA
from voices import RATE

import spkgmm
from spkgmm.networks.campplus import campplus_is_at_hand

READERS = CORPORA / "librispeech/dev-clean"


@pytest.fixture
def clip(tmp_path):
    def write(samples, name="clip.wav", rate=RATE):
        soundfile.write(tmp_path / name, samples, rate)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def read_aloud():
    """Real speech at 16 kHz: a reader, by number, from one second to another."""
    if not (READERS.is_dir() and campplus_is_at_hand()):
        pytest.skip("needs real speech in ../shared, and the speaker network")
    readers = []
    for folder in sorted(READERS.glob("[0-9]*"))[::10]:
        files = sorted(folder.glob("*/*.opus"))[:6]
        readers.append(np.concatenate([soundfile.read(path)[0] for path in files]))
    return lambda reader, start, stop: readers[reader][start * 16000 : stop * 16000]


@pytest.fixture
def pretrained(read_aloud):
    return spkgmm.Recogniser("pretrained")


@pytest.fixture
def recordings(read_aloud, clip, tmp_path):
    """A folder with the files that the docs' examples name."""
    for name, *span in [
        ("zoe-1", 0, 0, 6),
        ("zoe-2", 0, 6, 10),
        ("ben-1", 1, 0, 6),
        ("stranger", 2, 0, 4),
    ]:
        clip(read_aloud(*span), f"{name}.wav", 16000)
    turns = [read_aloud(reader, at, at + 5) for at in (10, 15) for reader in (0, 1)]
    clip(np.concatenate(turns), "interview.wav", 16000)
    return tmp_path


@pytest.fixture(scope="session")
def ungated(run_system, tmp_path_factory):
    """The speech detector stops taking toy voices for speech after a few seconds."""
    return run_system(tmp_path_factory.mktemp("ungated"), "supervector", {"gate": "none"})
