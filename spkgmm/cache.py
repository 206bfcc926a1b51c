"""Keeping what is slow to compile. With nowhere to keep it, it is compiled every time."""

import hashlib
import os
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "spkgmm"  # noqa: PTH111


def cached(
    name: str, inputs: Iterable[bytes], build: Callable[[], bytes], folders: Iterable[Path]
) -> bytes:
    """What `build` makes of `inputs`: a sound copy from a folder, or else made and kept in one."""
    digest = hashlib.sha256()
    for each in inputs:
        digest.update(each)
    paths = [folder / f"{name}.{digest.hexdigest()[:24]}.bin" for folder in folders]
    for path in paths:
        with suppress(OSError), path.open("rb") as file:
            checksum, content = file.read(4), file.read()
            if content and checksum == _checksum(content):
                return content
    content = build()
    for path in paths:
        with suppress(OSError):
            _keep(content, path)
            break
    return content


def _keep(content: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.urandom(8).hex()}")
    try:
        partial.write_bytes(_checksum(content) + content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
