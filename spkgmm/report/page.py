"""report.html, which stands alone and runs no script, and its tables and figures as files."""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence

import jinja2

from spkgmm.experiments.results import Results
from spkgmm.report import formats, published
from spkgmm.report.blocks import Section
from spkgmm.report.canvas import Canvas
from spkgmm.report.sections import sections
from spkgmm.report.summary import SYNTHETIC, describe_corpus, warning


def render(results: Results, folder: str) -> tuple[str, dict[str, bytes]]:
    """The page, and the files that it links to in `folder`."""
    canvas = Canvas(warning(results))
    own: list[Section] = []
    papers: list[Section] = []
    for outcome in sorted(results.outcomes, key=lambda each: bool(each.skipped)):
        (papers if outcome.name in published.CLAIMS else own).extend(sections(outcome, canvas))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("spkgmm.report"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    templates.filters["latex"] = formats.escaped
    templates.globals.update(stem=_stem, folder=folder, results=results, own=own, papers=papers)
    templates.globals.update(corpus=describe_corpus(results), synthetic=SYNTHETIC)
    files = dict(_files(own + papers, canvas.warning))
    files["all.tex"] = templates.get_template("all.tex").render().encode()
    return templates.get_template("report.html").render(), files


def _files(shown: Sequence[Section], caveat: str) -> Iterator[tuple[str, bytes]]:
    for section in shown:
        for number, chart in enumerate(section.charts, 1):
            yield f"{_stem(section, 'figure', number)}.pdf", chart.pdf
        for number, table in enumerate(section.tables, 1):
            stem, note = _stem(section, "table", number), "" if table.published else caveat
            yield f"{stem}.tex", formats.as_latex(table, note).encode()
            yield f"{stem}.csv", formats.as_csv(table).encode()


def _stem(section: Section, kind: str, number: int) -> str:
    """A file name that needs no quoting in LaTeX or in a link."""
    name = re.sub("[^A-Za-z0-9-]", lambda found: f"-{ord(found[0]):x}-", section.name)
    return f"{name}-{kind}{number}"
