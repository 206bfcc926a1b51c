"""Fingerprints of inputs and settings, which decide whether finished work can be reused."""

import hashlib
from pathlib import Path

from spkgmm.version import VERSION


def fingerprint(*parts: object) -> str:
    """Digest the spkgmm version and the `repr` of each part."""
    return hashlib.blake2b(repr((VERSION, parts)).encode(), digest_size=10).hexdigest()


def file_state(path: Path) -> tuple[int, int] | None:
    """Size and modification time, or None for a missing file."""
    try:
        state = path.stat()
    except (OSError, ValueError):
        return None
    return state.st_size, state.st_mtime_ns
