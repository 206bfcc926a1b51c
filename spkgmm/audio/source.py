"""From a path, a wav.scp value, bytes or an open file to a file that can be read anywhere."""

import io
import os
import stat
from contextlib import ExitStack
from typing import IO, Any, NamedTuple, TypeGuard

from numpy.typing import NDArray

from spkgmm.audio.wav import CHUNK
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi import streams

COPY_BYTES = 1 << 20
UNLIMITED = 1 << 62
SOUNDFILE_TAG = b"AUDIO"  # kaldiio's, as in ESPnet's flac.ark
BYTES = (bytes, bytearray, memoryview)

Encoded = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]
AudioSource = Encoded | NDArray[Any] | tuple[NDArray[Any], int]


class Opened(NamedTuple):
    file: IO[bytes]
    size: int
    is_piped: bool = False


def name_of(source: AudioSource) -> str:
    """What to call the audio in a message."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    if isinstance(name := getattr(source, "name", None), str):
        return name
    return "the audio"


def is_encoded(source: object) -> TypeGuard[Encoded]:
    return isinstance(source, (str, os.PathLike, *BYTES)) or hasattr(source, "read")


def open_source(source: Encoded, stack: ExitStack) -> Opened:
    """A file that holds just this audio, and closes with `stack`."""
    opened = _open(source, stack)
    if not opened.size:
        raise SpkgmmError("empty; replace it with audio")
    return opened


def scratch_file(stack: ExitStack) -> IO[bytes]:
    """A nameless file in $TMPDIR, which leaves nothing behind even after a kill."""
    import tempfile

    return stack.enter_context(tempfile.TemporaryFile())


def enter_entry(archive: IO[bytes]) -> int:
    """Move from the start of an archive's entry to the audio file in it, and return its size."""
    head = archive.read(CHUNK.size)
    archive.seek(-len(head), os.SEEK_CUR)
    if len(head) == CHUNK.size and head.startswith(b"RIFF"):
        return CHUNK.size + int(CHUNK.unpack(head)[1])
    if len(head) == CHUNK.size and head.startswith(SOUNDFILE_TAG):
        size_bytes = archive.read(len(SOUNDFILE_TAG) + 1)[-1]
        return int.from_bytes(archive.read(size_bytes), "little")
    raise SpkgmmError("no audio at that offset; write wav.scp with its archive")


def _open(source: Encoded, stack: ExitStack) -> Opened:
    if isinstance(source, str):
        is_piped = source == "-" or streams.is_command(source)
        if is_piped or streams.split_offset(source)[1] is not None:
            with streams.open_input(source) as stream:
                return _copy(
                    stream, stack, UNLIMITED if is_piped else enter_entry(stream), is_piped
                )
    elif isinstance(source, io.TextIOBase):
        raise SpkgmmError("is open as text; open it with mode 'rb'")
    elif not isinstance(source, os.PathLike):
        return _copy(io.BytesIO(source) if isinstance(source, BYTES) else source, stack)
    try:
        file = stack.enter_context(open(source, "rb", buffering=0))  # noqa: PTH123, SIM115
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise SpkgmmError(f"{reason}; give the path of an audio file") from error
    status = os.fstat(file.fileno())
    if stat.S_ISFIFO(status.st_mode):
        return _copy(file, stack, is_piped=True)
    return Opened(file, status.st_size)


def _copy(
    stream: IO[bytes], stack: ExitStack, limit: int = UNLIMITED, is_piped: bool = False
) -> Opened:
    copy = scratch_file(stack)
    while block := stream.read(min(limit, COPY_BYTES)):
        limit -= copy.write(block)
    copy.flush()
    return Opened(copy, copy.tell(), is_piped)
