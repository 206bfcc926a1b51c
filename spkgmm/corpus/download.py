"""Fetching a corpus's archive, and unpacking it without trusting it."""

import http.client
import shutil
import tarfile
import urllib.request
import zlib
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from spkgmm.errors import SpkgmmError

_TIMEOUT_SECONDS = 60


def download(url: str, target: Path) -> None:
    with target.open("wb") as file:
        try:
            with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
                size = int(response.headers.get("Content-Length", 0))
                with tqdm.wrapattr(response, "read", size, desc="downloading", delay=1) as source:
                    shutil.copyfileobj(source, file)
            if file.tell() < size:
                raise ConnectionError(f"it stopped at byte {file.tell()} of {size}")
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise SpkgmmError(
                f"cannot download {url}: {error}; try again, or get it another way and "
                "name its folder with --corpus-dir"
            ) from error


def unpack(archive: Path, folder: Path) -> None:
    """Extract a tar archive's plain files. Links and paths that leave `folder` are refused."""
    try:
        with tarfile.open(archive) as members:
            for member in members:
                if not member.isdir():
                    _extract(members, member, folder)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise SpkgmmError(f"the download is not a whole tar archive ({error}); retry") from error


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    name = PurePosixPath(member.name)
    is_safe = member.isfile() and not name.is_absolute() and ".." not in name.parts
    if not is_safe or (source := archive.extractfile(member)) is None:
        raise SpkgmmError(
            f"the archive's {member.name} is not a plain file inside it; "
            "unpack it yourself if you trust it, and name its folder with --corpus-dir"
        )
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("wb") as file:
        shutil.copyfileobj(source, file)
