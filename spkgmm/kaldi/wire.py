"""The lowest level of Kaldi's files: tokens, sizes and raw bytes, all read within limits."""

import os
from io import BufferedReader

from spkgmm.errors import SpkgmmError

BINARY_MARK = b"\0B"
MAX_TOKEN_BYTES = 4096
MAX_COLUMNS = 2**20
MAX_VALUES = 2**30  # 300 days of frames, in one vector

_TRUSTED_BYTES = 2**20  # what a header may have allocated before its data is known to exist


class FormatError(SpkgmmError):
    """Bytes that are not what Kaldi writes. Whoever knows the file and the key adds them."""


def check_shape(*shape: int) -> int:
    """The number of values in a vector or matrix of this shape, if it is within the limits."""
    rows, columns = (*shape, 1)[:2]
    max_rows = MAX_VALUES // columns if columns else 0
    if not (0 <= columns <= MAX_COLUMNS and 0 <= rows <= max_rows):
        raise FormatError(
            f"the size {' x '.join(map(str, shape))} is outside the limits of "
            f"{MAX_COLUMNS:,} columns and {MAX_VALUES:,} values"
        )
    return rows * columns


def read_exactly(stream: BufferedReader, size: int) -> bytearray:
    """Read `size` bytes, taking memory only for bytes that exist."""
    if size <= _TRUSTED_BYTES:
        data = bytearray(size)
        found = stream.readinto(data)
    elif stream.seekable():
        found = _bytes_left(stream)
        if found >= size:
            data = bytearray(size)
            found = stream.readinto(data)
    else:
        data = bytearray()
        while chunk := stream.read(min(_TRUSTED_BYTES, size - len(data))):
            data += chunk
        found = len(data)
    if found < size:
        raise FormatError(f"it is truncated, with {found:,} bytes where {size:,} are needed")
    return data


def read_token(stream: BufferedReader) -> str:
    """The next word, or "" at the end. One white-space character after it is consumed."""
    skip_space(stream)
    token = bytearray()
    while (byte := stream.read(1)) and not byte.isspace():
        token += byte
        if byte < b" ":
            raise FormatError("there is binary data where a name should be")
        if len(token) > MAX_TOKEN_BYTES:
            raise FormatError(f"a name is over the limit of {MAX_TOKEN_BYTES} bytes")
    try:
        return token.decode("utf-8-sig") or (read_token(stream) if token else "")
    except UnicodeDecodeError:
        raise FormatError("a name is not UTF-8 text") from None


def read_binary_mark(stream: BufferedReader) -> bool:
    """Whether binary data comes next. If so its mark is consumed."""
    if stream.peek(1)[:1] != BINARY_MARK[:1]:
        return False
    if stream.read(2) != BINARY_MARK:
        raise FormatError("it is neither Kaldi's binary nor its text format")
    return True


def read_size(stream: BufferedReader) -> int:
    field = read_exactly(stream, 5)
    if field[0] != 4:
        raise FormatError("its header is corrupt")
    return int.from_bytes(field[1:], "little", signed=True)


def encode_size(size: int) -> bytes:
    return b"\4" + size.to_bytes(4, "little")


def skip_space(stream: BufferedReader) -> None:
    while (ahead := stream.peek(1))[:1].isspace():
        stream.read(len(ahead) - len(ahead.lstrip()))


def _bytes_left(stream: BufferedReader) -> int:
    position = stream.tell()
    end = stream.seek(0, os.SEEK_END)
    stream.seek(position)
    return end - position
