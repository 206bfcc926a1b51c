"""Tables of matrices and vectors: archives (ark), and scripts (scp) that point into them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from io import BufferedReader
from pathlib import Path
from typing import Any, BinaryIO, Self

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError, itemised
from spkgmm.kaldi import streams
from spkgmm.kaldi.compression import encode_compressed
from spkgmm.kaldi.matrices import BadValuesError, encode_array, read_array
from spkgmm.kaldi.ranges import select_range
from spkgmm.kaldi.specifiers import ReadSpecifier, parse_rspecifier, parse_wspecifier
from spkgmm.kaldi.tables import check_key, decode_lines, split_entry
from spkgmm.kaldi.wire import BINARY_MARK, FormatError, read_binary_mark, read_token

logger = logging.getLogger(__name__)

MAX_MAGNITUDE = 1e15  # anything larger would overflow a likelihood in single precision

Entries = Iterator[tuple[str, Floats]]
Opener = Callable[[str], AbstractContextManager[BinaryIO]]


def read_arrays(rspecifier: str) -> Entries:
    """Yield each key and array in order. With the flag `p`, bad entries are logged and skipped."""
    specifier = parse_rspecifier(rspecifier)
    return _read_script(specifier) if specifier.is_script else _read_archive(specifier)


class ArrayReader:
    """Reads the values of scp files, keeping the last archive open."""

    def __init__(self) -> None:
        self._open_files = ExitStack()
        self._archive: tuple[str, BufferedReader] | None = None
        self._whole: tuple[str, Floats] | None = None  # many ranges often cut up one long matrix

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._archive = None
        self._open_files.close()

    def read(self, entry: str) -> Floats:
        """The array at `file`, `file:offset` or `command |`, cut to any range that follows."""
        location, selection = streams.split_range(entry)
        try:
            if selection is None:
                return self._read_whole(location)
            if self._whole is None or self._whole[0] != location:
                self._whole = location, self._read_whole(location)
            return select_range(self._whole[1], selection)
        except FormatError as error:
            raise SpkgmmError(f"{entry}: {error}; correct the entry or make it again") from error

    def _read_whole(self, location: str) -> Floats:
        if not location:
            raise SpkgmmError("the entry names no file; write `key file:offset`")
        path, offset = streams.split_offset(location)
        if offset is None:
            with streams.open_input(location) as stream:
                return _read_value(stream)
        if self._archive is None or self._archive[0] != path:
            self.close()
            self._archive = path, self._open_files.enter_context(streams.open_input(Path(path)))
        streams.seek(self._archive[1], offset)
        return _read_value(self._archive[1])


def write_entry(stream: BinaryIO, key: str, array: Floats) -> int:
    """Append a binary entry to an archive file, and return the offset for its scp line."""
    stream.write(_encode_key(key) + BINARY_MARK)
    size = stream.write(encode_array(array, binary=True))
    return stream.tell() - size - len(BINARY_MARK)


class ArrayWriter:
    """Writes to a specifier. `compress` applies to matrices, in binary archives."""

    def __init__(
        self, wspecifier: str, *, compress: bool = False, opener: Opener = streams.open_output
    ) -> None:
        self._specifier = parse_wspecifier(wspecifier)
        self._compress = compress
        self._opener = opener
        self._position = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:  # the script is opened first, and so is finished last
            script = self._specifier.script
            self._script = stack.enter_context(self._opener(script)) if script else None
            self._archive = stack.enter_context(self._opener(self._specifier.archive))
            stack.callback(self._flush)
            self._open_files = stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._open_files.__exit__(*exception)

    def write(self, key: str, array: Floats) -> None:
        head = _encode_key(key)
        try:
            value = self._encode(array)
        except SpkgmmError as error:
            raise SpkgmmError(f"{key}: {error}") from error
        self._archive.write(head + value)
        if self._script:
            offset = self._position + len(head)
            self._script.write(f"{key} {self._specifier.archive}:{offset}\n".encode())
        self._position += len(head) + len(value)
        if self._specifier.flush:
            self._flush()

    def _encode(self, array: Floats) -> bytes:
        if not self._specifier.binary:
            return encode_array(array, binary=False)
        if self._compress and array.ndim == 2 and array.size:
            return BINARY_MARK + encode_compressed(array)
        return BINARY_MARK + encode_array(array, binary=True)

    def _flush(self) -> None:
        self._archive.flush()
        if self._script:
            self._script.flush()


def _encode_key(key: str) -> bytes:
    check_key(key)
    return f"{key} ".encode()


def _read_value(stream: BufferedReader) -> Floats:
    array = read_array(stream, binary=read_binary_mark(stream))
    if not -MAX_MAGNITUDE < array.min(initial=0) <= array.max(initial=0) < MAX_MAGNITUDE:
        raise BadValuesError("it holds NaN, infinite or absurdly large values")
    return array


def _read_script(specifier: ReadSpecifier) -> Entries:
    problems = []
    with streams.open_input(specifier.source) as stream, ArrayReader() as reader:
        for number, line in decode_lines(stream, specifier.source):
            key, entry = split_entry(line)
            streams.check_allowed(streams.split_range(entry)[0])  # a refusal is never skipped
            try:
                yield key, reader.read(entry)
            except SpkgmmError as error:
                problems.append(f"{key} (line {number}): {error}")
    _report(problems, specifier)


def _read_archive(specifier: ReadSpecifier) -> Entries:
    problems = []
    with streams.open_input(specifier.source) as stream:
        place = "at the start"
        try:
            while key := read_token(stream):
                place = key
                try:
                    yield key, _read_value(stream)
                except BadValuesError as error:
                    problems.append(f"{key}: {error}")
                place = f"after {key}"
        except FormatError as error:
            # Nothing marks where the next key begins, and a guess could mislabel its data.
            problems.append(f"{place}: {error}; anything after it can be read only through an scp")
        if not specifier.permissive:
            _report(problems, specifier)  # before a command is left to run to its end
    _report(problems, specifier)


def _report(problems: list[str], specifier: ReadSpecifier) -> None:
    source = "standard input" if specifier.source == "-" else specifier.source
    if problems and not specifier.permissive:
        kind = "scp" if specifier.is_script else "ark"
        remedy = f"Make them again, or skip them with the flag p ({kind},p:...)."
        raise itemised(f"{source} has bad entries", problems, remedy)
    for problem in problems:
        logger.warning("%s: skipped %s", source, problem)
