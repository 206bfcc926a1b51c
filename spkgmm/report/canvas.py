"""The look that all charts share. One is as wide as a phone, half a desktop page, or a column."""

import io
import textwrap
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.textpath import text_to_path

from spkgmm.report.blocks import Chart

INK, MUTED, RULE, WARNING = "#1c2430", "#5d6878", "#e1e5ea", "#9a3d00"
WIDTH = 4.8  # inches, as are the heights
LINE = 0.17

Legend = Mapping[str, Artist]

_LEGEND_ROW_CHARACTERS = 58
_STYLE: Any = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10,
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "grid.color": RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Canvas:
    """Draws charts that carry their own title and warning, and so can be pasted anywhere."""

    warning: str

    def chart(self, title: str, height: float, draw: Callable[[Figure], Legend]) -> Chart:
        """`draw` fills a plot of this height. Text above and below gets the room that it needs."""
        # The salt keeps ids the same from run to run, and different from chart to chart.
        with matplotlib.rc_context(_STYLE | {"svg.hashsalt": title}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
            figure = Figure()
            handles = draw(figure)
            heading, labels = wrapped(title, WIDTH * 0.8), [wrapped(key, 4.1) for key in handles]
            in_a_row = len("".join(labels)) + 7 * len(labels) <= _LEGEND_ROW_CHARACTERS
            legend_lines = 1 if in_a_row else sum(label.count("\n") + 1.15 for label in labels)
            warning = wrapped(self.warning, WIDTH * 1.23)
            head = 0.1 + 0.2 * len(heading.splitlines())
            foot = 0.04 + 0.14 * len(warning.splitlines())
            below = foot + 0.08 + LINE * legend_lines
            total = head + height + below
            figure.set_size_inches(WIDTH, total)
            ConstrainedLayoutEngine(rect=(0, below / total, 1, height / total)).execute(figure)
            figure.text(0.005, 1 - 0.04 / total, heading, size=11.5, weight="bold", va="top")
            figure.text(0.005, 0.03 / total, warning, size=8, color=WARNING, va="bottom")
            figure.legend(
                handles.values(),
                labels,
                loc="upper left",
                bbox_to_anchor=(0, below / total),
                ncols=len(labels) if in_a_row else 1,
                borderaxespad=0,
                labelspacing=0.35,
            )
            svg, pdf = io.StringIO(), io.BytesIO()
            unsigned = dict.fromkeys(["Date", "Creator", "Format", "Type"])
            figure.savefig(svg, format="svg", metadata=unsigned)
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return Chart(title, svg.getvalue()[svg.getvalue().index("<svg") :], pdf.getvalue())


def wrapped(text: str, inches: float) -> str:
    """In lines that fit, with room for a browser's font to be a little wider."""
    font = FontProperties(family=_STYLE["font.sans-serif"][-1], size=10)
    with warnings.catch_warnings(action="ignore"):
        points = text_to_path.get_text_width_height_descent(text or " ", font, ismath=False)[0]
    return textwrap.fill(text, max(1, int(len(text) * inches * 72 / max(points, 1))))
