"""Findings drawn as bars, dots and curves."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from spkgmm.arrays import Floats
from spkgmm.experiments.results import Curve, Findings, Row
from spkgmm.report.blocks import Chart, chance_mark
from spkgmm.report.canvas import INK, LINE, MUTED, Canvas, Legend, wrapped

CONDITIONS = {
    "matched": ("same language", "#1f6fb2"),
    "cross": ("other language", "#d9561c"),
    "same-words": ("same words", "#1f6fb2"),
    "other-words": ("other words", "#76828f"),
    "other-language": ("other language", "#d9561c"),
    "same-session": ("same session", "#1f6fb2"),
    "other-session": ("other session", "#d9561c"),
}

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555"]
_DASHES = ["-", "--", "-.", ":"]
_TITLES = {
    "eer": "Equal error rate, % (lower is better)",
    "identification": "Speakers identified, % (higher is better)",
}
_DET_TICKS = [0.1, 1, 5, 20, 50]
_MOST_DOTS, _LABEL_CHARACTERS = 40, 20


def bars(canvas: Canvas, findings: Findings, metric: str, conditions: Sequence[str]) -> Chart:
    """Each system's name, and under it a bar for each condition."""
    names, rows, line = [], [], 0.0
    for system in findings.distinct("system"):
        names.append((line, wrapped(system, 4.4)))
        line += len(names[-1][1].splitlines()) + 0.65
        for condition in conditions:
            if row := findings.find(system=system, metric=metric, condition=condition):
                rows.append((line, row))
                line += 1.1

    def draw(figure: Figure) -> Legend:
        axes = figure.subplots()
        top = 100 if metric == "identification" else max(1, *(r.high or r.value for _, r in rows))
        backed: Any = {"facecolor": "white", "linewidth": 0, "pad": 0}
        for place, name in names:
            axes.text(-0.14 * top, place, name, va="top", bbox=backed, in_layout=False)
        for place, row in rows:
            colour = CONDITIONS[row.condition][1]
            axes.barh(place, row.value, 0.9, color=colour)
            axes.plot([row.low or 0, row.high or 0], [place, place], color=INK, linewidth=1)
            value = f"{row.value:.1f}{chance_mark(findings, row)}"
            axes.text(
                -0.015 * top, place, value, ha="right", va="center", color=colour, weight="bold"
            )
        axes.set_xticks([tick for tick in axes.get_xticks() if 0 <= tick <= top])
        axes.set(xlim=(-0.14 * top, 1.03 * top), ylim=(line, 0), yticks=[])
        axes.spines[["bottom", "left"]].set_visible(False)
        axes.grid(axis="x")
        shown = (CONDITIONS[row.condition] for _, row in rows)
        return {label: Patch(color=colour) for label, colour in shown}

    return canvas.chart(_TITLES[metric], 0.3 + LINE * line, draw)


