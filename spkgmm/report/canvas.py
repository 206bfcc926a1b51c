"""The look that all charts share, and their export as SVG whose text stays text."""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from spkgmm.report.blocks import Chart

INK, MUTED, RULE = "#1c2430", "#5d6878", "#e1e5ea"
SAME, OTHER, WARNING = "#1f6fb2", "#d9561c", "#9a3d00"
# Okabe and Ito's colours, which stay apart for colour-blind readers.
SERIES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555"]
WIDTH = 11.0  # inches, as are the heights

_HEAD, _FOOT_LINE, _FOOT_CHARACTERS, _LABEL_CHARACTERS = 0.42, 0.16, 185, 24
_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10.5,
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "grid.color": RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
}


class Canvas:
    """Draws charts that carry their own title and caveats, and so can be pasted anywhere."""

    def __init__(self, warning: str, caveats: Sequence[str]) -> None:
        self._foot = [
            (line, colour, weight)
            for text, colour, weight in [
                (warning, WARNING, "bold"),
                (" ".join(caveats), MUTED, "normal"),
            ]
            for line in textwrap.wrap(text, _FOOT_CHARACTERS)
        ]

    def chart(self, title: str, height: float, draw: Callable[[Figure], None]) -> Chart:
        foot = _FOOT_LINE * len(self._foot) + 0.08
        total = _HEAD + height + foot
        # The salt keeps ids the same from run to run, and different from chart to chart.
        with matplotlib.rc_context(_STYLE | {"svg.hashsalt": title}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
            layout = ConstrainedLayoutEngine(rect=(0, foot / total, 1, height / total), wspace=0.04)
            figure = Figure((WIDTH, total), layout=layout)
            draw(figure)
            figure.text(0.004, 1 - 0.26 / total, title, size=13, weight="bold")
            for number, (line, colour, weight) in enumerate(reversed(self._foot)):
                place = (0.06 + _FOOT_LINE * number) / total
                figure.text(0.004, place, line, size=8.5, color=colour, weight=weight)
            svg = io.StringIO()
            unsigned = dict.fromkeys(["Date", "Creator", "Format", "Type"])
            figure.savefig(svg, format="svg", metadata=unsigned)
        return Chart(title, svg.getvalue()[svg.getvalue().index("<svg") :])


def legend(figure: Figure, axes: Axes) -> None:
    """The legend of one panel, on the title's line."""
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="upper right", ncols=4, handletextpad=0.4, columnspacing=1.2)


def shortened(label: str) -> str:
    return label if len(label) <= _LABEL_CHARACTERS else f"…{label[1 - _LABEL_CHARACTERS :]}"
