"""What `evaluate` and `compare-scores` print."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from spkgmm.evaluation.figures import Figures, Interval
from spkgmm.report.blocks import Cell, Table, cell
from spkgmm.steps.evaluation import Evaluation

_METRICS = {
    "eer": ("EER %", ".2f"),
    "min_dcf": ("minDCF", ".4f"),
    "act_dcf": ("actDCF", ".4f"),
    "cllr": ("Cllr", ".4f"),
    "min_cllr": ("minCllr", ".4f"),
    "identification_rate": ("ID %", ".2f"),
}
_CELLS = {
    "matched": "matched (same, same)",
    "cross": "cross (different, different)",
    "worst": "worst (different, same)",
    "best": "best (same, different)",
}


def document(result: Evaluation) -> dict[str, Any]:
    """The object that `--json` prints."""
    overall = result.overall
    found = _keys(overall)
    found["trials"] = overall.targets + overall.nontargets
    found |= {"unscored": result.unscored, "prior": result.prior}
    if result.cells:
        found["cells"] = {name: _keys(figures) for name, figures in result.cells.items()}
        found["language_pairs"] = [
            {"enrolment": enrolment, "test": test, **_keys(figures)}
            for (enrolment, test), figures in result.language_pairs.items()
        ]
    for label, groups in result.by.items():
        found.setdefault("by", {})[label] = {name: _keys(each) for name, each in groups.items()}
    return found


def comparison_document(names: Sequence[str], results: Sequence[Evaluation]) -> dict[str, Any]:
    """The second system's differences from the first, and then every system in full."""
    systems = [{"name": name, **document(each)} for name, each in zip(names, results, strict=True)]
    differences = {key: each for key, each in systems[1].items() if key.endswith("_difference")}
    return differences | {"systems": systems}


def evaluation_table(result: Evaluation) -> Table:
    rows = [
        [Cell(group), Cell(str(figures.targets)), Cell(str(figures.nontargets))]
        + [_figure(figures, metric) for metric in _METRICS]
        for group, figures in _groups(result)
    ]
    header = ["", "targets", "non-targets", *(title for title, _ in _METRICS.values())]
    return Table(_caption(result), header, rows)


def comparison_table(names: Sequence[str], results: Sequence[Evaluation]) -> Table:
    rows = []
    for by_system in zip(*map(_groups, results), strict=True):
        for name, (group, figures) in zip(names, by_system, strict=True):
            eer, *others = (
                _figure(figures, each) for each in ("eer", "min_dcf", "cllr", "min_cllr")
            )
            difference = cell(figures.differences.get("eer"), "+.2f")
            rows.append([Cell(group), Cell(name), eer, difference, *others])
    header = ["Trials", "System", "EER %", "EER difference", "minDCF", "Cllr", "minCllr"]
    caption = f"{_caption(results[0])}. Differences are paired: each system less {names[0]}"
    return Table(caption, header, rows, labels=2)


def _caption(result: Evaluation) -> str:
    unscored = f", leaving out {result.unscored} unscored trials" if result.unscored else ""
    cells = ". A cell gives the language of its targets, then of its non-targets" * bool(
        result.cells
    )
    return (
        f"EER of the ROC convex hull; costs normalised, at prior {result.prior:g}; 95% intervals "
        f"from resampling {result.overall.speakers} speaker(s){unscored}{cells}"
    )


def _groups(result: Evaluation) -> Iterator[tuple[str, Figures]]:
    yield "all trials", result.overall
    for (enrolment, test), figures in result.language_pairs.items():
        yield f"enrol {enrolment}, test {test}", figures
    yield from ((_CELLS[name], figures) for name, figures in result.cells.items())
    for label, groups in result.by.items():
        yield from ((f"{label} {value}", figures) for value, figures in groups.items())


def _figure(figures: Figures, metric: str) -> Cell:
    value = getattr(figures, metric)
    found = None if value is None else figures.intervals.get(metric, Interval(value))
    return cell(found, _METRICS[metric][1])


def _keys(figures: Figures) -> dict[str, Any]:
    keys = asdict(figures)
    differences = keys.pop("differences")
    return keys | {f"{metric}_difference": each for metric, each in differences.items()}
