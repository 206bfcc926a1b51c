"""Score files, `MODEL TEST SCORE`, which join their trials by key and never by line number."""

import logging
import re
import unicodedata
from pathlib import Path

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.errors import SpkgmmError, itemised
from spkgmm.evaluation.columns import SPACE, Block, ColumnFile, write_rows
from spkgmm.evaluation.layouts import SCORE_FILE, find_layout
from spkgmm.evaluation.names import side_spellings
from spkgmm.evaluation.trials import IdColumn, Trials

log = logging.getLogger(__name__)

SCORES_START = rb"[^\n]+ [^\n]+ -?\d[-+.e\d]*\r?\n"  # of a file that `write_scores` wrote

_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def write_scores(path: Path, trials: Trials, scores: Floats) -> None:
    """Write in trial order, with enough digits that different scores stay different."""
    digits = "%.9g" if scores.dtype == np.float32 else "%r"
    with path.open("w", encoding="utf-8") as file:
        for rows, models, tests in trials.id_blocks():
            write_rows(file, [models, tests, scores[rows].tolist()], SPACE, digits)


def read_scores(
    path: Path, trials: Trials, columns: str | None = None, *, missing_ok: bool = False
) -> Floats:
    """The score of each trial, (len(trials),), from a file in any order.

    With `missing_ok`, a trial with no score gets NaN, and other trials' scores go unremarked.
    """
    scored, values = _read(path, columns, trials)
    rows = _join(path, trials, scored, values, missing_ok=missing_ok)
    if missing_ok:
        return np.append(values, np.nan)[rows]
    if unused := len(scored) - len(trials):
        log.warning("ignored %d score(s) in %s for trials that are not in the list", unused, path)
    return values[rows]


def read_own_trials(path: Path, columns: str | None = None) -> tuple[Trials, Floats]:
    """The trials that a score file has, and their scores."""
    trials, values = _read(path, columns, Trials.from_pairs([], []))
    if not len(trials):
        raise SpkgmmError(f"{path} holds no scores; {SCORE_FILE.remedy}")
    _join(path, trials, trials, values)
    return trials, values


def _join(
    path: Path, trials: Trials, scored: Trials, values: Floats, *, missing_ok: bool = False
) -> Ints:
    """The row of each trial among the scored ones, or -1."""
    wanted, keys = trials.keys(), scored.keys()
    rows = _rows_of(wanted, keys)
    faults = {
        "trial(s) with a missing score": wanted[(rows < 0) & (not missing_ok)],
        "trial(s) with duplicate scores": scored.repeated_keys(),
        "NaN or infinite score(s)": keys[~np.isfinite(values)],
    }
    problems = [
        f"{len(bad)} {what}: {scored.describe(bad)}" for what, bad in faults.items() if len(bad)
    ]
    if not problems:
        return rows
    if len(strays := keys[_rows_of(keys, wanted) < 0]):
        problems.append(f"{len(strays)} score(s) not in the list: {scored.describe(strays)}")
    if _has_lookalikes(scored.models) or _has_lookalikes(scored.tests):
        problems.append("some ids differ only in letter case or Unicode normalisation")
    raise itemised(
        f"{path} does not give each of the {len(trials)} trials one score",
        problems,
        "Score this trial list again, or check that the two files belong together. To evaluate "
        "without missing scores, pass --skip-missing.",
    )


def _read(path: Path, columns: str | None, known: Trials) -> tuple[Trials, Floats]:
    """The file's own trials, whose ids are numbered as in `known`, and their scores."""
    file = ColumnFile(path)
    layout = find_layout(file, SCORE_FILE, columns, {*known.models, *known.tests})
    aliases = _side_aliases(known.tests, "side" in layout.columns)
    models, tests, values = IdColumn(known.models), IdColumn(known.tests), []
    for block in file.blocks(layout):
        models.extend(block.columns["model"])
        tests.extend([aliases.get(name, name) for name in block.tests] if aliases else block.tests)
        values.append(_numbers(file, block))
    file.raise_complaints(f"Correct them: {SCORE_FILE.remedy}.")
    return Trials(models.names, tests.names, models.index, tests.index), np.concatenate(values)


def _side_aliases(tests: list[str], has_sides: bool) -> dict[str, str]:
    """The list's name for each other way in which a score file may name a side of a call."""
    aliases = {f"{test}:a": test for test in tests} if has_sides else {}
    listed = set(tests)
    for test in tests:
        if spellings := side_spellings(test):
            segment = test[:-2]
            aliases |= dict.fromkeys(spellings, test)
            if not {f"{segment}:a", f"{segment}:b"} <= listed:
                aliases[segment] = test
    return {alias: test for alias, test in aliases.items() if alias not in listed}


def _numbers(file: ColumnFile, block: Block) -> Floats:
    texts = block.columns["score"]
    try:
        return np.fromiter(map(float, texts), float, len(texts))
    except ValueError:
        return _spreadsheet_numbers(file, block)


def _spreadsheet_numbers(file: ColumnFile, block: Block) -> Floats:
    """Read decimal commas, unless every comma could as well separate thousands."""
    texts = [text.replace("\N{MINUS SIGN}", "-") for text in block.columns["score"]]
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
