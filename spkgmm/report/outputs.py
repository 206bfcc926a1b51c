"""Publish the spreadsheet and the page."""

from pathlib import Path

from spkgmm.artifacts.fingerprint import file_state, fingerprint
from spkgmm.artifacts.publish import publish_file
from spkgmm.experiments.results import Results
from spkgmm.report.spreadsheet import write_csv


def write_report(results: Results, folder: Path) -> tuple[Path, Path]:
    """Bring results.csv and report.html in `folder` up to date, and return their paths."""
    spreadsheet, page, stamp = folder / "results.csv", folder / "report.html", folder / ".report"

    def state() -> bytes:
        return fingerprint(results, file_state(spreadsheet), file_state(page)).encode()

    if not stamp.is_file() or stamp.read_bytes() != state():
        from spkgmm.report.page import render_page  # matplotlib is slow to import

        with publish_file(spreadsheet) as new_spreadsheet, publish_file(page) as new_page:
            write_csv(new_spreadsheet, results)
            new_page.write_text(render_page(results), encoding="utf-8")
        stamp.write_bytes(state())
    return spreadsheet, page
