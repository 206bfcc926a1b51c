"""Each experiment's part of the page: what it says, and which charts and tables show it."""

from collections.abc import Iterator

from spkgmm.experiments.results import Findings, Outcome, Row
from spkgmm.report import answers, charts, published, tables
from spkgmm.report.blocks import Chart, Section
from spkgmm.report.canvas import Canvas

_WORDS = (
    "A change of language is also a change of words. Here each model hears half of one language's "
    "vocabulary, so the other half shows what new words cost by themselves."
)


def sections(outcome: Outcome, canvas: Canvas) -> list[Section]:
    name, findings = outcome.name, outcome.findings
    if outcome.skipped:
        return [Section(name, f"{outcome.title} (skipped)", f"Skipped: {outcome.skipped}.")]
    if outcome.analysis == "mismatch":
        return [each for each in _mismatch(outcome, canvas) if each.charts or each.tables]
    lead, drawn = [published.CLAIMS.get(name, "")], []
    if outcome.analysis == "words":
        lead.append(_WORDS)
        drawn = _bars(canvas, findings, ["same-words", "other-words", "other-language"])
    elif outcome.analysis == "verification" and findings.find(condition="averaged"):
        lead += answers.gaps(findings)
        drawn = list(_verification_charts(canvas, findings))
    notes = answers.notes(findings)
    return [Section(name, outcome.title, " ".join(lead).strip(), drawn, tables.of(outcome), notes)]


def _mismatch(outcome: Outcome, canvas: Canvas) -> Iterator[Section]:
    name, findings = outcome.name, outcome.findings
    conditions = [each for each in ("matched", "cross") if findings.find(condition=each)]
    crosses = "cross" in conditions
    yield Section(
        name,
        outcome.title if crosses else "How well speakers are recognised",
        answers.answer(findings),
        _bars(canvas, findings, conditions),
        tables.filled(tables.cost(findings), tables.losses(findings)),
        answers.notes(findings),
    )
    yield Section(
        f"{name}-sessions",
        "Same session, or another",
        "The same models, tested in a session that they enrolled in and in another. Only the "
        "second says what to expect on another day.",
        _bars(canvas, findings, ["same-session", "other-session"]),
        tables.filled(tables.sessions(findings)),
    )
    yield Section(
        f"{name}-comparison",
        "The systems compared",
        answers.comparison(findings),
        [charts.det_curves(canvas, findings, condition) for condition in conditions],
        tables.filled(tables.differences(findings), tables.splits(findings)),
    )
    calibrated = any(curve.kind == "calibration" for curve in findings.curves)
    plots = [charts.calibration, charts.distributions] if calibrated else [charts.distributions]
    yield Section(
        f"{name}-scores",
        "Scores and calibration",
        "A calibrated system's scores can be trusted as likelihood ratios where its cost is near "
        "that of the best threshold. A system with no background model scores by raw likelihood, "
        "which depends on what is said: it can rank speakers well and still verify badly.",
        [draw(canvas, findings) for draw in plots],
        tables.filled(tables.calibration(findings)),
    )
    if crosses:
        yield Section(
            f"{name}-matrix",
            "Language by language",
            "The matrices pair each enrolment language with each test language. Of the four cells, "
            "other / same is usually hardest: the true speaker changes language, and impostors do "
            "not.",
            tables=tables.filled(*tables.matrices(findings), tables.four_cells(findings)),
        )
    by_speaker = [
        charts.dots(
            canvas,
            f"EER of each speaker's models, {charts.CONDITIONS[condition][0]}",
            _series(findings.select(condition=condition), "system", "speaker"),
        )
        for condition in conditions
    ]
    yield Section(f"{name}-speakers", "Errors by speaker", charts=by_speaker)


def _bars(canvas: Canvas, findings: Findings, conditions: list[str]) -> list[Chart]:
    return [
        charts.bars(canvas, findings, metric, conditions)
        for metric in ("eer", "identification")
        if any(findings.find(metric=metric, condition=each) for each in conditions)
    ]


def _verification_charts(canvas: Canvas, findings: Findings) -> Iterator[Chart]:
    """Qing and Chen compare systems in the first language, or one system's languages."""
    systems = findings.distinct("system", condition="averaged")
    language = findings.distinct("test_language", condition="averaged")[0]
    if len(systems) > 1:
        title, series, rows = (
            f"EER in {language}",
            "system",
            findings.select(test_language=language),
        )
    else:
        title, series, rows = f"EER of {systems[0]}", "test_language", list(findings.rows)
    for label in ("speaker", "word"):
        if found := _series(rows, series, label):
            yield charts.dots(canvas, f"{title}, by {label}", found)


def _series(rows: list[Row], series: str, label: str) -> dict[str, dict[str, Row]]:
    found: dict[str, dict[str, Row]] = {}
    for row in rows:
        if getattr(row, label):
            found.setdefault(getattr(row, series), {})[getattr(row, label)] = row
    return found
