"""Findings put into words. Nothing is concluded from a system that does no better than chance."""

from collections.abc import Iterator

from spkgmm.experiments.results import Findings, Row
from spkgmm.report.blocks import CHANCE_MARK, cell, chance_mark


def answer(findings: Findings) -> str:
    """The systems that do best and worst, across languages if they are tested."""
    if ranking := _ranking(findings, "cross"):
        return f"When speakers change language, the equal error rate {ranking}."
    if not (ranking := _ranking(findings, "matched")):
        return "No system does measurably better than guessing on these trials."
    if _hardest(findings) == "cross":
        return (
            f"Within one language, the equal error rate {ranking}. When speakers change language, "
            "no system does measurably better than guessing."
        )
    return (
        f"The equal error rate {ranking}. No speaker is tested in a second language (utt2lang), so "
        "what that costs cannot be measured here."
    )


def comparison(findings: Findings) -> str:
    """Which systems the paired intervals tell from the reference."""
    condition = _hardest(findings)
    if (findings.reference, condition) in findings.at_chance:
        return (
            f"The reference, {findings.reference}, is at chance, so nothing is shown by beating it."
        )
    verdicts: dict[str, list[str]] = {
        "Better than": [],
        "Not told apart from": [],
        "Worse than": [],
    }
    better, alike, worse = verdicts.values()
    for row in findings.select(metric="eer_difference", condition=condition):
        if not chance_mark(findings, row):
            group = better if (row.high or 0) < 0 else worse if (row.low or 0) > 0 else alike
            group.append(row.system)
    where = " across languages" * (condition == "cross")
    return " ".join(
        f"{verdict} {findings.reference}{where}: {', '.join(systems)}."
        for verdict, systems in verdicts.items()
        if systems
    )


def gaps(findings: Findings) -> Iterator[str]:
    """Our side of each of Qing and Chen's claims."""
    first = findings.select(condition="averaged")[0]
    if any(condition == "averaged" for _, condition in findings.at_chance):
        yield "Here a system is at chance, so these trials can neither confirm nor refute that."
        return
    for row in findings.select(condition="minus-first-system", test_language=first.test_language):
        yield f"Here {row.system} minus {first.system} is {_points(row)}."
    if len(findings.distinct("system")) == 1:
        for row in findings.select(condition="minus-first-language"):
            yield f"Here {row.test_language} minus {first.test_language} is {_points(row)}."


def notes(findings: Findings) -> tuple[str, ...]:
    at_chance = (
        f"{CHANCE_MARK} At chance: not measurably better than guessing, so it shows nothing."
    )
    return (at_chance, *findings.notes) if findings.at_chance else findings.notes


def _ranking(findings: Findings, condition: str) -> str:
    rows = findings.select(metric="eer", condition=condition, speaker="", split="")
    results = []
    for row in sorted(rows, key=lambda row: row.value):
        before = findings.find(system=row.system, metric="eer", condition="matched")
        start = f"goes from {before.value:.1f}% to" if before and condition == "cross" else "is"
        if not chance_mark(findings, row):
            results.append(f"{start} {row.value:.1f}% with {row.system}")
    if results[1:]:
        return f"{results[0]} (the best here), and {results[-1]} (the worst)"
    return "".join(results)


def _hardest(findings: Findings) -> str:
    return "cross" if findings.find(metric="eer", condition="cross") else "matched"


def _points(row: Row) -> str:
    shown = cell(row, "+.1f")
    return f"{shown.text} points" + f" (95% interval {shown.interval})" * bool(shown.interval)
