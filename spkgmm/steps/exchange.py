"""Exchange features, statistics and GMMs with Kaldi. Files appear whole or not at all."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

from spkgmm.arrays import Floats
from spkgmm.artifacts.fingerprint import files_of
from spkgmm.artifacts.outputs import Inputs, write_file
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.archives import ArrayWriter, read_arrays
from spkgmm.kaldi.gmm_files import encode_gmm, read_gmm
from spkgmm.kaldi.specifiers import parse_rspecifier, parse_wspecifier
from spkgmm.kaldi.streams import check_allowed, is_file, open_output
from spkgmm.kaldi.tables import read_lines, split_entry

# How each kind of file starts.
_ARCHIVE = rb"\S+ +(\0B|\[)"
_SCRIPT = rb"\S+ .+:\d+\r?\n"
_GMM = rb"(\0B)?<(Diag|Full)GMM>"


def publish_arrays(
    wspecifier: str,
    entries: Iterable[tuple[str, Floats]],
    inputs: Inputs = (),
    *,
    compress: bool = False,
) -> int:
    """Write each key and array, and return their number. Having none to write is an error."""
    outputs, inputs, count = parse_wspecifier(wspecifier), list(inputs), 0
    if outputs.script and Path(outputs.script).resolve() == Path(outputs.archive).resolve():
        raise SpkgmmError(f"`{wspecifier}` names one file twice; give the script its own")

    def opener(name: str) -> AbstractContextManager[BinaryIO]:
        return _output(name, inputs, _SCRIPT if name == outputs.script else _ARCHIVE)

    with ArrayWriter(wspecifier, compress=compress, opener=opener) as writer:
        for key, array in entries:
            writer.write(key, array)
            count += 1
        if not count:
            raise SpkgmmError(f"there is no entry to write to {wspecifier}; check the input")
    return count


def publish_gmm(
    wxfilename: str,
    weights: Floats,
    means: Floats,
    covariances: Floats,
    inputs: Inputs = (),
    *,
    binary: bool = True,
) -> None:
    content = encode_gmm(weights, means, covariances, binary=binary)
    with _output(wxfilename, inputs, _GMM) as stream:
        stream.write(content)


def copy_feats(rspecifier: str, wspecifier: str, *, compress: bool = False) -> int:
    specifier = parse_rspecifier(rspecifier)
    inputs = set(files_of(specifier.source))
    if specifier.is_script and Path(specifier.source).is_file():
        for _, line in read_lines(specifier.source):
            inputs.update(files_of(split_entry(line)[1]))
    return publish_arrays(wspecifier, read_arrays(rspecifier), inputs, compress=compress)


def copy_gmm(rxfilename: str, wxfilename: str, *, binary: bool = True) -> None:
    check_allowed(wxfilename)
    publish_gmm(wxfilename, *read_gmm(rxfilename), files_of(rxfilename), binary=binary)


@contextmanager
def _output(wxfilename: str, inputs: Inputs, like: bytes) -> Iterator[BinaryIO]:
    if is_file(wxfilename):
        with write_file(Path(wxfilename), inputs, like=like) as path, open_output(path) as stream:
            yield stream
    else:
        with open_output(wxfilename) as stream:
            yield stream