def dots(canvas: Canvas, title: str, series: Mapping[str, Mapping[str, Row]]) -> Chart:
    """A line for each label, hardest first, with each series' EER and any interval."""
    totals: dict[str, float] = {}
    for rows in series.values():
        totals |= {label: totals.get(label, 0) + row.value for label, row in rows.items()}
    labels = sorted(totals, key=totals.__getitem__, reverse=True)[:_MOST_DOTS]

    def draw(figure: Figure) -> Legend:
        axes, legend = figure.subplots(), {}
        for turn, (name, rows) in enumerate(series.items()):
            shown = [rows[label] for label in labels if label in rows]
            shift = 0.6 * ((turn + 0.5) / len(series) - 0.5)
            places = np.flatnonzero([label in rows for label in labels]) + shift
            look: Any = {"color": _look(turn)["color"], "marker": "os^D"[turn // len(_COLOURS) % 4]}
            (legend[name],) = axes.plot([r.value for r in shown], places, " ", ms=4, **look)
            lows, highs = [row.low or 0 for row in shown], [row.high or 0 for row in shown]
            axes.hlines(places, lows, highs, color=look["color"], linewidth=0.8)
        axes.set_yticks(range(len(labels)), map(_shortened, labels), size=8.5)
        top = max(1, axes.get_xlim()[1])
        axes.set(xlim=(-0.03 * top, top), ylim=(len(labels) - 0.4, -0.6), xlabel="EER, %")
        axes.grid()
        return legend

    cut = f" (the {len(labels)} hardest of {len(totals)})" * (len(labels) < len(totals))
    return canvas.chart(title + cut, 0.6 + LINE * len(labels), draw)


def det_curves(canvas: Canvas, findings: Findings, condition: str) -> Chart:
    """Every system in one plot."""

    def draw(figure: Figure) -> Legend:
        axes, legend = figure.subplots(), {}
        limits = tuple(_deviates(np.array([0.0005, 0.75])))
        axes.plot(limits, limits, color=MUTED, linewidth=0.6, linestyle=":")
        for curve, look in _curves(findings, "det", condition):
            (legend[curve.system],) = axes.plot(*_deviates(np.array([curve.x, curve.y])), **look)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(_deviates(np.array(_DET_TICKS) / 100), map(str, _DET_TICKS))
        axes.set(xlim=limits, ylim=limits, xlabel="False alarms, %", ylabel="Misses, %")
        axes.grid()
        return legend

    return canvas.chart(f"DET curves, {CONDITIONS[condition][0]}", 4.3, draw)


def calibration(canvas: Canvas, findings: Findings) -> Chart:
    """The normalised Bayes error plot of Brümmer and de Villiers."""

    def draw(figure: Figure) -> Legend:
        axes, legend = figure.subplots(), {}
        for curve, look in _curves(findings, "calibration", "pooled"):
            (legend[curve.system],) = axes.plot(curve.x, curve.y, **look)
        for curve, look in _curves(findings, "calibration-min", "pooled"):
            axes.plot(curve.x, curve.y, **(look | {"linewidth": 0.7}))
        legend["thin: with the best threshold at each prior"] = Line2D([], [], color=INK, lw=0.7)
        legend["deciding by the prior alone"] = axes.axhline(1, color=MUTED, lw=0.8, ls=":")
        axes.set(ylim=(0, 1.2), xlabel="Prior log odds of a target", ylabel="Normalised cost")
        axes.margins(x=0)
        axes.grid()
        return legend

    return canvas.chart("Calibration: the cost of trusting the scores", 3.2, draw)


def distributions(canvas: Canvas, findings: Findings) -> Chart:
    names = {system: wrapped(system, 4.4) for system in findings.distinct("system")}

    def draw(figure: Figure) -> Legend:
        legend = {}
        for number, (system, name) in enumerate(names.items(), 1):
            axes = figure.add_subplot(len(names), 1, number, title=name, yticks=[])
            axes.spines["left"].set_visible(False)
            for curve in findings.curves:
                if curve.system == system and curve.kind in ("target", "nontarget"):
                    label, colour = CONDITIONS[curve.condition]
                    filled = curve.kind == "target"
                    legend[f"{'targets' if filled else 'non-targets'}, {label}"] = axes.stairs(
                        curve.y, curve.x, fill=filled, color=colour, alpha=0.45 if filled else 1
                    )
        return legend

    height = sum(1 + LINE * len(name.splitlines()) for name in names.values())
    return canvas.chart("Distributions of the scores", height, draw)


def _curves(findings: Findings, kind: str, condition: str) -> Sequence[tuple[Curve, Any]]:
    """A system looks the same in every plot."""
    systems = findings.distinct("system")
    chosen = (each for each in findings.curves if (each.kind, each.condition) == (kind, condition))
    return [(curve, _look(systems.index(curve.system))) for curve in chosen]


def _look(number: int) -> dict[str, Any]:
    turn, colour = divmod(number, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)], "linewidth": 1.8}


def _shortened(label: str) -> str:
    return label if len(label) <= _LABEL_CHARACTERS else f"…{label[1 - _LABEL_CHARACTERS :]}"


def _deviates(rates: Floats) -> Floats:
    """The normal-deviate scale of DET plots. Rates of 0 and 1 fall just outside the axes."""
    return np.vectorize(NormalDist().inv_cdf)(np.clip(rates, 1e-5, 1 - 1e-5))
