"""Small corpora on disk, for the tests of corpus preparation and recipes."""

import zlib
from pathlib import Path

import numpy as np
import soundfile

from spkgmm.datadir.directory import DataDir
from spkgmm.steps.prepare import list_corpus, prepare

PATTERN = "{speaker}/{language}/{session}/{utt}.wav"


def noise(seed, seconds=0.25, rate=8000, channels=1):
    rng = np.random.default_rng(zlib.crc32(str(seed).encode()))
    return rng.integers(-3000, 3000, (round(seconds * rate), channels), dtype=np.int16)


def write_audio(path, samples=None, rate=8000, **options):
    """Write `samples`, or else noise that no other path has."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    options.setdefault("format", {".flac": "FLAC", ".mp3": "MP3"}.get(path.suffix, "WAV"))
    with path.open("wb") as file:
        soundfile.write(file, noise(ascii(path)) if samples is None else samples, rate, **options)
    return path


def tree(root, *names):
    for name in names:
        write_audio(root / name)
    return root


def bilingual_tree(root):
    names = [f"{who}/{lang}/s{n}/1.wav" for who in "ab" for lang in ("en", "es") for n in (1, 2)]
    return tree(root, *names)


def prepared(root, *, skip_bad=False, channel=None, **source):
    """The data directory that `spkgmm prepare` writes beside `root`."""
    target = root.with_name(f"{root.name}-data")
    prepare(*list_corpus(root, **source), target, skip_bad=skip_bad, channel=channel)
    return DataDir.read(target)
