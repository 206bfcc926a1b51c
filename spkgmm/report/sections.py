"""Each experiment's part of the page: what it says, and which charts and tables show it."""

from collections.abc import Iterator

from spkgmm.experiments.results import Findings, Outcome
from spkgmm.report import mismatch_charts, published, tables, verification_chart
from spkgmm.report.blocks import Section, in_words
from spkgmm.report.canvas import Canvas


def sections(outcome: Outcome, canvas: Canvas) -> list[Section]:
    findings = outcome.findings
    if outcome.skipped:
        return [Section(outcome.name, outcome.title, f"Skipped: {outcome.skipped}.")]
    if outcome.analysis == "mismatch":
        return list(_mismatch(outcome, canvas))
    lead, charts = [published.CLAIMS.get(outcome.name, "")], []
    if outcome.analysis == "words":
        lead.append(
            "A change of language is also a change of words. Here each model hears half of one "
            "language's vocabulary, so the other half shows what new words cost by themselves."
        )
        charts.append(mismatch_charts.words(canvas, findings))
    elif outcome.analysis == "verification" and findings.find(condition="averaged"):
        lead += _gaps(findings)
        charts.append(verification_chart.chart(canvas, findings))
    shown = tables.of(outcome)
    return [Section(outcome.name, outcome.title, " ".join(lead), charts, shown, findings.notes)]


def _mismatch(outcome: Outcome, canvas: Canvas) -> Iterator[Section]:
    name, findings = outcome.name, outcome.findings
    cost, *matrices = tables.of(outcome)
    chart = mismatch_charts.cost(canvas, findings)
    yield Section(name, outcome.title, _answer(findings), [chart], [cost], findings.notes)
    yield Section(
        f"{name}-matrix",
        "Language by language",
        "The matrices pair each enrolment language with each test language. Of the four cells, "
        "other / same is usually hardest: the true speaker changes language, and impostors do not.",
        tables=[*matrices, tables.four_cells(findings)],
    )
    yield Section(
        f"{name}-scores",
        "DET curves and score distributions",
        "A system with no background model scores by raw likelihood, which depends on what is "
        "said. It can rank speakers well and still verify badly at one threshold.",
        [
            mismatch_charts.det_curves(canvas, findings),
            mismatch_charts.distributions(canvas, findings),
        ],
    )
    charts = [mismatch_charts.speakers(canvas, findings)]
    yield Section(f"{name}-speakers", "Errors by speaker", charts=charts)


def _answer(findings: Findings) -> str:
    """The systems that do best and worst across languages, in words."""
    eers = {(r.system, r.condition): r.value for r in findings.select(metric="eer", speaker="")}
    costed = findings.distinct("system", metric="eer", condition="cost")
    if not costed:
        return (
            "No speaker is tested in a second language (utt2lang), so that cost cannot be "
            "measured here. These are the results within one language."
        )
    best, *others = (
        f"from {eers[system, 'matched']:.1f}% to {eers[system, 'cross']:.1f}% "
        f"with the {system} system"
        for system in sorted(costed, key=lambda system: eers[system, "cross"])
    )
    answer = f"When speakers change language, the equal error rate goes {best}"
    if not others:
        return f"{answer}."
    return f"{answer} (the best here), and {others[-1]} (the worst)."


def _gaps(findings: Findings) -> Iterator[str]:
    """Our side of each of Qing and Chen's claims."""
    first = findings.select(condition="averaged")[0]
    for row in findings.select(condition="minus-first-system", test_language=first.test_language):
        yield f"Here {row.system} minus {first.system} is {in_words(row)}."
    if len(findings.distinct("system")) == 1:
        for row in findings.select(condition="minus-first-language"):
            yield f"Here {row.test_language} minus {first.test_language} is {in_words(row)}."
