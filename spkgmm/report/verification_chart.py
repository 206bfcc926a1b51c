"""Qing and Chen's figures: bars of EER for each speaker and word, and on average."""

from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spkgmm.experiments.corpus import group
from spkgmm.experiments.results import Findings, Row
from spkgmm.report.blocks import Chart
from spkgmm.report.canvas import INK, SERIES, Canvas, legend, shortened

_MOST_BARS = 40
_TURNED: Any = {"rotation": 90, "rotation_mode": "anchor", "ha": "right", "va": "center"}


def chart(canvas: Canvas, findings: Findings) -> Chart:
    """Compare the systems in the first language, or one system's languages."""
    systems = findings.distinct("system", condition="averaged")
    languages = findings.distinct("test_language", condition="averaged")
    if len(systems) > 1:
        title, series = f"EER in {shortened(languages[0])}, by system", "system"
        rows = findings.select(test_language=languages[0])
    else:
        title, series, rows = f"EER of {systems[0]}, by language", "test_language", [*findings.rows]
    names = findings.distinct(series, condition="averaged")
    colours = {name: SERIES[number % len(SERIES)] for number, name in enumerate(names)}
    labels: dict[str, Callable[[Row], str]] = {
        "speaker": lambda row: row.speaker,
        "word": lambda row: row.word,
        "averaged": lambda row: "all",
    }
    by_condition = group(rows, lambda row: row.condition)
    panels = {k: group(by_condition[k], label) for k, label in labels.items() if k in by_condition}

    def draw(figure: Figure) -> None:
        widths = [min(len(groups), _MOST_BARS) + 2 for groups in panels.values()]
        grid = figure.subplots(1, len(panels), sharey=True, width_ratios=widths)
        for axes, (condition, groups) in zip(grid, panels.items(), strict=True):
            shown = list(groups)[:_MOST_BARS]
            for place, label in enumerate(shown):
                _bars(
                    axes, place, groups[label], [getattr(r, series) for r in groups[label]], colours
                )
            ticks = [shortened(label) for label in shown]
            turned = _TURNED if max(map(len, ticks)) > 3 or len(ticks) > 10 else {}
            axes.set_xticks(range(len(ticks)), ticks, size=8.5, **turned)
            heading = "Mean" if condition == "averaged" else f"By {condition}"
            cut = f" (first {len(shown)})" * (len(shown) < len(groups))
            axes.set(title=heading + cut, xlim=(-0.7, len(shown) - 0.3))
            axes.grid(axis="y")
        grid[0].set(ylabel="EER, %", ylim=(0, max(1, grid[0].get_ylim()[1])))
        legend(figure, grid[-1])

    return canvas.chart(title, 3.2, draw)


def _bars(
    axes: Axes, place: int, rows: Sequence[Row], names: Sequence[str], colours: dict[str, str]
) -> None:
    width = 0.8 / len(rows)
    for turn, (row, name) in enumerate(zip(rows, names, strict=True)):
        middle = place + (turn - (len(rows) - 1) / 2) * width
        # A leading space keeps matplotlib from hiding a name that starts with an underscore.
        axes.bar(middle, row.value, width, color=colours[name], label=f" {shortened(name)}")
        if row.low is not None and row.high is not None:
            axes.plot([middle, middle], [row.low, row.high], color=INK, linewidth=0.8)
