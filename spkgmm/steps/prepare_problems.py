"""The items of a corpus that cannot be used: an error, or with `skip_bad` a list."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError, itemised

log = logging.getLogger(__name__)

SKIPPED = "skipped"


def check_problems(
    problems: Sequence[str], *, usable: int, skip_bad: bool, also: Iterable[str] = ()
) -> None:
    """`also` holds lesser faults, which are worth knowing of in the same run."""
    if problems and not (skip_bad and usable):
        remedy = "Correct them" + (", or add --skip-bad to go on without them." if usable else ".")
        lines = [*(f"Also {warning}" for warning in also), remedy]
        raise itemised(f"{len(problems)} item(s) cannot be used", problems, "\n".join(lines))
    if not usable:
        raise SpkgmmError("the corpus has no utterances; check its folder and its listing")


def with_skipped(data: DataDir, problems: Sequence[str], target: Path) -> DataDir:
    """Add the list of skipped items, and a note of them for reports."""
    if not problems:
        return data
    log.warning("skipped %d item(s), listed in %s", len(problems), target / SKIPPED)
    # The dashes keep a reader of data directories from taking the list for a table.
    listing = "".join(f"- {problem}\n" for problem in problems)
    added = {
        SKIPPED: listing.encode(errors="backslashreplace").decode(),
        "notes": f"{len(problems)} unusable item(s) were skipped in preparing the corpus.\n",
    }
    extras = {name: data.extras.get(name, "") + text for name, text in added.items()}
    return replace(data, extras=data.extras | extras)
