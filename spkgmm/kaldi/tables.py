"""Kaldi's text tables: one `key value` entry a line, with unique keys in C order."""

import io
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import BinaryIO

from spkgmm.errors import SpkgmmError, itemised

MAX_LINE_LENGTH = 2**24  # a spk2utt line with half a million utterances fits

Table = dict[str, str]
Lines = Iterator[tuple[int, str]]


def read_lines(path: Path | str) -> Lines:
    """Yield the number and stripped text of each line that is not blank."""
    try:
        with Path(path).open("rb") as stream:
            yield from decode_lines(stream, str(path))
    except OSError as error:
        raise SpkgmmError(f"cannot read {path}: {error.strerror}; check the path") from error


def decode_lines(stream: BinaryIO, name: str) -> Lines:
    """Like `read_lines`, from a stream that is left open and is called `name` in errors."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig")
    try:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH + 1), ""), 1):
            if "\0" in line:
                raise SpkgmmError(f"{name}:{number} is binary or UTF-16; save it as UTF-8 text")
            if len(line) > MAX_LINE_LENGTH:
                raise SpkgmmError(
                    f"{name}:{number} is over the limit of {MAX_LINE_LENGTH:,} characters; "
                    "write one entry a line"
                )
            if line := line.strip():
                yield number, line
    except UnicodeDecodeError as error:
        raise SpkgmmError(f"{name} is not UTF-8 text; save it as UTF-8") from error
    finally:
        if not stream.closed:
            text.detach()


def split_entry(line: str) -> tuple[str, str]:
    """The key of a stripped line, and the rest of it, which may be empty."""
    fields = line.split(maxsplit=1)
    return fields[0], fields[1] if len(fields) > 1 else ""


def parse_table(lines: Iterable[tuple[int, str]], name: str) -> Table:
    """The entries of numbered lines, in their order. A repeated key is an error."""
    table: Table = {}
    repeats = []
    for number, line in lines:
        key, value = split_entry(line)
        if key in table:
            repeats.append(f"line {number}: {key}")
        table[key] = value
    if repeats:
        remedy = "Keep one line for each key; `spkgmm fix` does that in a data directory."
        raise itemised(f"{name} has duplicate keys", repeats, remedy)
    return table


def read_table(path: Path | str) -> Table:
    return parse_table(read_lines(path), str(path))


def format_entries(entries: Iterable[tuple[str, object]]) -> str:
    return "".join(f"{key} {value}\n" if value != "" else f"{key}\n" for key, value in entries)


def format_table(table: Mapping[str, object]) -> str:
    """The text of a table. Python orders strings as the C locale orders their UTF-8 bytes."""
    text = format_entries((key, table[key]) for key in sorted(table))
    if " ".join(table).split() != list(table) or text.count("\n") != len(table) or "\r" in text:
        for key, value in table.items():
            check_key(key)
            if {"\n", "\r"} & set(str(value)):
                raise SpkgmmError(f"the value of {key} has a line break; put it on one line")
    return text


def write_table(path: Path | str, table: Mapping[str, object]) -> None:
    Path(path).write_bytes(format_table(table).encode())


def check_key(key: str) -> None:
    if key.split() != [key]:
        raise SpkgmmError(f"the id {key!r} is empty or has white space; use one word")
