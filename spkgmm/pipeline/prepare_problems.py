"""The items of a corpus that cannot be used: an error, or with `skip_bad` a list."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from spkgmm.errors import SpkgmmError, itemised
from spkgmm.kaldi.datadir import DataDir
from spkgmm.pipeline.prepare_output import is_current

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


def record_skipped(data: DataDir, problems: Sequence[str], folder: Path, target: Path) -> DataDir:
    """List the problems in `folder`, which is about to become `target`, and note them in `data`."""
    if not problems:
        return data
    # The dashes keep a reader of data directories from taking the list for a table.
    text = "".join(f"- {problem}\n" for problem in problems)
    (folder / SKIPPED).write_text(text, encoding="utf-8", errors="backslashreplace")
    log.warning("skipped %d item(s), listed in %s", len(problems), target / SKIPPED)
    note = f"{len(problems)} unusable item(s) of the corpus were skipped in its preparation.\n"
    extras = {name: text for name, text in data.extras.items() if name != SKIPPED}
    return replace(data, extras=extras | {"notes": extras.get("notes", "") + note})


def is_reusable(target: Path, inputs: str, *, skip_bad: bool) -> bool:
    """Whether `target` is current, and lacks nothing that this run may not skip."""
    return (skip_bad or not (target / SKIPPED).exists()) and is_current(target, inputs)
