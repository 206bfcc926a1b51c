"""Kaldi's extended file names: a file, `file:offset`, `-`, `command |` and `| command`."""

import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast

from spkgmm.errors import SpkgmmError
from spkgmm.parallel.tasks import NO_COMMANDS_VARIABLE, may_run_commands

_STOPPED_BY_US = (-signal.SIGKILL, -signal.SIGPIPE, 128 + signal.SIGPIPE)
_MAX_OFFSET_DIGITS = 18  # any such number fits a file offset


def is_command(entry: str) -> bool:
    """Whether reading `entry` runs a command."""
    return entry.rstrip().endswith("|")


def is_file(name: str) -> bool:
    """Whether an extended file name means a file, and not a command or a standard stream."""
    return name != "-" and not _has_pipe(name)


def check_allowed(entry: str) -> None:
    if _has_pipe(entry) and not may_run_commands():
        raise SpkgmmError(
            f"refusing to run the command `{entry}`; if you trust it, leave out --no-commands "
            f"and unset {NO_COMMANDS_VARIABLE}"
        )


def split_offset(rxfilename: str) -> tuple[str, int | None]:
    """The file and byte offset of `file:offset`. Any other name has no offset."""
    path, _, offset = rxfilename.rpartition(":")
    if path and offset.isdecimal() and len(offset) <= _MAX_OFFSET_DIGITS:
        return path, int(offset)
    return rxfilename, None


def split_range(entry: str) -> tuple[str, str | None]:
    """The extended file name of an scp value, and the text of its range if it has one."""
    if entry.endswith("]") and "[" in entry:
        location, _, selection = entry[:-1].rpartition("[")
        return location, selection
    return entry, None


def open_input(rxfilename: str | Path) -> AbstractContextManager[BufferedReader]:
    """Open an extended file name for reading bytes. A `Path` is only ever a file."""
    if isinstance(rxfilename, Path):
        return _open_file(rxfilename, None)
    if rxfilename == "-":
        return nullcontext(cast(BufferedReader, sys.stdin.buffer))
    if is_command(rxfilename):
        return _read_command(rxfilename)
    path, offset = split_offset(rxfilename)
    return _open_file(Path(path), offset)


def open_output(wxfilename: str | Path) -> AbstractContextManager[BinaryIO]:
    """Open an extended file name for writing bytes. A `Path` is only ever a file."""
    if isinstance(wxfilename, Path) or is_file(wxfilename):
        return Path(wxfilename).open("wb")
    if wxfilename == "-":
        return nullcontext(sys.stdout.buffer)
    if is_command(wxfilename):
        raise SpkgmmError(f"cannot write to `{wxfilename}`; an output command is `| command`")
    return _write_command(wxfilename)


def seek(stream: BufferedReader, offset: int) -> None:
    try:
        stream.seek(offset)
    except OSError as error:
        raise SpkgmmError(f"{stream.name} has no byte {offset}; correct the offset") from error


def _has_pipe(name: str) -> bool:
    return is_command(name) or name.lstrip().startswith("|")


@contextmanager
def _open_file(path: Path, offset: int | None) -> Iterator[BufferedReader]:
    try:
        stream = path.open("rb")
    except OSError as error:
        raise SpkgmmError(f"cannot read {path}: {error.strerror}; check the path") from error
    with stream:
        if offset:
            seek(stream, offset)
        yield stream


@contextmanager
def _read_command(rxfilename: str) -> Iterator[BufferedReader]:
    check_allowed(rxfilename)
    command = rxfilename.rstrip().removesuffix("|").strip()
    process = subprocess.Popen(command, shell=True, stdout=subprocess.PIPE)
    with _supervised(process), cast(BufferedReader, process.stdout) as stream:
        yield stream
        while stream.read(2**20):  # the exit status means something only once all is read
            pass


@contextmanager
def _write_command(wxfilename: str) -> Iterator[BinaryIO]:
    check_allowed(wxfilename)
    command = wxfilename.lstrip().removeprefix("|").strip()
    process = subprocess.Popen(command, shell=True, stdin=subprocess.PIPE)
    with _supervised(process):
        try:
            with cast(BinaryIO, process.stdin) as stream:
                yield stream
        except BrokenPipeError as error:
            raise SpkgmmError(f"the command `{command}` stopped reading; correct it") from error


@contextmanager
def _supervised(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Wait for a command. Its failure is the cause of whatever its output then led to."""
    try:
        yield
    except BaseException as error:
        with suppress(subprocess.TimeoutExpired):
            process.wait(timeout=1)
        process.kill()
        if process.wait() not in (0, *_STOPPED_BY_US) and isinstance(error, Exception):
            raise SpkgmmError(f"{_failure(process)} (it led to: {error})") from error
        raise
    if process.wait():
        raise SpkgmmError(_failure(process))


def _failure(process: subprocess.Popen[bytes]) -> str:
    return (
        f"the command `{process.args!s}` failed with exit status {process.returncode}; "
        "run it by hand to see why"
    )
