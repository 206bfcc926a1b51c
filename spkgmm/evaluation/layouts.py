"""Which form a trial list or score file has, judged by its first lines."""

import re
from dataclasses import replace
from statistics import mode

from spkgmm.errors import SpkgmmError
from spkgmm.evaluation.columns import SPACE, ColumnFile, Layout, split_fields

SEPARATORS = ("\t", ";", ",", SPACE)
TITLE_LINES = 20

LABEL_WORDS = {
    **dict.fromkeys(["target", "tgt"], True),
    **dict.fromkeys(["nontarget", "non-target", "non_target", "imp", "impostor"], False),
}
LABELS = {**LABEL_WORDS, "1": True, "0": False, "true": True, "false": False}

MODEL_HEADING = re.compile(r"(model|speaker|enroll?(ment)?)(id)?")
TEST_HEADING = re.compile(r"(segment|test|utt(erance)?)(id)?")
LABEL_HEADING = re.compile(r"targettype|label")
SCORE_HEADING = re.compile(r"llr|score")

TRIAL_FORMS = (
    "write each trial as `MODEL TEST target|nontarget` (Kaldi), `1|0 MODEL TEST` (VoxCeleb) or "
    "`MODEL TEST`, or name the columns modelid, segmentid and targettype in a header (NIST)"
)
SCORE_FORMS = (
    "write each line as `MODEL TEST SCORE`, or name the columns modelid, segmentid and score in "
    "a header"
)


def trial_layout(file: ColumnFile) -> Layout:
    """The columns of model, test and, in a labelled list, label."""
    if layout := _headed_layout(file, LABEL_HEADING):
        return layout
    for separator, rows in _ways_to_split(file.head):
        if len(rows[0]) == 2 and rows[0][1].lower() not in LABEL_WORDS:
            return Layout(2, (0, 1), separator)
        if len(rows[0]) == 3 and (columns := _labelled_columns(file, rows)):
            return Layout(3, columns, separator)
    raise SpkgmmError(f"{file.path} is not a trial list: {_first_row(file)}; {TRIAL_FORMS}")


def score_layout(file: ColumnFile) -> Layout:
    """The columns of model, test and score."""
    layout = _headed_layout(file, SCORE_HEADING)
    if layout and len(layout.columns) == 3:
        return layout
    for separator, rows in _ways_to_split(file.head):
        if len(rows[0]) == 3:
            return Layout(3, (0, 1, 2), separator)
    raise SpkgmmError(f"{file.path} is not a score file: {_first_row(file)}; {SCORE_FORMS}")


def _headed_layout(file: ColumnFile, value_heading: re.Pattern[str]) -> Layout | None:
    """The layout that a header gives. Lines above it are a title, unless they look like data."""
    for number, line in enumerate(file.head[:TITLE_LINES], 1):
        for separator in SEPARATORS:
            layout = _header(split_fields(line, separator), value_heading)
            above = [split_fields(title, separator) for title in file.head[: number - 1]]
            if layout and not any(_has_value(row) for row in above if len(row) == layout.width):
                return replace(layout, separator=separator, skipped_lines=number)
    return None


def _header(fields: list[str], value_heading: re.Pattern[str]) -> Layout | None:
    names = [re.sub(r"[\s_-]", "", field).lower() for field in fields]
    model, test, value = (
        [column for column, name in enumerate(names) if heading.fullmatch(name)]
        for heading in (MODEL_HEADING, TEST_HEADING, value_heading)
    )
    if len(model) != 1 or len(test) != 1 or len(value) > 1 or _has_value(fields):
        return None
    return Layout(len(fields), (*model, *test, *value))


def _has_value(fields: list[str]) -> bool:
    return any(field.lower() in LABELS or re.fullmatch(r"-?\d[\d.e+-]*", field) for field in fields)


def _ways_to_split(head: list[str]) -> list[tuple[str, list[list[str]]]]:
    """Each separator with its rows of the usual width; last, any leaving quotes or spaces."""
    ways = []
    for separator in SEPARATORS:
        if rows := [fields for line in head if (fields := split_fields(line, separator))]:
            width = mode(map(len, rows))
            ways.append((separator, [row for row in rows if len(row) == width]))
    return sorted(ways, key=lambda way: [mark in "".join(way[1][0]) for mark in ('"', SPACE)])


def _labelled_columns(file: ColumnFile, rows: list[list[str]]) -> tuple[int, int, int] | None:
    """Kaldi's label comes last and VoxCeleb's first, but ids can be 0 and 1 too."""
    first = sum(row[0].lower() in LABELS for row in rows)
    last = sum(row[-1].lower() in LABELS for row in rows)
    if last > first or any(row[-1].lower() in LABEL_WORDS for row in rows):
        return 0, 1, 2
    if first > last:
        return 1, 2, 0
    if first:
        raise SpkgmmError(
            f"{file.path} is ambiguous: its first and last columns could both be the labels "
            f"({_first_row(file)}); write the labels last, as target and nontarget"
        )
    return None


def _first_row(file: ColumnFile) -> str:
    for number, line in enumerate(file.head, 1):
        if split_fields(line, SPACE):
            return f"line {number} is {line[:200]!r}"
    return "it is empty"
