"""Kaldi's diagonal and full-covariance GMM files, in text and binary.

Kaldi stores natural parameters: each precision (inverse covariance), and precision times mean.
"""

from io import BufferedReader
from pathlib import Path

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.matrices import encode_array, encode_packed, read_array, read_packed
from spkgmm.kaldi.streams import open_input, open_output
from spkgmm.kaldi.wire import BINARY_MARK, FormatError, read_binary_mark, read_token

Parameters = tuple[Floats, Floats, Floats]

_WEIGHT_SUM_TOLERANCE = 0.01
_MAX_EXPONENT = 1e30


def read_gmm(rxfilename: str | Path) -> Parameters:
    """Read weights (C,), means (C, D) and covariances, (C, D) if diagonal or else (C, D, D)."""
    with open_input(rxfilename) as stream:
        try:
            return _read_model(stream, binary=read_binary_mark(stream))
        except FormatError as error:
            raise SpkgmmError(
                f"{rxfilename} is not a sound Kaldi GMM: {error}; "
                "give an intact file such as final.dubm or final.ubm"
            ) from error


def write_gmm(
    wxfilename: str | Path,
    weights: Floats,
    means: Floats,
    covariances: Floats,
    *,
    binary: bool = True,
) -> None:
    content = encode_gmm(weights, means, covariances, binary=binary)
    with open_output(wxfilename) as stream:
        stream.write(content)


def encode_gmm(weights: Floats, means: Floats, covariances: Floats, *, binary: bool) -> bytes:
    """The content of a GMM file, from parameters shaped as `read_gmm` returns them."""
    means, covariances = means.astype(np.float64), covariances.astype(np.float64)
    precisions, scaled_means = _invert(covariances, means)

    def single(array: Floats) -> bytes:
        return encode_array(array.astype(np.float32), binary=binary)

    if covariances.ndim == 2:
        kind, log_determinants = b"DiagGMM", np.log(covariances).sum(axis=1)
        body = [b"<MEANS_INVVARS> ", single(scaled_means), b"<INV_VARS> ", single(precisions)]
    else:
        kind, log_determinants = b"FullGMM", np.linalg.slogdet(covariances)[1]
        body = [b"<MEANS_INVCOVARS> ", single(scaled_means), b"<INV_COVARS> "]
        body += [encode_packed(precision, binary=binary) for precision in precisions]
    exponents = means.shape[1] * np.log(2 * np.pi) + (means * scaled_means).sum(axis=1)
    with np.errstate(divide="ignore"):
        log_densities_at_zero = np.log(weights) - (log_determinants + exponents) / 2
    mark, line_end = (BINARY_MARK, b"") if binary else (b"", b"\n")
    head = [b"<GCONSTS> ", single(log_densities_at_zero), b"<WEIGHTS> ", single(weights)]
    return b"".join([mark, b"<%s> " % kind, line_end, *head, *body, b"</%s> " % kind, line_end])


def _read_model(stream: BufferedReader, *, binary: bool) -> Parameters:
    kind = _expect(stream, "<DiagGMM>", "<FullGMM>")
    if _expect(stream, "<GCONSTS>", "<WEIGHTS>") == "<GCONSTS>":
        read_array(stream, binary=binary)  # Kaldi, too, works them out again
        _expect(stream, "<WEIGHTS>")
    weights = read_array(stream, binary=binary)
    _expect(stream, "<MEANS_INVVARS>" if kind == "<DiagGMM>" else "<MEANS_INVCOVARS>")
    scaled_means = read_array(stream, binary=binary)
    if scaled_means.ndim != 2 or not scaled_means.size or weights.shape != scaled_means.shape[:1]:
        raise FormatError("its weights and means do not match in size")
    if kind == "<DiagGMM>":
        _expect(stream, "<INV_VARS>")
        precisions = read_array(stream, binary=binary)
        if precisions.shape != scaled_means.shape:
            raise FormatError("its means and variances do not match in size")
    else:
        _expect(stream, "<INV_COVARS>")
        dimension = scaled_means.shape[1]
        precisions = np.array([_read_symmetric(stream, dimension, binary) for _ in weights])
    _expect(stream, kind.replace("<", "</"))
    return _from_natural(weights, scaled_means, precisions)


def _expect(stream: BufferedReader, *tokens: str) -> str:
    token = read_token(stream)
    if token not in tokens:
        found = repr(token[:40]) if token else "the end of the file"
        raise FormatError(f"found {found} where {' or '.join(tokens)} should be")
    return token


def _read_symmetric(stream: BufferedReader, dimension: int, binary: bool) -> Floats:
    triangle = read_packed(stream, binary=binary)
    if len(triangle) != dimension * (dimension + 1) // 2:
        raise FormatError("its means and covariances do not match in size")
    matrix = np.empty((dimension, dimension), triangle.dtype)
    lower = np.tri(dimension, dtype=bool)
    matrix[lower] = matrix.T[lower] = triangle
    return matrix


def _from_natural(*natural: Floats) -> Parameters:
    if not all(np.isfinite(array).all() for array in natural):
        raise FormatError("it holds NaN or infinity")
    weights, scaled_means, precisions = (array.astype(np.float64) for array in natural)
    if weights.min() < 0 or abs(weights.sum() - 1) > _WEIGHT_SUM_TOLERANCE:
        raise FormatError("its weights are negative or do not sum to 1")
    if (precisions if precisions.ndim == 2 else np.linalg.eigvalsh(precisions)).min() <= 0:
        raise FormatError("a variance is not positive")
    covariances, means = _invert(precisions, scaled_means)
    if np.abs(means * scaled_means).max() > _MAX_EXPONENT:
        raise FormatError("a mean is so far out that its likelihoods overflow")
    return weights, means, covariances


def _invert(matrices: Floats, vectors: Floats) -> tuple[Floats, Floats]:
    """Each diagonal (C, D) or symmetric (C, D, D) matrix's inverse, and that times its vector."""
    if matrices.ndim == 2:
        return 1 / matrices, vectors / matrices
    inverses = np.linalg.inv(matrices)
    inverses = (inverses + inverses.mT) / 2
    return inverses, np.einsum("cij,cj->ci", inverses, vectors)
