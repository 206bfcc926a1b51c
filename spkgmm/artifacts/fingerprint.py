"""Fingerprints of inputs and settings, which decide whether finished work can be reused."""

import hashlib
import os
import re
from pathlib import Path

from spkgmm.kaldi import streams
from spkgmm.version import VERSION

_COMMAND_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s|<>;()=]+)""")


def fingerprint(*parts: object) -> str:
    """Digest the spkgmm version and the `repr` of each part."""
    return hashlib.blake2b(repr((VERSION, parts)).encode(), digest_size=10).hexdigest()


def file_state(path: Path | str) -> tuple[int, int, int] | None:
    """The size and the times of the last change, or None for a missing file."""
    try:
        state = os.stat(path)  # noqa: PTH116 - making a Path would double the cost
    except (OSError, ValueError):
        return None
    return state.st_size, state.st_mtime_ns, state.st_ctime_ns


def files_of(entry: str) -> list[str]:
    """The file that an scp entry names, or every word of its command that may name one."""
    if not streams.is_command(entry):
        return [streams.split_offset(streams.split_range(entry)[0])[0]]
    words = ("".join(groups) for groups in _COMMAND_WORD.findall(entry))
    return [
        file for word in words if not word.startswith(("/dev/", "-")) for file in files_of(word)
    ]
