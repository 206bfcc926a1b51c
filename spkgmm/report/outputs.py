"""Publish results.csv, report.html, and the folder of tables and figures."""

from dataclasses import astuple, fields
from pathlib import Path

from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.artifacts.outputs import is_current, write_file, write_folder
from spkgmm.experiments.results import Results, Row
from spkgmm.report.formats import csv_text, plain


def write_report(results: Results, folder: Path) -> tuple[Path, Path]:
    """Bring the report in `folder` up to date, and return the paths of the CSV and the page."""
    spreadsheet, page, exports = folder / "results.csv", folder / "report.html", folder / "report"
    stamp = fingerprint(results)
    if not all(is_current(path, stamp) for path in (spreadsheet, page, exports)):
        from spkgmm.report.page import render  # matplotlib is slow to import

        html, files = render(results, exports.name)
        with (
            write_file(spreadsheet, [], like=b"experiment,", stamp=stamp) as new_spreadsheet,
            write_file(page, [], like=rb"\s*<!DOCTYPE html>", stamp=stamp) as new_page,
            write_folder(exports, [], stamp=stamp) as new_exports,
        ):
            new_spreadsheet.write_text(_every_figure(results), encoding="utf-8")
            new_page.write_text(html, encoding="utf-8")
            for name, content in files.items():
                (new_exports / name).write_bytes(content)
    return spreadsheet, page


def _every_figure(results: Results) -> str:
    speech = "synthetic" if results.synthetic else "recorded"
    header = ["experiment", *(each.name for each in fields(Row)), "speech"]
    rows = [
        map(_field, [outcome.name, *astuple(row), speech])
        for outcome in results.outcomes
        for row in outcome.findings.rows
    ]
    return csv_text([header, *rows])


def _field(value: str | float | None) -> str:
    if isinstance(value, str):
        return plain(value)
    return "" if value is None else f"{value:z.4f}"
