"""Score files, `MODEL TEST SCORE`, which join their trials by key and never by line number."""

import logging
import re
import unicodedata
from pathlib import Path

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.errors import itemised
from spkgmm.evaluation.columns import SPACE, Block, ColumnFile, write_rows
from spkgmm.evaluation.layouts import SCORE_FORMS, score_layout
from spkgmm.evaluation.trials import IdColumn, Trials

log = logging.getLogger(__name__)

_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def write_scores(path: Path, trials: Trials, scores: Floats) -> None:
    """Write in trial order, with enough digits that different scores stay different."""
    digits = "%.9g" if scores.dtype == np.float32 else "%r"
    with path.open("w", encoding="utf-8") as file:
        for rows, models, tests in trials.id_blocks():
            write_rows(file, [models, tests, scores[rows].tolist()], SPACE, digits)


def read_scores(path: Path, trials: Trials) -> Floats:
    """The score of each trial, (len(trials),), from a file in any order."""
    scored, values = _read(path, trials)
    wanted, keys = trials.keys(), scored.keys()
    rows = _rows_of(wanted, keys)
    faults = {
        "trial(s) with a missing score": wanted[rows < 0],
        "trial(s) with duplicate scores": scored.repeated_keys(),
        "NaN or infinite score(s)": keys[~np.isfinite(values)],
    }
    problems = [
        f"{len(bad)} {what}: {scored.describe(bad)}" for what, bad in faults.items() if len(bad)
    ]
    if problems:
        if len(strays := keys[_rows_of(keys, wanted) < 0]):
            problems.append(f"{len(strays)} score(s) not in the list: {scored.describe(strays)}")
        if _has_lookalikes(scored.models) or _has_lookalikes(scored.tests):
            problems.append("some ids differ only in letter case or Unicode normalisation")
        raise itemised(
            f"{path} does not give each of the {len(trials)} trials one score",
            problems,
            "Score this trial list again, or check that the two files belong together.",
        )
    if unused := len(scored) - len(trials):
        log.warning("ignored %d score(s) in %s for trials that are not in the list", unused, path)
    return values[rows]


def _read(path: Path, trials: Trials) -> tuple[Trials, Floats]:
    """The file's own trials, whose ids are numbered as in `trials`, and their scores."""
    file = ColumnFile(path)
    models, tests, values = IdColumn(trials.models), IdColumn(trials.tests), []
    for block in file.blocks(score_layout(file)):
        models.extend(block.columns[0])
        tests.extend(block.columns[1])
        values.append(_numbers(file, block))
    file.raise_complaints(f"Correct them: {SCORE_FORMS}.")
    return Trials(models.names, tests.names, models.index, tests.index), np.concatenate(values)


def _numbers(file: ColumnFile, block: Block) -> Floats:
    texts = block.columns[2]
    try:
        return np.fromiter(map(float, texts), float, len(texts))
    except ValueError:
        return _spreadsheet_numbers(file, block)


def _spreadsheet_numbers(file: ColumnFile, block: Block) -> Floats:
    """Read decimal commas, unless every comma could as well separate thousands."""
    texts = [text.replace("\N{MINUS SIGN}", "-") for text in block.columns[2]]
    commas = [text for text in texts if "," in text]
    decimal_comma = "." not in "".join(texts) and not all(map(_MAYBE_THOUSANDS.fullmatch, commas))
    values = np.zeros(len(texts))
    for row, (number, text) in enumerate(zip(block.line_numbers, texts, strict=True)):
        try:
            values[row] = float(text.replace(",", ".") if decimal_comma else text)
        except ValueError:
            cause = "has an ambiguous comma; use a point" if "," in text else "is not a number"
            file.complain(number, f"the score {text[:200]!r} {cause}")
    return values


def _has_lookalikes(ids: list[str]) -> bool:
    return len({unicodedata.normalize("NFC", name).casefold() for name in ids}) < len(ids)


def _rows_of(wanted: Ints, keys: Ints) -> Ints:
    """Where each wanted key is in `keys`, or -1."""
    if np.array_equal(wanted, keys):
        return np.arange(len(keys))
    rows = np.full(len(wanted), -1)
    if len(keys):
        # A search in sorted order stays in the cache, and is several times as fast.
        key_order, wanted_order = np.argsort(keys), np.argsort(wanted)
        places = np.searchsorted(keys[key_order], wanted[wanted_order])
        rows[wanted_order] = key_order.take(places, mode="clip")
        rows[keys[rows] != wanted] = -1
    return rows
