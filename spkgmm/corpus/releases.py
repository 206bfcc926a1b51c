"""Fetching a corpus's public archives, and unpacking them without trusting them."""

import shutil
import tarfile
import zlib
from pathlib import Path
from urllib.parse import unquote, urlparse

from spkgmm.corpus import catalogue
from spkgmm.download import download
from spkgmm.errors import SpkgmmError

_REMEDY = "give the recipe the corpus's folder as --corpus-dir"


def archive_urls(name: str) -> list[str]:
    if name not in catalogue.RELEASES:
        known = ", ".join([*catalogue.SYNTHETIC_PAIRS, *catalogue.RELEASES])
        source = f"get it from {catalogue.BY_HAND[name]} and " if name in catalogue.BY_HAND else ""
        raise SpkgmmError(f"cannot fetch {name}, only {known}; {source}{_REMEDY}")
    return catalogue.RELEASES[name]


def fetch_archive(url: str, folder: Path, scratch: Path) -> None:
    """Unpack the tar archive at `url` into `folder`, downloading it to `scratch` if need be."""
    archive = Path(unquote(urlparse(url).path))
    if not url.startswith("file:"):
        checksum, archive = catalogue.CHECKSUMS.get(archive.name), scratch / "archive"
        download(url, archive, sha256=checksum, remedy=f"Try again, or {_REMEDY}.")
    try:
        with tarfile.open(archive) as members:
            for member in members:
                if not member.isdir():
                    _extract(members, member, folder)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise SpkgmmError(f"{url} is not a whole tar archive ({error}); try again") from error
    (scratch / "archive").unlink(missing_ok=True)


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    name = Path(member.name)
    is_safe = member.isfile() and not name.is_absolute() and ".." not in name.parts
    if not is_safe or (source := archive.extractfile(member)) is None:
        raise SpkgmmError(
            f"the archive's {name} is not a plain file inside it; unpack it yourself if you trust "
            f"it, and {_REMEDY}"
        )
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("wb") as file:
        shutil.copyfileobj(source, file)
