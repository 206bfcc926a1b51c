"""results.csv: one figure a row."""

import csv
from dataclasses import astuple, fields
from pathlib import Path

from spkgmm.experiments.results import Results, Row

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: Path, results: Results) -> None:
    speech = "synthetic" if results.synthetic else "recorded"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["experiment", *(each.name for each in fields(Row)), "speech"])
        for outcome in results.outcomes:
            for row in outcome.findings.rows:
                writer.writerow(map(_cell, [outcome.name, *astuple(row), speech]))


def _cell(value: str | float | None) -> str:
    """A leading apostrophe makes a spreadsheet show a label, and not run it as a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    return "" if value is None else f"{value:z.4f}"
