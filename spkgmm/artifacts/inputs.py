"""An output is never an input. Files are told apart by inode, so no spelling or link hides one."""

import os
from collections.abc import Iterable
from pathlib import Path

from spkgmm.errors import SpkgmmError

Inputs = Iterable[Path | str]  # gone through once, and only if there is something to lose


def refuse_inputs(outputs: Iterable[Path], inputs: Inputs, *, in_folders: bool = False) -> None:
    """With `in_folders`, whatever is in an input folder counts as an input too."""
    existing = {identity: path for path in outputs if (identity := _identity(path))}
    if not existing:
        return
    around = {
        _identity(parent): path
        for path in (existing.values() if in_folders else ())
        for parent in path.resolve().parents
    }
    for source in inputs:
        if not (identity := _identity(source)):
            continue
        output = existing.get(identity) or around.get(identity)
        if output:
            raise SpkgmmError(
                f"writing {output} would overwrite an input, {source}; name another output"
            )


def _identity(path: Path | str) -> tuple[int, int] | None:
    try:
        state = os.stat(path)  # noqa: PTH116 - making a Path would double the cost
    except (OSError, ValueError):
        return None
    return state.st_dev, state.st_ino
