"""Small corpora for tests: labels alone, or toy voices on disk."""

import csv
from itertools import product

import soundfile
from voices import RATE, speak

from spkgmm.datadir.directory import DataDir
from spkgmm.experiments.corpus import Corpus, Utterance

WORDS = {"aa": ["one", "two"], "bb": ["three", "four"]}
QUICK = """run = ["mismatch"]
[experiments.mismatch]
systems = ["mfcc-gmm", "gmm-ubm"]
[systems.mfcc-gmm]
components = 4
[systems.gmm-ubm]
components = {}
"""


def rows_of(exp):
    with (exp / "results.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def times(exp):
    files = [path for path in exp.rglob("*") if path.is_file() and path.suffix != ".log"]
    return {path.relative_to(exp).as_posix(): path.stat().st_mtime_ns for path in files}


def labelled(speakers=6, languages="ab", sessions=4, words=4, takes=1, frames=100):
    """Every speaker says every word in every language and session."""
    grid = product(range(speakers), languages, range(sessions), range(words), range(takes))
    return Corpus(
        [
            Utterance(
                rank,
                f"s{s}-{x}-{n}-{w}-{t}",
                f"s{s}",
                x,
                f"n{n}",
                f"{x}{w}",
                True,
                frames,
                f"r{rank}",
            )
            for rank, (s, x, n, w, t) in enumerate(grid)
        ]
    )


def recorded(
    folder, speakers="pqrs", words=WORDS, sessions=4, without=(), extras=None, first_voice=0
):
    """Write a data directory with its audio, less the tables named in `without`."""
    (folder / "wav").mkdir(parents=True)
    said = [(language, word) for language in words for word in words[language]]
    tables = {name: {} for name in ("wav.scp", "utt2spk", "utt2lang", "utt2session", "text")}
    for (s, speaker), (w, (language, word)), session in product(
        enumerate(speakers, first_voice), enumerate(said), range(sessions)
    ):
        path = folder / "wav" / f"{s}-{w}-{session}.wav"
        accent = "aaa" if language == said[0][0] else "bbb"
        soundfile.write(path, speak(s, accent, 10 * w + session, syllables=4), RATE)
        values = [str(path), speaker, language, f"day{session}", word]
        for table, value in zip(tables.values(), values, strict=True):
            table[f"{speaker}-{w}-{session}"] = value
    kept = {name: table for name, table in tables.items() if name not in without}
    DataDir(kept, extras=extras or {}).write(folder)
    return folder
