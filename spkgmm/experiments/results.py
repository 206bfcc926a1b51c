"""What experiments find, in the tidy form that results.csv and the report are made from."""

import json
from dataclasses import asdict, dataclass, field, replace

from spkgmm.evaluation.jackknife import Estimate

CHOSEN = "chosen"  # in place of a mixture count: whichever did best in development
_CHANCE_EER = 45  # guessing gives a little under 50, as the EER is that of a convex hull
_POOR_EER = 35  # below this, an interval that reaches chance shows only that speakers are few


@dataclass(frozen=True)
class Row:
    """One figure. Labels that do not apply are empty; `low` to `high` is a 95% interval."""

    system: str = ""
    components: str = ""
    condition: str = ""
    enrol_language: str = ""
    test_language: str = ""
    speaker: str = ""
    word: str = ""
    metric: str = ""
    value: float = 0.0
    low: float | None = None
    high: float | None = None
    split: str = ""  # the rotation, for a figure of that one alone

    def but(self, **labels: str) -> "Row":
        return replace(self, **labels)  # type: ignore[arg-type]

    def showing(self, metric: str, figure: Estimate | float | None) -> list["Row"]:
        """These labels with a figure; no row for a figure that the trials do not define."""
        if not isinstance(figure, Estimate):
            return [] if figure is None else [replace(self, metric=metric, value=figure)]
        low, high = figure.interval or (None, None)
        return [replace(self, metric=metric, value=figure.value, low=low, high=high)]


@dataclass(frozen=True)
class Curve:
    kind: str
    system: str
    condition: str
    x: tuple[float, ...]
    y: tuple[float, ...]


@dataclass(frozen=True)
class Findings:
    rows: tuple[Row, ...] = ()
    curves: tuple[Curve, ...] = ()
    notes: tuple[str, ...] = ()
    at_chance: tuple[tuple[str, str], ...] = ()  # (system, condition): no better than guessing
    reference: str = ""  # the system that each `eer_difference` is measured from

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(
            self.rows + other.rows,
            self.curves + other.curves,
            self.notes + other.notes,
            self.at_chance + other.at_chance,
            self.reference or other.reference,
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: bytes) -> "Findings":
        stored = json.loads(text)
        return cls(
            tuple(Row(**each) for each in stored["rows"]),
            tuple(Curve(**each) for each in stored["curves"]),
            tuple(stored["notes"]),
            tuple((system, condition) for system, condition in stored["at_chance"]),
            stored["reference"],
        )

    def with_chance_marked(self) -> "Findings":
        """Mark each poor EER whose interval reaches that of guessing."""
        eers = self.select(metric="eer", speaker="", word="", split="")
        guessing = [
            (row.system, row.condition)
            for row in eers
            if not row.condition.startswith(("pair", "cost", "minus"))
            and row.value >= _POOR_EER
            and (row.high or row.value) >= _CHANCE_EER
        ]
        return replace(self, at_chance=tuple(dict.fromkeys(guessing)))

    def select(self, **labels: str) -> list[Row]:
        return [row for row in self.rows if all(getattr(row, k) == v for k, v in labels.items())]

    def find(self, **labels: str) -> Row | None:
        """The row with these labels that is not about one speaker, word or split, unless asked."""
        return next(iter(self.select(**{"speaker": "", "word": "", "split": "", **labels})), None)

    def distinct(self, label: str, **labels: str) -> list[str]:
        """The values that a label takes in the rows with `labels`, in order of appearance."""
        values = (getattr(row, label) for row in self.select(**labels))
        return list(dict.fromkeys(filter(None, values)))


@dataclass(frozen=True)
class Outcome:
    """One experiment's findings, or the reason why it was skipped."""

    name: str
    title: str
    analysis: str
    findings: Findings = Findings()
    skipped: str = ""


@dataclass(frozen=True)
class Results:
    """Everything that the report shows."""

    speakers: int
    utterances: int
    speech_minutes: float
    languages: list[str]
    synthetic: bool
    caveats: list[str]  # the corpus's own
    omissions: list[str]
    outcomes: list[Outcome]
    corpus: str = ""
    optimistic: str = ""  # why, if enrolment and test may share a sitting
    provenance: dict[str, str] = field(default_factory=dict)  # command, versions and settings
