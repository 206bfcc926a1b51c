"""Tables as spreadsheets save them: any usual separator, and perhaps a title above the header."""

import csv
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from spkgmm.errors import SpkgmmError

_SEPARATORS = ",\t;|"
_HEADER_WITHIN_LINES = 50

Row = list[str]


def read_rows(path: Path, is_header: Callable[[Row], bool]) -> Iterator[tuple[int, Row]]:
    """The header and the non-blank rows below it, with line numbers; nothing if no header."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            top = list(islice(file, _HEADER_WITHIN_LINES))
            if found := _find_header(top, is_header):
                file.seek(0)
                above, separator = found
                yield from _rows(path, islice(file, above, None), separator, above)
    except UnicodeDecodeError as error:
        raise SpkgmmError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from error
    except csv.Error as error:
        raise SpkgmmError(f'{path} is not a table ({error}); save it as "CSV UTF-8"') from error


def _find_header(lines: list[str], is_header: Callable[[Row], bool]) -> tuple[int, str] | None:
    for index, line in enumerate(lines):
        for separator in _SEPARATORS:
            if is_header(next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])):
                return index, separator
    return None


def _rows(
    path: Path, lines: Iterator[str], separator: str, above: int
) -> Iterator[tuple[int, Row]]:
    # Strict, so that a stray quote is an error and cannot swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = above + 1
    try:
        for cells in reader:
            if any(row := [cell.strip() for cell in cells]):
                yield number, row
            number = above + reader.line_num + 1
    except csv.Error as error:
        raise SpkgmmError(
            f"{path} line {number}: {error}; close the quote, or save the file from a spreadsheet"
        ) from error
