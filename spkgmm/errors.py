"""Errors that are the user's to fix. The command prints them without a traceback."""

from collections.abc import Iterable


class SpkgmmError(Exception):
    """Bad input. The message names the file, line or key, and the remedy."""


def examples(items: Iterable[object], limit: int = 5) -> str:
    """Name the first few items and count the rest, for use in a message."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def itemised(heading: str, problems: Iterable[str], remedy: str) -> SpkgmmError:
    """One error that lists every problem, so that one run finds them all."""
    return SpkgmmError("\n".join([f"{heading}:", *(f"  {line}" for line in problems), remedy]))
