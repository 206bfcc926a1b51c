"""Findings laid out as tables."""

from dataclasses import replace

from spkgmm.experiments.results import Findings, Outcome, Row
from spkgmm.report import published
from spkgmm.report.blocks import Cell, Table, cell, chance_mark

_FULL_SHADE_EER = 50
_FORMS = {
    "eer_difference": "+.1f",
    **dict.fromkeys(["min_dcf", "act_dcf", "cllr", "min_cllr"], ".2f"),
}


def of(outcome: Outcome) -> list[Table]:
    """An experiment's main tables, then any that its paper published."""
    findings = outcome.findings
    if outcome.analysis == "mismatch":
        return filled(
            cost(findings), sessions(findings), differences(findings), *matrices(findings)
        )
    layouts = {
        "words": words,
        "sessions": sessions,
        "verification": verification,
        "identification": identification,
        "variability": variability,
    }
    theirs = [published.TABLES[outcome.name]] if outcome.name in published.TABLES else []
    return [layouts[outcome.analysis](findings), *theirs]


def filled(*tables: Table) -> list[Table]:
    """The tables that have a figure in them."""
    return [table for table in tables if table.rows and table.header[table.labels :]]


def cost(findings: Findings) -> Table:
    columns = {
        "EER, same": ("eer", "matched"),
        "EER, other": ("eer", "cross"),
        "EER rise": ("eer", "cost"),
        "Identified, same": ("identification", "matched"),
        "Identified, other": ("identification", "cross"),
        "Identified, fall": ("identification", "cost"),
    }
    return _by_system(findings, "Tested in the same language as enrolled, or another (%)", columns)


def differences(findings: Findings) -> Table:
    columns = {
        "Same language": ("eer_difference", "matched"),
        "Other language": ("eer_difference", "cross"),
    }
    return _by_system(findings, f"EER less that of {findings.reference}, paired (points)", columns)


def splits(findings: Findings) -> Table:
    numbers = findings.distinct("split")
    rows = [
        [Cell(system), Cell(language)]
        + [cell(findings.find(system=system, condition=condition, split=each)) for each in numbers]
        for system in findings.distinct("system")
        for condition, language in (("matched", "same"), ("cross", "other"))
        if findings.distinct("split", system=system, condition=condition)
    ]
    header = ["System", "Language", *(f"Split {each}" for each in numbers)]
    return Table("EER (%) on each split into enrolment and test", header, rows, labels=2)


def losses(findings: Findings) -> Table:
    columns = {noun.title(): (f"lost_{noun}", "") for noun in ("speakers", "utterances", "trials")}
    table = _by_system(findings, "Lost from each system's figures", columns)
    return replace(table, rows=[row for row in table.rows if any(c.text != "0" for c in row[1:])])


def calibration(findings: Findings) -> Table:
    columns = {
        "Cllr": ("cllr", "pooled"),
        "Minimum Cllr": ("min_cllr", "pooled"),
        "actDCF, same": ("act_dcf", "matched"),
        "actDCF, other": ("act_dcf", "cross"),
    }
    return _by_system(findings, "Calibration, overall and by the language of the test", columns)


def sessions(findings: Findings) -> Table:
    columns = {"Same session": ("eer", "same-session"), "Other session": ("eer", "other-session")}
    return _by_system(findings, "EER (%) by the session of the test", columns)


def four_cells(findings: Findings) -> Table:
    columns = {
        "EER same / same": ("eer", "matched"),
        "EER other / other": ("eer", "cross"),
        "EER other / same": ("eer", "worst"),
        "EER same / other": ("eer", "best"),
        "minDCF same / same": ("min_dcf", "matched"),
        "minDCF other / other": ("min_dcf", "cross"),
    }
    caption = "The four cells, by the language of targets / non-targets (EER in %)"
    return _by_system(findings, caption, columns)


def words(findings: Findings) -> Table:
    columns = {
        "EER, same words": ("eer", "same-words"),
        "EER, other words": ("eer", "other-words"),
        "EER, other language": ("eer", "other-language"),
        "Words add": ("eer", "cost-of-words"),
        "Language adds": ("eer", "cost-of-language"),
        "Identified, same words": ("identification", "same-words"),
        "Identified, other words": ("identification", "other-words"),
        "Identified, other language": ("identification", "other-language"),
    }
    return _by_system(findings, "Enrolled on half of one language's words (%)", columns)


