"""One Kaldi vector, matrix or packed triangle, in binary or text."""

import re
from collections.abc import Iterable
from io import BufferedReader
from typing import Any

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi import wire
from spkgmm.kaldi.compression import COMPRESSED_TYPES, read_compressed
from spkgmm.kaldi.tables import MAX_LINE_LENGTH
from spkgmm.kaldi.wire import FormatError

_PRECISIONS: dict[str, np.dtype[Any]] = {"F": np.dtype("<f4"), "D": np.dtype("<f8")}
_ROW_END = re.compile(rb"[\r\n;]")


class BadValuesError(FormatError):
    """Bad content in an entry whose end is known, so that reading can go on after it."""


def read_array(stream: BufferedReader, *, binary: bool) -> Floats:
    """Read a float vector or matrix. Nothing else is decoded, and so nothing is unpickled."""
    if not binary:
        return _parse_array(_read_bracketed(stream))
    kind = wire.read_token(stream)
    if kind in COMPRESSED_TYPES:
        return read_compressed(stream, kind)
    if kind in ("FV", "DV"):
        return _read_values(stream, kind, wire.read_size(stream))
    if kind in ("FM", "DM"):
        return _read_values(stream, kind, wire.read_size(stream), wire.read_size(stream))
    raise FormatError(f"its type is {kind[:20]!r}, not a float matrix or vector")


def read_packed(stream: BufferedReader, *, binary: bool) -> Floats:
    """Read a symmetric matrix as its lower triangle, row after row: (D (D + 1) / 2,)."""
    if not binary:
        return _parse_numbers(_read_bracketed(stream))
    kind = wire.read_token(stream)
    if kind not in ("FP", "DP"):
        raise FormatError(f"found the type {kind[:20]!r} where a packed matrix should be")
    size = wire.read_size(stream)
    return _read_values(stream, kind, (wire.check_shape(size, size) + size) // 2)


def encode_array(array: Floats, *, binary: bool) -> bytes:
    """A vector or matrix, in double precision if it is float64 and otherwise in single."""
    if array.ndim not in (1, 2):
        raise SpkgmmError(f"cannot write the shape {array.shape}; give a vector or a matrix")
    precision = "D" if array.dtype == np.float64 else "F"
    array = array.astype(_PRECISIONS[precision], copy=False)
    if array.ndim == 2 and not array.size:
        array = array.reshape(0, 0)  # the only empty matrix that Kaldi accepts
    if binary:
        token = f"{precision}{'V' if array.ndim == 1 else 'M'} ".encode()
        return b"".join([token, *map(wire.encode_size, array.shape), array.ravel().data])
    if array.ndim == 1:
        return f" [ {_format_row(array)}]\n".encode()
    return _format_rows(array)


def encode_packed(matrix: Floats, *, binary: bool) -> bytes:
    """The lower triangle of a symmetric matrix (D, D), in single precision."""
    matrix = matrix.astype(_PRECISIONS["F"])
    if binary:
        triangle = matrix[np.tril_indices(len(matrix))]
        return b"FP " + wire.encode_size(len(matrix)) + triangle.tobytes()
    return _format_rows(row[:length] for length, row in enumerate(matrix, 1))


def _read_values(stream: BufferedReader, kind: str, *shape: int) -> Floats:
    precision = _PRECISIONS[kind[0]]
    data = wire.read_exactly(stream, wire.check_shape(*shape) * precision.itemsize)
    return np.ndarray(shape, precision, data)


def _read_bracketed(stream: BufferedReader) -> bytes:
    """The text between the next `[` and its `]`."""
    wire.skip_space(stream)
    if (first := stream.read(1)) != b"[":
        raise FormatError("it is not a float matrix or vector" if first else "the data ends early")
    chunks, line_length = [], 0
    while ahead := stream.peek(1):
        chunk, bracket, _ = ahead.partition(b"]")
        if b"[" in chunk or b"\0" in chunk:
            break
        line_length = 0 if _ROW_END.search(chunk) else line_length + len(chunk)
        if line_length > MAX_LINE_LENGTH:
            raise FormatError(f"a line is over the limit of {MAX_LINE_LENGTH:,} characters")
        stream.read(len(chunk + bracket))
        chunks.append(chunk)
        if bracket:
            return b"".join(chunks)
    raise FormatError("it is truncated, with no closing `]`")


def _parse_array(text: bytes) -> Floats:
    """Numbers on the line of the brackets are a vector; otherwise each line is a row."""
    if not text.strip():
        return np.empty((0, 0), np.float32)  # an empty vector looks the same, but is rarer
    lines = _ROW_END.split(text)
    if len(lines) == 1:
        return _parse_numbers(text)
    rows = [_parse_numbers(line) for line in lines if line.strip()]
    if len(set(map(len, rows))) > 1:
        raise BadValuesError("its rows differ in length")
    return np.array(rows, np.float32)


def _parse_numbers(text: bytes) -> Floats:
    try:
        with np.errstate(over="raise"):
            return np.array(list(map(float, text.split())), np.float32)
    except (ValueError, FloatingPointError) as error:
        raise BadValuesError(f"it has a bad number ({str(error)[:80]})") from None


def _format_rows(rows: Iterable[Floats]) -> bytes:
    text = "".join(f"\n  {_format_row(row)}" for row in rows) or " "
    return f" [{text}]\n".encode()


def _format_row(row: Floats) -> str:
    """Enough digits to read the same values back."""
    field = "%.9g " if row.itemsize == 4 else "%.17g "
    return field * len(row) % tuple(row.tolist())
