"""Getting a corpus: synthesising it, or downloading its public release."""

import logging
from pathlib import Path

from spkgmm import parallel
from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.artifacts.outputs import is_current, scratch, write_folder

log = logging.getLogger(__name__)


def synthesise_corpus(pair: str, target: Path) -> None:
    """Write `target`/all and `target`/background, each with audio and a metadata.csv."""
    from spkgmm.corpus.layouts.synthetic import METADATA
    from spkgmm.corpus.metadata import write_metadata
    from spkgmm.corpus.synthetic import espeak, sitting
    from spkgmm.corpus.synthetic.designs import SESSIONS, designs

    parts = designs(pair)
    stamp = fingerprint(parts, espeak.version())
    if _is_up_to_date(target, stamp):
        return
    espeak.check_distinct([voice for design in parts.values() for voice in design.cast])
    with write_folder(target, (), stamp=stamp) as folder:
        for name, design in parts.items():
            sittings = [
                sitting.Sitting(design, voice, session, folder / name)
                for voice in design.cast
                for session in range(SESSIONS)
            ]
            recorded = parallel.run(sitting.record, sittings, f"synthesising {name}")
            write_metadata(folder / name / METADATA, [each for said in recorded for each in said])
    log.info("wrote the synthetic corpus %s to %s", pair, target)


def download_corpus(name: str, target: Path, url: str | None = None) -> None:
    """Unpack the corpus's pinned release, or a mirror of it at `url`, into `target`."""
    from spkgmm.corpus.releases import archive_urls, fetch_archive

    urls = [url] if url else archive_urls(name)
    stamp = " ".join(urls)  # a release stays the same from one spkgmm version to the next
    if _is_up_to_date(target, stamp):
        return
    mirrors = [each.removeprefix("file://") for each in urls]
    with write_folder(target, mirrors, stamp=stamp) as folder, scratch(folder.parent) as temporary:
        for each in urls:
            fetch_archive(each, folder, temporary)


def _is_up_to_date(target: Path, stamp: str) -> bool:
    if current := is_current(target, stamp):
        log.info("%s is up to date", target)
    return current
