"""Fingerprints of inputs and settings, which decide whether finished work can be reused."""

import hashlib
import os
from pathlib import Path

from spkgmm.version import VERSION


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
