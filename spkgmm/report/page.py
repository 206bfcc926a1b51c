"""report.html: one page that needs no other file and runs no script."""

from base64 import b64encode

import jinja2

from spkgmm.experiments.results import Results
from spkgmm.report.canvas import Canvas
from spkgmm.report.sections import sections
from spkgmm.report.summary import describe_corpus, warning
from spkgmm.version import VERSION


def render_page(results: Results) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("spkgmm.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    canvas = Canvas(warning(results), results.caveats)
    return templates.get_template("report.html").render(
        results=results,
        corpus=describe_corpus(results),
        warning=warning(results),
        sections=[each for outcome in results.outcomes for each in sections(outcome, canvas)],
        version=VERSION,
    )
