"""From a wav.scp value to a file that can be read at any position."""

import os
import stat
import struct
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from spkgmm.audio import wav
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi import streams

COPY_BYTES = 1 << 20


def open_source(source: str | Path, stack: ExitStack) -> tuple[IO[bytes], wav.WavLayout | None]:
    """A file that holds just this audio and closes with `stack`, and its layout if it is WAV."""
    file, size = _open(source, stack)
    if not size:
        raise SpkgmmError(f"{source}: empty; replace it with audio")
    layout = wav.read_layout(file, size, str(source))
    if layout and layout.declares_nothing and not layout.is_pcm16:
        # libsndfile would find no samples, so it gets a copy that declares them.
        file, _ = _copy(file, stack)
        declared = struct.pack("<I", min(layout.size, 0xFFFFFFFF))
        os.pwrite(file.fileno(), declared, layout.offset - len(declared))
    return file, layout


def scratch_file(stack: ExitStack) -> IO[bytes]:
    """A nameless file in $TMPDIR, which leaves nothing behind even after a kill."""
    import tempfile

    return stack.enter_context(tempfile.TemporaryFile())


def _open(source: str | Path, stack: ExitStack) -> tuple[IO[bytes], int]:
    if isinstance(source, str):
        if source == "-" or streams.is_command(source):
            with streams.open_input(source) as stream:
                return _copy(stream, stack)
        if streams.split_offset(source)[1] is not None:
            with streams.open_input(source) as stream:
                return _copy_entry(stream, source, stack)
    try:
        file = stack.enter_context(open(source, "rb", buffering=0))  # noqa: PTH123, SIM115
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise SpkgmmError(f"{source}: {reason}; give the path of an audio file") from error
    status = os.fstat(file.fileno())
    return _copy(file, stack) if stat.S_ISFIFO(status.st_mode) else (file, status.st_size)


def _copy_entry(archive: IO[bytes], name: str, stack: ExitStack) -> tuple[IO[bytes], int]:
    head = archive.read(wav.CHUNK.size)
    if len(head) < wav.CHUNK.size or not head.startswith(b"RIFF"):
        raise SpkgmmError(f"{name}: no WAV audio at that offset; write wav.scp with its archive")
    _, size = wav.CHUNK.unpack(head)
    return _copy(archive, stack, head, size)


def _copy(
    stream: IO[bytes], stack: ExitStack, head: bytes = b"", limit: int = 1 << 62
) -> tuple[IO[bytes], int]:
    copy = scratch_file(stack)
    copy.write(head)
    while piece := stream.read(min(limit, COPY_BYTES)):
        limit -= copy.write(piece)
    size = copy.tell()
    copy.seek(0)
    return copy, size
