"""Getting a corpus: synthesising it, or downloading its public release."""

import logging
from pathlib import Path

from spkgmm import parallel
from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.artifacts.publish import scratch
from spkgmm.corpus import catalogue
from spkgmm.errors import SpkgmmError
from spkgmm.steps.prepare_output import Stamp, current_stamp, publish_stamped

log = logging.getLogger(__name__)


def synthesise_corpus(pair: str, target: Path) -> None:
    """Write `target`/all and `target`/background, each with audio and a metadata.csv."""
    from spkgmm.corpus.layouts.synthetic import METADATA
    from spkgmm.corpus.metadata import write_metadata
    from spkgmm.corpus.synthetic import espeak, sitting
    from spkgmm.corpus.synthetic.designs import SESSIONS, designs

    parts = designs(pair)
    inputs = fingerprint(parts, espeak.version())
    if current_stamp(target, inputs):
        return
    espeak.check_distinct([voice for design in parts.values() for voice in design.cast])
    with publish_stamped(target, Stamp(inputs)) as folder:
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
    from spkgmm.corpus.download import download, unpack

    url = url or catalogue.DOWNLOADS.get(name)
    if url is None:
        known = ", ".join([*catalogue.SYNTHETIC_PAIRS, *catalogue.DOWNLOADS])
        source = f"get it from {catalogue.BY_HAND[name]} and " if name in catalogue.BY_HAND else ""
        raise SpkgmmError(
            f"cannot fetch {name}, only {known}; {source}give the recipe its folder as --corpus-dir"
        )
    if current_stamp(target, url):  # a release stays the same from one spkgmm version to the next
        return
    log.info("downloading %s", url)
    with publish_stamped(target, Stamp(url)) as folder, scratch(folder.parent) as temporary:
        download(url, temporary / "archive")
        unpack(temporary / "archive", folder)
