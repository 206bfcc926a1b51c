"""Kaldi's compressed matrices (CM, CM2, CM3). This is the only module that uses kaldiio."""

import io
import math
import struct

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.wire import BINARY_MARK, FormatError, check_shape, read_exactly

# Bytes for each value, and for each column's header.
COMPRESSED_TYPES = {"CM": (1, 8), "CM2": (2, 0), "CM3": (1, 0)}

_HEADER = struct.Struct("<ffii")  # minimum, range, rows, columns
_MAX_MAGNITUDE = 1e30  # decoding multiplies the range by 65535, in float32
_AUTOMATIC_METHOD = 1  # Kaldi's default: CM above 8 rows, otherwise CM2


def read_compressed(stream: io.BufferedReader, kind: str) -> Floats:
    """Read what follows a type token. kaldiio sees only bytes whose header has been checked."""
    from kaldiio.matio import read_matrix_or_vector

    header = read_exactly(stream, _HEADER.size)
    minimum, extent, rows, columns = _HEADER.unpack(header)
    if rows == columns == 0:
        read_exactly(stream, 4)  # Kaldi writes an empty matrix's header with one more field
        return np.empty((0, 0), np.float32)
    if not math.isfinite(minimum + extent):
        raise FormatError("its header is corrupt")
    value_bytes, column_bytes = COMPRESSED_TYPES[kind]
    body = read_exactly(stream, check_shape(rows, columns) * value_bytes + columns * column_bytes)
    checked = io.BytesIO(BINARY_MARK + f"{kind} ".encode() + header + body)
    with np.errstate(all="ignore"):
        return np.ascontiguousarray(read_matrix_or_vector(checked), np.float32)


def encode_compressed(matrix: Floats) -> bytes:
    """A matrix (rows, columns) in Kaldi's lossy format, from its type token on."""
    from kaldiio.matio import write_array

    if not np.abs(matrix).max() < _MAX_MAGNITUDE:
        raise SpkgmmError("NaN and huge values cannot be compressed; write them uncompressed")
    buffer = io.BytesIO()
    # In float32, the percentiles of a nearly constant column coincide and are divided by.
    write_array(buffer, matrix.astype(np.float64), compression_method=_AUTOMATIC_METHOD)
    return buffer.getvalue().removeprefix(BINARY_MARK)
