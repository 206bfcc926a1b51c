"""The blocks that the page and the terminal summary are built from."""

from dataclasses import dataclass, field

from spkgmm.evaluation.figures import Interval
from spkgmm.experiments.results import Findings, Row

ABSENT = "\N{EN DASH}"
CHANCE_MARK = "\N{DAGGER}"


@dataclass(frozen=True)
class Cell:
    text: str
    low: str = ""
    high: str = ""
    shade: float = 0.0  # 0 to 1
    mark: str = ""

    @property
    def interval(self) -> str:
        return f"{self.low} to {self.high}" if self.low else ""


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[Cell]]
    labels: int = 1  # leading columns that name the row
    published: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    svg: str
    pdf: bytes


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    lead: str = ""
    charts: list[Chart] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    notes: tuple[str, ...] = ()


def cell(row: Row | Interval | None, form: str = ".1f", shade: float = 0.0, mark: str = "") -> Cell:
    """A figure with its interval, in a format such as `+.1f`."""
    if row is None:
        return Cell(ABSENT)
    form = form.replace(".", "z.")  # no negative zero
    low, high = ("" if end is None else f"{end:{form}}" for end in (row.low, row.high))
    return Cell(f"{row.value:{form}}", low, high, shade, mark)


def chance_mark(findings: Findings, row: Row | None) -> str:
    """A system that verifies at chance with one threshold may still identify well."""
    if not row or row.metric == "identification":
        return ""
    return CHANCE_MARK if (row.system, row.condition) in findings.at_chance else ""
