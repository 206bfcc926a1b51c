"""Unusable items: all listed in one error, or skipped by choice and listed in a file."""

import logging
from collections.abc import Mapping
from pathlib import Path

from spkgmm.artifacts.outputs import write_file
from spkgmm.errors import examples, itemised
from spkgmm.kaldi.tables import write_table

logger = logging.getLogger(__name__)

Faults = dict[str, str]  # the reason for each id


def refuse(faults: Mapping[str, str], noun: str, *, skip_bad: bool = False) -> None:
    """Raise one error for all the faults, unless the user chose to skip them."""
    if faults and not skip_bad:
        raise itemised(
            f"{len(faults)} {noun}(s) cannot be used",
            (f"{key}: {faults[key]}" for key in sorted(faults)),
            "Repair or remove them, or pass --skip-bad to go on without them.",
        )


def record(faults: Mapping[str, str], path: Path, final_path: Path | None = None) -> None:
    """Leave the list of what was skipped at `path`, or remove an earlier run's list."""
    if not faults:
        path.unlink(missing_ok=True)
        return
    with write_file(path, ()) as partial:
        write_table(partial, {key: " ".join(reason.split()) for key, reason in faults.items()})
    logger.warning("skipped %d: %s; see %s", len(faults), examples(faults), final_path or path)
