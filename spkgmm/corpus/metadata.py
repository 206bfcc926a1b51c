"""Corpora described by a CSV or TSV file with one row per utterance."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from spkgmm.audio.channels import parse_channel
from spkgmm.corpus.fields import field_named, labels
from spkgmm.corpus.listing import RESERVED_LABELS, Corpus, Utterance
from spkgmm.corpus.spreadsheet import Row, read_rows
from spkgmm.errors import SpkgmmError

_REQUIRED = ("audio", "speaker")
# As R, pandas, Excel and SQL spell them. `nan` is also Min Nan, and Na, Nan and Null are names.
_MISSING = {"-", "n/a", "N/A", "#N/A", "NA", "NaN", "null", "NULL", "none", "None"}
_NEVER_NAN = ("session", "style", "gender", "start", "end", "channel")
_ROUNDED_NUMBER = re.compile(r"\d[.,]?\d*E\+\d\d")


def read_metadata(root: Path, table: Path) -> Corpus:
    """List the table's rows. Relative paths in it start at `root`."""
    rows = read_rows(table, _is_header)
    _, header = next(rows, (0, []))
    if not header:
        raise SpkgmmError(
            f"{table} has no header row; add one that names a `path` and a `speaker` column, "
            "separated by commas, semicolons or tabs"
        )
    columns = _columns(header)
    _check_headings(table, header, columns)
    utterances, problems = [], []
    for number, row in rows:
        if row == header:
            continue
        try:
            utterances.append(_utterance(root, _values(columns, row)))
        except (SpkgmmError, ValueError) as error:
            problems.append(f"{table} line {number}: {error}")
    return Corpus(utterances, problems)


def write_metadata(table: Path, utterances: Iterable[Utterance]) -> None:
    """Describe whole files that lie under the table's folder."""
    names = ("speaker", "language", "session", "style", "text", "gender")
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "utt", *names])
        for utterance in utterances:
            path = utterance.audio.relative_to(table.parent)
            writer.writerow([path, utterance.name, *(getattr(utterance, name) for name in names)])


def _is_header(row: Row) -> bool:
    return set(_columns(row)).issuperset(_REQUIRED)


def _columns(header: Row) -> list[str]:
    columns = [field_named(cell) or re.sub(r"\W+", "_", cell.lower()).strip("_") for cell in header]
    if "speaker" not in columns:
        return ["speaker" if column == "client_id" else column for column in columns]
    return columns


def _check_headings(table: Path, header: Row, columns: list[str]) -> None:
    for column, count in Counter(filter(None, columns)).items():
        if count > 1 or (column in RESERVED_LABELS and not field_named(column)):
            cells = " and ".join(
                c for c, name in zip(header, columns, strict=True) if name == column
            )
            clash = f"both mean {column}" if count > 1 else "is the name of a table of spkgmm's own"
            raise SpkgmmError(f"{table}: the heading {cells} {clash}; rename that column")


def _values(columns: list[str], row: Row) -> dict[str, str]:
    if any(row[len(columns) :]):
        raise SpkgmmError("has more cells than the header; quote text that holds the separator")
    values = {
        column: cell
        for column, cell in zip(columns, row, strict=False)
        if column and cell and not _is_missing(column, cell)
    }
    if {"start", "end"} <= set(columns) and ("start" in values) != ("end" in values):
        raise SpkgmmError("has only one of start and end; give both, or neither for a whole file")
    return values


def _is_missing(column: str, cell: str) -> bool:
    is_marked = cell in _MISSING or (cell == "nan" and column in _NEVER_NAN)
    return is_marked and column not in ("text", "word")


def _utterance(root: Path, values: dict[str, str]) -> Utterance:
    if lacking := [name for name in _REQUIRED if name not in values]:
        raise SpkgmmError(f"has no {' or '.join(lacking)} (NA, NaN, None and `-` count as empty)")
    speaker = values["speaker"]
    if _ROUNDED_NUMBER.fullmatch(speaker):
        raise SpkgmmError(f"a spreadsheet rounded the speaker to {speaker}; format it as text")
    start, end = _seconds(values, "start") or 0.0, _seconds(values, "end")
    if end is not None and end <= start:
        raise SpkgmmError(f"ends at {end} s, not after its start at {start} s")
    written = Path(values["audio"].replace("\\", "/"))
    return Utterance(
        root / written,
        speaker,
        values.get("utt") or _name(speaker, written, start, end),
        start=start,
        end=end,
        channel=parse_channel(values["channel"]) if "channel" in values else None,
        other={column: value for column, value in values.items() if not field_named(column)},
        **labels(values),
    )


def _name(speaker: str, path: Path, start: float, end: float | None) -> str:
    folders = () if path.is_absolute() else path.parent.parts
    words = [folder for folder in folders if folder not in (speaker, "..")]
    words.append(path.stem.removeprefix(f"{speaker}-"))
    if start or end:
        words.append(f"{round(start * 1000):08d}")
    return "-".join([speaker, *words])


def _seconds(values: dict[str, str], name: str) -> float | None:
    if name not in values:
        return None
    text = values[name]
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise SpkgmmError(f"the {name} {text} has a decimal or a thousands comma; use a point")
    try:
        seconds = float(text.replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < 1e9:
        raise SpkgmmError(f"the {name} {text!r} is not a number of seconds, such as 12.5")
    return seconds
