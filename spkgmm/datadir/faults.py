"""Everything that can be wrong with a data directory: what `validate` lists and `fix` mends."""

import codecs
import math
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import NamedTuple

from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.layout import COMPLETE_TABLES, Scope, has_table_name
from spkgmm.datadir.segments import CHANNELS, parse_channel, parse_segment
from spkgmm.datadir.speakers import format_spk2utt
from spkgmm.kaldi.streams import is_file, split_offset, split_range
from spkgmm.kaldi.tables import Table, read_lines, split_entry

_BLANK_LINE = re.compile(rb"\n[ \t\r]*\n")


class Fault(NamedTuple):
    """What is wrong with the entry `key` of a table, or that it has no such entry."""

    table: str
    key: str
    reason: str

    def __str__(self) -> str:
        return ": ".join(self)


def read_leniently(folder: Path) -> tuple[DataDir, list[Fault]]:
    """Read a directory without its malformed and repeated lines, which are the faults."""
    faults = []

    def read(path: Path) -> Table:
        table: Table = {}
        for number, line in read_lines(path):
            key, value = split_entry(line)
            if key in table:
                other = "" if table[key] == value else f" with another value, `{value}`"
                faults.append(Fault(path.name, key, f"line {number} is a duplicate{other}"))
            elif reason := _malformed(path.name, value):
                faults.append(Fault(path.name, key, f"line {number}: {reason}"))
            else:
                table[key] = value
        return table

    return DataDir.read_unchecked(folder, read), faults


def missing_entries(data: DataDir) -> Iterator[Fault]:
    """The ids that each table lacks. Only for `COMPLETE_TABLES` is that an error."""
    for name, table in data.tables.items():
        scope = data.scope(name)
        for key in sorted(data.ids[scope] - table.keys()):
            yield Fault(name, key, f"this {scope.value} is missing")


def stray_entries(data: DataDir) -> Iterator[Fault]:
    """The entries that belong to no utterance."""
    for name, table in data.tables.items():
        scope = data.scope(name)
        index = "segments" if scope is Scope.RECORDING and "segments" in data.tables else "utt2spk"
        for key in sorted(table.keys() - data.ids[scope]):
            yield Fault(name, key, f"this {scope.value} is not in {index}")


def files_named(table: Table) -> Table:
    """The file of each scp entry that is not a command."""
    locations = ((key, split_range(value)[0]) for key, value in table.items())
    return {key: split_offset(location)[0] for key, location in locations if is_file(location)}


def missing_files(name: str, files: Table) -> list[Fault]:
    reasons = {file: _unusable(Path(file)) for file in set(files.values())}
    return [
        Fault(name, key, f"{file}: {reasons[file]}") for key, file in files.items() if reasons[file]
    ]


def form_faults(data: DataDir, folder: Path) -> Iterator[str]:
    """What spkgmm reads without trouble, but Kaldi's scripts refuse or misread."""
    tables = {name: table for name, table in data.tables.items() if has_table_name(name)}
    if (folder / "spk2utt").is_file():
        entries = [
            split_entry(" ".join(line.split())) for _, line in read_lines(folder / "spk2utt")
        ]
        tables["spk2utt"] = dict(entries)
        if sorted(entries) != list(format_spk2utt(data.utt2spk).items()):
            yield "spk2utt: does not match utt2spk"
    else:
        yield "spk2utt: the file is missing"
    for name, table in tables.items():
        if late := next((second for first, second in pairwise(table) if second < first), None):
            yield f"{name}: not sorted in C order, starting at {late}"
        yield from (f"{name}: {fault}" for fault in _byte_faults((folder / name).read_bytes()))


def speaker_order_faults(data: DataDir) -> Iterator[str]:
    """Kaldi needs utt2spk, sorted by utterance, to be in the order of the speakers too."""
    for first, second in pairwise(data.utterances):
        if data.utt2spk[second] < data.utt2spk[first]:
            yield (
                f"utt2spk: not sorted by speaker: {first} sorts before {second}, but speaker "
                f"{data.utt2spk[first]} sorts after {data.utt2spk[second]}; begin each utterance "
                "id with its speaker and `-`, and keep `-` out of speaker ids"
            )
            return


def gender_faults(data: DataDir) -> Iterator[str]:
    for speaker, gender in data.tables.get("spk2gender", {}).items():
        if gender not in ("m", "f"):
            yield f"spk2gender: {speaker}: expected m or f, not `{gender}`"


def _malformed(name: str, value: str) -> str | None:
    if not value and name in COMPLETE_TABLES and name != "text":
        return "nothing follows the id; separate the id and its value with a space"
    if name == "utt2spk" and len(value.split()) > 1:
        return f"expected one speaker, not `{value}`"
    if name == "utt2num_frames" and not value.isdecimal():
        return f"expected a whole number, not `{value}`"
    if name in ("utt2dur", "reco2dur") and not _is_duration(value):
        return f"expected a positive number of seconds, not `{value}`"
    try:
        if name == "segments":
            parse_segment(value, {})
        elif name == CHANNELS:
            parse_channel(value)
    except ValueError as error:
        return str(error)
    return None


def _is_duration(text: str) -> bool:
    try:
        return 0 < float(text) < math.inf
    except ValueError:
        return False


def _unusable(path: Path) -> str | None:
    try:
        state = path.stat()
    except FileNotFoundError:
        return "the file is missing"
    except OSError as error:
        return error.strerror
    if S_ISDIR(state.st_mode):
        return "this is a folder"
    return "the file is empty" if S_ISREG(state.st_mode) and not state.st_size else None


def _byte_faults(content: bytes) -> Iterator[str]:
    if content.startswith(codecs.BOM_UTF8):
        yield "starts with a byte-order mark (BOM)"
    if b"\r" in content:
        yield "has carriage returns (Windows CRLF line ends)"
    if _BLANK_LINE.search(b"\n" + content):
        yield "has blank lines"
    if content and not content.endswith((b"\n", b"\r")):
        yield "does not end in a newline"
