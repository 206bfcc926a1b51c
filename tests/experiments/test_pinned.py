"""pinned.csv has version 0.1's figures for a little real speech. They must not drift."""

import csv
from pathlib import Path

import numpy as np
import pytest
from support import DSPSPEECH, needs_speech, spkgmm

from spkgmm.datadir.directory import DataDir

HERE = Path(__file__).parent
LABELS = ("experiment", "system", "components", "condition", "enrol_language", "test_language")
WORDS = {"00": "cmn", "01": "cmn", "12": "eng", "13": "eng"}


def six_speakers(folder):
    tables = {name: {} for name in ("wav.scp", "utt2spk", "utt2lang", "utt2session", "text")}
    for speaker in sorted((DSPSPEECH / "speech_data").iterdir())[10:16]:
        for path in speaker.iterdir():
            _, word, take = path.stem.split("-")
            if word in WORDS and int(take) % 2:
                values = str(path), speaker.name, WORDS[word], f"day{int(take) // 4}", word
                for table, value in zip(tables.values(), values, strict=True):
                    table[path.stem] = value
    DataDir(tables).write(folder)
    return folder


def figures(path):
    with path.open(encoding="utf-8") as file:
        rows = [
            row for row in csv.DictReader(file) if not row.get("speaker") and not row.get("split")
        ]
    return {
        tuple(row[key] for key in (*LABELS, "word", "metric")): float(row["value"]) for row in rows
    }


@needs_speech
@pytest.mark.slow
def test_the_papers_presets_and_the_baselines_give_the_pinned_figures(tmp_path):
    data, exp = six_speakers(tmp_path / "data"), tmp_path / "exp"
    spkgmm("experiment", "all", data, exp, "--nj=1", "--config", HERE / "pinned.toml")
    pinned, found = figures(HERE / "pinned.csv"), figures(exp / "results.csv")
    # Rounding can steer EM to another optimum in a few models, and so turn a trial or two.
    errors = np.array([abs(found[key] - pinned[key]) for key in pinned])
    assert np.quantile(errors, 0.9) < 0.03 and errors.max() < 2.5