def matrices(findings: Findings) -> list[Table]:
    return [_matrix(findings, "eer"), _matrix(findings, "identification")]


def _matrix(findings: Findings, metric: str) -> Table:
    """Enrolment language by test language, for every system."""
    pairs = findings.select(condition="pair", metric=metric)
    found = {(row.system, row.enrol_language, row.test_language): row for row in pairs}
    tests = sorted({row.test_language for row in pairs})
    rows = [
        [Cell(system), Cell(enrolled), *(_shaded(found.get((system, enrolled, t))) for t in tests)]
        for system, enrolled in dict.fromkeys(key[:2] for key in found)
    ]
    name = "EER" if metric == "eer" else "Identified"
    header = ["System", "Enrolled in", *(f"Tested in {language}" for language in tests)]
    return Table(f"{name} (%) by language", header, rows, labels=2)


def verification(findings: Findings) -> Table:
    rows = []
    for row in findings.select(condition="averaged"):
        pooled = findings.find(
            system=row.system, condition="pooled", test_language=row.test_language
        )
        figures = [cell(each, mark=chance_mark(findings, each)) for each in (row, pooled)]
        rows.append([Cell(row.system), Cell(row.test_language), *figures])
    header = ["System", "Language", "Averaged: a threshold per model", "Pooled: one threshold"]
    return Table("EER (%)", header, rows, labels=2)


def identification(findings: Findings) -> Table:
    order = ["matched", "cross", "bilingual"]
    ordered = sorted(findings.rows, key=lambda row: order.index(row.condition))
    pairs = list(dict.fromkeys(map(_pair, ordered)))
    found = {(row.system, row.components, _pair(row)): row for row in findings.rows}
    rows = [
        [Cell(system), Cell(count), *(cell(found.get((system, count, pair))) for pair in pairs)]
        for system, count in dict.fromkeys(key[:2] for key in found)
    ]
    caption = "Ours: identification rate (%), enrolment → test"
    return Table(caption, ["System", "Components", *pairs], rows, labels=2)


def variability(findings: Findings) -> Table:
    systems = findings.distinct("system")
    gains = findings.distinct("system", metric="gain")
    found = {(r.condition, r.test_language, r.system, r.metric == "gain"): r for r in findings.rows}
    rows = [
        [
            *map(Cell, labels),
            *(cell(found.get((*labels, system, False)), ".2f") for system in systems),
            *(cell(found.get((*labels, system, True)), "+.0f") for system in gains),
        ]
        for labels in dict.fromkeys(key[:2] for key in found)
    ]
    gain_titles = ["Gain, %"] if len(gains) == 1 else [f"Gain of {each}, %" for each in gains]
    header = ["Divergence", "Language", *systems, *gain_titles]
    return Table(
        "Ours: Kullback-Leibler divergence in nats, and its ratios", header, rows, labels=2
    )


def _by_system(findings: Findings, caption: str, columns: dict[str, tuple[str, str]]) -> Table:
    """A row for each system, and a column for each (metric, condition) that has a figure."""
    columns = {k: v for k, v in columns.items() if findings.find(metric=v[0], condition=v[1])}
    rows = []
    for system in findings.distinct("system"):
        found = [findings.find(system=system, metric=m, condition=c) for m, c in columns.values()]
        if any(found):
            figures = [cell(row, _form(row), mark=chance_mark(findings, row)) for row in found]
            rows.append([Cell(system), *figures])
    return Table(caption, ["System", *columns], rows)


def _form(row: Row | None) -> str:
    metric = row.metric if row else ""
    return ".0f" if metric.startswith("lost") else _FORMS.get(metric, ".1f")


def _shaded(row: Row | None) -> Cell:
    """The worse the figure, the darker."""
    if row is None:
        return cell(row)
    error = row.value / _FULL_SHADE_EER if row.metric == "eer" else 1 - row.value / 100
    return cell(row, shade=error)


def _pair(row: Row) -> str:
    return f"{row.enrol_language} → {row.test_language}"
