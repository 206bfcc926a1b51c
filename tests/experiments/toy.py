"""Small corpora for tests: labels alone, or buzzed vowels on disk."""

from itertools import product

import numpy as np
import soundfile

from spkgmm.experiments.corpus import Corpus, Utterance
from spkgmm.kaldi.datadir import DataDir

RATE = 8000
WORDS = {"aa": ["one", "two"], "bb": ["three", "four"]}


def labelled(speakers=6, languages="ab", sessions=4, words=4, takes=1, frames=100):
    """Every speaker says every word in every language and session."""
    grid = product(range(speakers), languages, range(sessions), range(words), range(takes))
    return Corpus(
        [
            Utterance(f"s{s}-{x}-{n}-{w}-{t}", f"s{s}", x, f"n{n}", f"{x}{w}", True, frames)
            for s, x, n, w, t in grid
        ]
    )


def vowels(speaker, word, rng):
    """A second of harmonics, with the speaker's pitch and formants that the word moves."""
    time = np.arange(RATE) / RATE
    pitch = (100 + 22 * speaker) * (1 + 0.05 * np.sin(2 * np.pi * time + rng.uniform(0, 6)))
    harmonics = np.arange(1, 14)[:, None]
    glide = np.sin(2 * np.pi * (1 + word / 2) * time)
    formants = [500 + 40 * speaker + 200 * glide, 1500 + 90 * speaker - 100 * word * glide]
    gains = sum(np.exp(-(((harmonics * pitch - each) / 200) ** 2)) for each in formants) + 0.1
    voice = (gains * np.sin(harmonics * 2 * np.pi * pitch.cumsum() / RATE)).sum(axis=0)
    padded = np.pad(0.1 * voice * np.hanning(RATE) ** 0.5, RATE // 3)
    return padded + rng.normal(0, 0.0005, len(padded))


def recorded(folder, speakers="pqrs", words=WORDS, sessions=4, without=(), extras=None, seed=0):
    """Write a data directory with its audio, less the tables named in `without`."""
    rng = np.random.default_rng(seed)
    (folder / "wav").mkdir(parents=True)
    said = [(language, word) for language in words for word in words[language]]
    tables = {name: {} for name in ("wav.scp", "utt2spk", "utt2lang", "utt2session", "text")}
    for (s, speaker), (w, (language, word)), session in product(
        enumerate(speakers), enumerate(said), range(sessions)
    ):
        path = folder / "wav" / f"{s}-{w}-{session}.wav"
        soundfile.write(path, vowels(s, w, rng), RATE)
        values = [str(path), speaker, language, f"day{session}", word]
        for table, value in zip(tables.values(), values, strict=True):
            table[f"{speaker}-{w}-{session}"] = value
    kept = {name: table for name, table in tables.items() if name not in without}
    DataDir(kept, extras=extras or {}).write(folder)
    return folder
