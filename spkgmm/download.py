"""Fetching a file from the web, checked against its published checksum."""

import logging
import sys
from pathlib import Path

from spkgmm.errors import SpkgmmError

TIMEOUT_SECONDS = 30
CHUNK_BYTES = 1 << 16


def download(url: str, target: Path, *, sha256: str | None, remedy: str) -> None:
    """`target` appears whole or not at all. `remedy` ends the message if it does not."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    is_wanted = sys.stderr.isatty() or logging.getLogger("spkgmm").isEnabledFor(logging.INFO)
    fetch = pooch.HTTPDownloader(is_wanted, chunk_size=CHUNK_BYTES, timeout=TIMEOUT_SECONDS)
    try:
        pooch.retrieve(url, sha256, target.name, target.parent, downloader=fetch)
    except (OSError, ValueError) as error:
        raise SpkgmmError(f"cannot download {url}: {error}\n{remedy}") from error
