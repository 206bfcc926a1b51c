"""Tables as spreadsheets save them: any usual separator, and perhaps a title above the header."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path

from spkgmm.corpus.files import AUDIO_SUFFIX
from spkgmm.errors import SpkgmmError

_SEPARATORS = ",\t;|"
_HEADER_WITHIN_LINES = 50

Row = list[str]


def read_rows(path: Path, is_header: Callable[[Row], bool]) -> Iterator[tuple[int, Row]]:
    """The header and the non-blank rows below it, with line numbers; nothing if no header."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = list(file)
    except UnicodeDecodeError as error:
        raise SpkgmmError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from error
    for index, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for separator in _SEPARATORS:
            if is_header(line.split(separator)):
                return _rows(path, lines, index, separator)
    return iter(())


def _rows(path: Path, lines: list[str], first: int, separator: str) -> Iterator[tuple[int, Row]]:
    while first < len(lines):
        try:
            cells, line_count = _quoted_row(lines, first, separator)
        except csv.Error as error:
            if separator != "\t":
                raise SpkgmmError(
                    f"{path} line {first + 1}: {error}; close the quote, or save the file from a "
                    "spreadsheet"
                ) from error
            # Programs that write tabs seldom quote, so this mark is a part of the text.
            cells, line_count = lines[first].split(separator), 1
        if any(row := [cell.strip() for cell in cells]):
            yield first + 1, row
        first += line_count


def _quoted_row(lines: list[str], first: int, separator: str) -> tuple[Row, int]:
    """The cells of the row that starts at a line, and how many lines they take."""
    rest = (lines[index] for index in range(first, len(lines)))
    reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
    cells = next(reader)
    if reader.line_num > 1 and any(separator in c and AUDIO_SUFFIX.search(c) for c in cells):
        raise csv.Error("a quotation runs on into the next row")
    return cells, reader.line_num
