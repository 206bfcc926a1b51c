"""A table as text, CSV or LaTeX. Whatever a label holds, it stays text."""

import csv
import io
import textwrap
import unicodedata
from collections.abc import Iterable
from itertools import zip_longest

from spkgmm.report.blocks import ABSENT, CHANCE_MARK, Cell, Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_TITLE_CHARACTERS, _LABEL_CHARACTERS = 12, 28  # to a line, which keeps a table within a page
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},  # `\\` would take these as its own
    **{character: f"${character}$" for character in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "→": r"$\rightarrow$",
    "\N{MINUS SIGN}": "$-$",
    CHANCE_MARK: r"\dag{}",
    ABSENT: r"\textendash{}",
}
# The accents that LaTeX's default font encoding has, by their combining characters.
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030c\u0327", "`'^~=.\"vc", strict=True)
)


def as_text(table: Table, *, intervals: bool = False) -> str:
    rows = [table.header]
    for row in table.rows:
        rows.append([cell.text + cell.mark for cell in row])
        if intervals and any(cell.interval for cell in row):
            rows.append([cell.interval for cell in row])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = "<" * table.labels + ">" * (len(widths) - table.labels)
    line = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return "\n".join(line.format(*row).rstrip() for row in rows)


def as_csv(table: Table) -> str:
    """A column with intervals is followed by one for each end."""
    columns: list[list[str]] = []
    for number, (title, *cells) in enumerate(
        zip(map(Cell, table.header), *table.rows, strict=True)
    ):
        texts = ["" if cell.text == ABSENT else cell.text for cell in cells]
        columns.append(
            [plain(title.text), *(map(plain, texts) if number < table.labels else texts)]
        )
        if any(cell.interval for cell in cells):
            columns.append([plain(f"{title.text}, low"), *(cell.low for cell in cells)])
            columns.append([plain(f"{title.text}, high"), *(cell.high for cell in cells)])
        if any(cell.mark for cell in cells):
            marks = ("yes" if cell.mark else "no" for cell in cells)
            columns.append([plain(f"{title.text}, at chance"), *marks])
    return csv_text(zip(*columns, strict=True))


def csv_text(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def plain(label: str) -> str:
    """A leading apostrophe makes a spreadsheet show a label, and not run it as a formula."""
    return f"'{label}" if label.startswith(_FORMULA_STARTS) else label


def as_latex(table: Table, note: str = "") -> str:
    """A float for `\\input`, which needs no package. Intervals stand under their figures."""
    sides = "l" * table.labels + "r" * (len(table.header) - table.labels)
    titles = [_folded(title, _TITLE_CHARACTERS) for title in table.header]
    lines = [r"\hline", *_lines(title[::-1] for title in titles)[::-1], r"\hline"]
    for row in table.rows:
        labels = [_folded(cell.text, _LABEL_CHARACTERS) for cell in row[: table.labels]]
        lines += _lines([*labels, *map(_figure, row[table.labels :])])
    if any(cell.mark for row in table.rows for cell in row):
        note += f" {CHANCE_MARK} At chance."
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{escaped(f'{table.caption}. {note}')}}}\smallskip",
            rf"\begin{{tabular}}{{{sides}}}",
            *lines,
            r"\hline",
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def escaped(text: str) -> str:
    """As LaTeX that prints it."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(map(_character, text)).replace("--", "-{}-")


def _lines(cells: Iterable[list[str]]) -> list[str]:
    """A row whose cells each have one line or more."""
    return [" & ".join(line) + r" \\" for line in zip_longest(*cells, fillvalue="")]


def _folded(text: str, characters: int) -> list[str]:
    return [escaped(line) for line in textwrap.wrap(text, characters)]


def _figure(cell: Cell) -> list[str]:
    text, low, high = (
        each.replace("-", "\N{MINUS SIGN}") for each in (cell.text, cell.low, cell.high)
    )
    interval = [rf"{{\scriptsize [{escaped(low)}, {escaped(high)}]}}"] if low else []
    return [escaped(text + cell.mark), *interval]


def _character(character: str) -> str:
    """pdfLaTeX stops at most scripts, so a character that it cannot set is shown by its code."""
    if character in _LATEX or (character.isascii() and character.isprintable()):
        return _LATEX.get(character, character)
    decomposed = unicodedata.normalize("NFD", character)
    letter, accent = decomposed[0], decomposed[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}]"
