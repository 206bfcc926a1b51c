"""Columns of text, read a block at a time: what trial lists and score files have in common."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TextIO

from spkgmm.errors import SpkgmmError, itemised

MAX_LINE_LENGTH = 65_536
BLOCK_CHARACTERS = 1 << 18
HEAD_LINES = 1000
LISTED_PROBLEMS = 20
SPACE = " "

_LINE_END = "\0"
_COMMENT = re.compile(r"\s*#+(\s|$)")


@dataclass(frozen=True)
class Layout:
    """Which field of a row has each role: model, test, and any of side, label and score."""

    width: int
    columns: dict[str, int]
    separator: str = SPACE
    skipped_lines: int = 0


@dataclass(frozen=True)
class Block:
    line_numbers: Sequence[int]
    columns: dict[str, list[str]]

    @property
    def tests(self) -> list[str]:
        """The two sides of a call are different tests: `segment:a` and `segment:b`."""
        tests = self.columns["test"]
        if "side" not in self.columns:
            return tests
        sides = zip(tests, self.columns["side"], strict=True)
        return [f"{test}:{side.lower() or 'a'}" for test, side in sides]


class ColumnFile:
    """One pass over a file, which may be a pipe, that collects the bad lines for one error."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._problems: list[tuple[int, str]] = []
        self._problem_count = 0
        self._blocks = _line_blocks(path)
        self._first_block = next(self._blocks, [])
        self.head = self._first_block[:HEAD_LINES]

    def blocks(self, layout: Layout) -> Iterator[Block]:
        start = layout.skipped_lines + 1
        for lines in chain([self._first_block[layout.skipped_lines :]], self._blocks):
            numbers = range(start, start + len(lines))
            columns = _split_at_once(lines, layout)
            yield Block(numbers, columns) if columns else self._split_each(numbers, lines, layout)
            start = numbers.stop

    def complain(self, line_number: int, problem: str) -> None:
        self._problem_count += 1
        if len(self._problems) < LISTED_PROBLEMS:
            self._problems.append((line_number, problem))

    def raise_complaints(self, remedy: str) -> None:
        if self._problems:
            lines = [f"line {number}: {problem}" for number, problem in sorted(self._problems)]
            if unlisted := self._problem_count - len(lines):
                lines.append(f"and {unlisted} more")
            raise itemised(f"{self.path} has {self._problem_count} bad line(s)", lines, remedy)

    def _split_each(self, numbers: range, lines: list[str], layout: Layout) -> Block:
        kept, rows = [], []
        for number, line in zip(numbers, lines, strict=True):
            fields = split_fields(line, layout.separator)
            if not fields:
                continue
            if layout.separator == "\t" and not _fits(fields, layout):
                spaced = split_fields(line, SPACE)
                fields = spaced if len(spaced) == layout.width else fields
            if _fits(fields, layout):
                kept.append(number)
                rows.append(fields + [""] * (layout.width - len(fields)))
            else:
                self.complain(
                    number, f"expected {layout.width} fields filled, found {line[:200]!r}"
                )
        columns = layout.columns.items()
        return Block(kept, {role: [row[column] for row in rows] for role, column in columns})


def split_fields(line: str, separator: str) -> list[str]:
    """The fields of a line, unquoted and without empty ones at the end; none for a comment."""
    if _COMMENT.match(line):
        return []
    if separator == SPACE:
        if '"' not in line:
            return line.split()
        line = line.strip().replace("\t", SPACE)
    try:
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return [line]  # with this separator, the quotes do not enclose whole fields
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def write_rows(
    file: TextIO, columns: Sequence[Sequence[object]], separator: str, last: str = "%s"
) -> None:
    """Write a block of rows in one call. `last` formats the last column."""
    fields: list[object] = [None] * (len(columns) * len(columns[0]))
    for position, column in enumerate(columns):
        fields[position :: len(columns)] = column
    row = f"%s{separator}" * (len(columns) - 1) + f"{last}\n"
    file.write(row * len(columns[0]) % tuple(fields))


def quoted(name: str) -> str:
    """An id as one field: in quotes only where it would be read as something else."""
    if name.split() == [name] and not name.startswith('"') and not _COMMENT.match(name):
        return name
    return '"{}"'.format(name.replace('"', '""'))


def _fits(fields: list[str], layout: Layout) -> bool:
    needed = [column for role, column in layout.columns.items() if role != "side"]
    fewest = layout.width if layout.separator == SPACE else max(needed) + 1
    return fewest <= len(fields) <= layout.width and all(fields[column] for column in needed)


def _split_at_once(lines: list[str], layout: Layout) -> dict[str, list[str]] | None:
    """Split plain, regular lines in one call, which is much faster than one by one."""
    text = f"{layout.separator}{_LINE_END}{layout.separator}".join(lines)
    if '"' in text or ("#" in text and any(map(_COMMENT.match, lines))):
        return None
    fields = text.split() if layout.separator == SPACE else text.split(layout.separator)
    step = layout.width + 1
    line_ends = fields[layout.width :: step].count(_LINE_END)
    if len(fields) != step * len(lines) - 1 or line_ends != len(lines) - 1:
        return None
    columns = {role: fields[column::step] for role, column in layout.columns.items()}
    if layout.separator == SPACE:
        return columns
    columns = {role: list(map(str.strip, column)) for role, column in columns.items()}
    return columns if all(map(all, columns.values())) else None


def _line_blocks(path: Path) -> Iterator[list[str]]:
    start = 1
    with path.open(encoding="utf-8-sig") as file:
        try:
            while text := file.read(BLOCK_CHARACTERS) + file.readline(MAX_LINE_LENGTH + 1):
                lines = text.removesuffix("\n").split("\n")
                if len(longest := max(lines, key=len)) > MAX_LINE_LENGTH:
                    raise SpkgmmError(
                        f"{path}, line {start + lines.index(longest)}: longer than the limit of "
                        f"{MAX_LINE_LENGTH} characters; put one trial on each line"
                    )
                yield lines
                start += len(lines)
        except UnicodeDecodeError as error:
            raise SpkgmmError(f"{path} is not UTF-8 text; save it as UTF-8") from error
