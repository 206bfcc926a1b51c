"""Which columns a trial list or score file has, from a header, an option or its first lines."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from statistics import mode

from spkgmm.errors import SpkgmmError
from spkgmm.evaluation.columns import SPACE, ColumnFile, Layout, split_fields

SEPARATORS = ("\t", ";", ",", SPACE)
TITLE_LINES = 20

_TARGET, _NONTARGET = "target|tgt", "non[-_]?target|imp|impostor"
TARGET = re.compile(f"{_TARGET}|1|true", re.I)
LABEL = re.compile(f"{_TARGET}|{_NONTARGET}|1|0|true|false", re.I)
_ID = re.compile(f"(?!({_TARGET}|{_NONTARGET})$).+", re.I)
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?([\d.,]*\d[.,]?(e[-+]?\d+)?|nan|inf(inity)?)", re.I)

_CONTENTS = {
    "model": _ID,
    "test": _ID,
    "side": re.compile("[ab]", re.I),
    "label": LABEL,
    "score": _NUMBER,
}
_HEADINGS = {
    "model": "(model|speaker|enroll?(ment)?)(id)?",
    "test": "(seg(ment)?|test(segment)?|utt(erance)?)(id)?",
    "side": "(seg(ment)?|test)?(side|channel)(id)?",
    "label": "(target|trial)type|label",
    "score": "llr|score",
}


@dataclass(frozen=True)
class Kind:
    """A kind of file: the columns that it needs, and the orders in which they are recognised."""

    name: str
    option: str
    needed: tuple[str, ...]
    orders: tuple[str, ...]

    @property
    def remedy(self) -> str:
        return (
            f"write each line as `{self.orders[0].upper().removesuffix(' ...')}`, or name the "
            f"columns in a header or an option, such as {self.option} '{self.orders[1]}'"
        )


TRIAL_LIST = Kind(
    "trial list",
    "--trial-columns",
    ("model", "test"),
    (
        "model test label ...",
        "label model test",
        "model test side label ...",
        "model test score label",
        "model test",
    ),
)
SCORE_FILE = Kind(
    "score file",
    "--score-columns",
    ("model", "test", "score"),
    (
        "model test score",
        "score model test",
        "model test score label",
        "model test label score",
        "label model test score",
        "model test side score",
    ),
)


def find_layout(
    file: ColumnFile, kind: Kind, columns: str | None = None, ids: Container[str] = ()
) -> Layout:
    """`columns` names the columns in order. The `ids` of a trial list tell ids from scores."""
    orders, header = kind.orders, _header(file)
    if columns:
        names = re.split(r"[\s,]+", columns.strip())
        if not (roles := _roles(names)).keys() >= set(kind.needed):
            raise SpkgmmError(f"{kind.option} must name {', '.join(kind.needed)}, once each")
        if header:
            return Layout(header.width, roles, header.separator, header.skipped_lines)
        orders = (" ".join(names),)
    elif header and header.columns.keys() >= set(kind.needed):
        return header
    for separator, rows in _ways_to_split(file.head):
        fits = {order: _fit(order.split(), rows, ids) for order in orders}
        best = [order for order in orders if fits[order] == max(fits.values()) and fits[order][0]]
        if len(best) == 1:
            return Layout(len(rows[0]), _roles(best[0].split()), separator)
        if best:
            raise SpkgmmError(
                f"{file.path} is ambiguous: {_first_row(file)}; say which columns it has, with "
                + " or ".join(f"{kind.option} '{order}'" for order in best)
            )
    raise SpkgmmError(f"{file.path} is not a {kind.name}: {_first_row(file)}; {kind.remedy}")


def _header(file: ColumnFile) -> Layout | None:
    """The layout that a header gives. Lines above it are a title, unless they look like data."""
    for number, line in enumerate(file.head[:TITLE_LINES], 1):
        for separator in SEPARATORS:
            fields = split_fields(line, separator)
            roles = _roles(fields)
            if roles.keys() >= {"model", "test"} and (len(roles) > 2 or not _has_value(fields)):
                above = [split_fields(title, separator) for title in file.head[: number - 1]]
                if not any(_has_value(row) for row in above if len(row) == len(fields)):
                    below = (split_fields(row, separator) for row in file.head[number:])
                    if "side" in roles and not _holds_sides(below, roles["side"]):
                        del roles["side"]  # a channel may also be `telephone`
                    return Layout(len(fields), roles, separator, number)
    return None


def _holds_sides(rows: Iterable[list[str]], column: int) -> bool:
    return {row[column].lower() for row in rows if row[column:]} <= {"a", "b", ""}


def _roles(headings: Sequence[str]) -> dict[str, int]:
    """The column of each role that exactly one heading names."""
    names = [re.sub(r"[\s_#-]", "", heading).lower() for heading in headings]
    found = {
        role: [column for column, name in enumerate(names) if re.fullmatch(pattern, name)]
        for role, pattern in _HEADINGS.items()
    }
    return {role: columns[0] for role, columns in found.items() if len(columns) == 1}


def _has_value(fields: list[str]) -> bool:
    return any(LABEL.fullmatch(field) or _NUMBER.fullmatch(field) for field in fields)


def _ways_to_split(head: list[str]) -> list[tuple[str, list[list[str]]]]:
    """Each separator with its rows of the usual width; last, any leaving quotes or spaces."""
    ways = []
    for separator in SEPARATORS:
        if rows := [fields for line in head if (fields := split_fields(line, separator))]:
            width = mode(map(len, rows))
            ways.append((separator, [row for row in rows if len(row) == width]))
    return sorted(ways, key=lambda way: [mark in "".join(way[1][0]) for mark in ('"', SPACE)])


def _fit(names: list[str], rows: list[list[str]], ids: Container[str]) -> tuple[int, int]:
    """How many rows can have these columns and then, to break ties, how likely their ids are."""
    width = len(rows[0])
    if not (width >= len(names) - 1 if names[-1] == "..." else width == len(names)):
        return 0, 0
    roles = _roles(names)
    for role, column in roles.items():
        rows = [row for row in rows if _CONTENTS[role].fullmatch(row[column])]
    named = [row[roles[role]] for row in rows for role in ("model", "test")]
    fractions = [name for name in named if _NUMBER.fullmatch(name) and not name.isdecimal()]
    return len(rows), 2 * sum(name in ids for name in named) - len(fractions)


def _first_row(file: ColumnFile) -> str:
    for number, line in enumerate(file.head, 1):
        if split_fields(line, SPACE):
            return f"line {number} is {line[:200]!r}"
    return "it is empty"
