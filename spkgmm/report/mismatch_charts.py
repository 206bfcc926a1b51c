"""Charts that set tests in the enrolment language against tests in another."""

from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spkgmm.arrays import Floats
from spkgmm.experiments.results import Findings, Row
from spkgmm.report.blocks import Chart
from spkgmm.report.canvas import INK, MUTED, OTHER, SAME, Canvas, legend, shortened

_LANGUAGES = {"matched": ("same language", SAME), "cross": ("other language", OTHER)}
_WORDS = {
    "same-words": ("same words", SAME),
    "other-words": ("other words", "#76828f"),
    "other-language": ("other language", OTHER),
}
_METRICS = {
    "eer": "Equal error rate (lower is better)",
    "identification": "Speakers identified (higher is better)",
}
_DET_TICKS = [0.1, 1, 5, 20, 50]
_MOST_SPEAKERS = 40
_MOST_COLUMNS = 4


def cost(canvas: Canvas, findings: Findings) -> Chart:
    return _bars(canvas, "Enrolled in one language, tested in…", findings, _LANGUAGES)


def words(canvas: Canvas, findings: Findings) -> Chart:
    return _bars(canvas, "Enrolled on some words, tested on…", findings, _WORDS)


def det_curves(canvas: Canvas, findings: Findings) -> Chart:
    def draw(figure: Figure) -> None:
        ticks = _deviates(np.array(_DET_TICKS) / 100)
        limits = tuple(_deviates(np.array([0.0005, 0.75])))
        for system, axes in _panels(figure, findings):
            axes.plot(limits, limits, color=MUTED, linewidth=0.6, linestyle=":")
            for curve in findings.curves:
                if (curve.kind, curve.system) == ("det", system):
                    label, colour = _LANGUAGES[curve.condition]
                    points = _deviates(np.array([curve.x, curve.y]))
                    axes.plot(*points, color=colour, linewidth=2, label=label)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_ticks(ticks, [f"{tick:g}" for tick in _DET_TICKS])
            axes.set(xlim=limits, ylim=limits, xlabel="False alarms, %")
            axes.grid()
        figure.axes[0].set_ylabel("Misses, %")
        legend(figure, figure.axes[0])

    return canvas.chart("Detection error trade-off", 2.9 * _grid(findings)[0], draw)


def distributions(canvas: Canvas, findings: Findings) -> Chart:
    def draw(figure: Figure) -> None:
        for system, axes in _panels(figure, findings):
            for curve in findings.curves:
                if curve.kind != "det" and curve.system == system:
                    label, colour = _LANGUAGES[curve.condition]
                    filled = curve.kind == "target"
                    label = f"{'targets' if filled else 'non-targets'}, {label}"
                    alpha = 0.45 if filled else 1
                    axes.stairs(
                        curve.y, curve.x, fill=filled, color=colour, label=label, alpha=alpha
                    )
            axes.set(yticks=[], xlabel="Score")
            axes.spines["left"].set_visible(False)
        legend(figure, figure.axes[0])

    return canvas.chart("Scores", 2.4 * _grid(findings)[0], draw)


def speakers(canvas: Canvas, findings: Findings) -> Chart:
    eers = {(r.system, r.condition, r.speaker): r.value for r in findings.rows if r.speaker}
    totals = dict.fromkeys(findings.distinct("speaker"), 0.0)
    for (_, _, speaker), eer in eers.items():
        totals[speaker] += eer
    names = sorted(totals, key=totals.__getitem__, reverse=True)[:_MOST_SPEAKERS]

    def draw(figure: Figure) -> None:
        places = np.arange(len(names))
        for number, (system, axes) in enumerate(_panels(figure, findings)):
            values = {
                condition: [eers.get((system, condition, name), np.nan) for name in names]
                for condition in _LANGUAGES
                if findings.select(condition=condition)
            }
            ends = list(values.values())
            axes.hlines(places, ends[0], ends[-1], color="#c5ccd6")
            for condition, found in values.items():
                label, colour = _LANGUAGES[condition]
                axes.plot(found, places, "o", color=colour, markersize=4.5, label=label)
            axes.set(xlim=(-2, 52), ylim=(len(names) - 0.4, -0.6), xlabel="EER, %", yticks=[])
            axes.grid(axis="x")
            if number % _grid(findings)[1] == 0:
                axes.set_yticks(places, map(shortened, names), size=8.5)
        legend(figure, figure.axes[0])

    whose = f"the {len(names)} hardest speakers" if len(names) < len(totals) else "each speaker"
    height = (0.9 + 0.15 * len(names)) * _grid(findings)[0]
    return canvas.chart(f"EER of the models of {whose}", height, draw)


def _bars(
    canvas: Canvas, title: str, findings: Findings, conditions: dict[str, tuple[str, str]]
) -> Chart:
    systems = findings.distinct("system")
    conditions = {k: v for k, v in conditions.items() if findings.find(condition=k)}
    thickness = 0.76 / len(conditions)

    def draw(figure: Figure) -> None:
        for axes, metric in zip(figure.subplots(1, 2, sharey=True), _METRICS, strict=True):
            for turn, (condition, (label, colour)) in enumerate(conditions.items()):
                rows = findings.select(metric=metric, condition=condition, speaker="")
                shift = (turn - (len(conditions) - 1) / 2) * thickness
                places = [systems.index(row.system) + shift for row in rows]
                values = [row.value for row in rows]
                axes.barh(places, values, thickness * 0.9, color=colour, label=label)
                for row, place in zip(rows, places, strict=True):
                    _annotate(axes, row, place, colour)
            top = 100 if metric == "identification" else max(1, axes.get_xlim()[1])
            locator = MaxNLocator(6, steps=[1, 2, 5, 10])
            ticks = [tick for tick in locator.tick_values(0, top) if tick <= top]
            axes.set_xticks(ticks, [f"{tick:g}%" for tick in ticks], size=9)
            axes.set(title=_METRICS[metric], xlim=(-0.15 * top, 1.02 * top))
            axes.spines[["bottom", "left"]].set_visible(False)
            axes.grid(axis="x")
        figure.axes[0].set_yticks(range(len(systems)), map(shortened, systems), color=INK, size=12)
        figure.axes[0].invert_yaxis()
        legend(figure, figure.axes[0])

    return canvas.chart(title, 0.7 + len(systems) * (0.14 + 0.25 * len(conditions)), draw)


def _annotate(axes: Axes, row: Row, place: float, colour: str) -> None:
    """A bar's interval, and its value at its foot."""
    if row.low is not None and row.high is not None:
        axes.plot([row.low, row.high], [place, place], color=INK, linewidth=1)
    style: Any = {"ha": "right", "va": "center", "color": colour, "weight": "bold", "size": 11.5}
    axes.annotate(f"{row.value:.1f}%", (0, place), (-6, -0.5), textcoords="offset points", **style)


def _grid(findings: Findings) -> tuple[int, int]:
    count = len(findings.distinct("system"))
    rows = -(-count // _MOST_COLUMNS)
    return rows, max(2, -(-count // rows))


def _panels(figure: Figure, findings: Findings) -> list[tuple[str, Axes]]:
    return [
        (system, figure.add_subplot(*_grid(findings), number, title=shortened(system)))
        for number, system in enumerate(findings.distinct("system"), 1)
    ]


def _deviates(rates: Floats) -> Floats:
    """The normal-deviate scale of DET plots. Rates of 0 and 1 fall just outside the axes."""
    return np.vectorize(NormalDist().inv_cdf)(np.clip(rates, 1e-5, 1 - 1e-5))
