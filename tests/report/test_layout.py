"""The page for made-up findings: many systems, long names, and a baseline at chance."""

import csv
from itertools import combinations

import numpy as np
import pytest
from report.latex import compiled, needs_latex

from spkgmm.evaluation import metrics
from spkgmm.experiments.results import Curve, Findings, Outcome, Results, Row
from spkgmm.report.blocks import Cell, Table
from spkgmm.report.formats import as_latex
from spkgmm.report.outputs import write_report

NAME = "WeSpeaker_ResNet293-LM & AS-norm, 100% fine-tuned on VoxBlink2, version {}"
OPTIMISTIC = "These figures are optimistic: one sitting."

# The boxes of all the text in one chart, after the box of the chart itself.
BOXES = """svg =>
[svg, ...svg.querySelectorAll("text")].filter(e => e.textContent.trim()).map(e => {
    const box = e.getBoundingClientRect(); return [box.left, box.top, box.right, box.bottom]
})"""


def findings_of(system, eer, reference_eer):
    rng, rows, curves = np.random.default_rng(int(eer)), [], []
    sides = rng.normal(4 - eer / 13, size=200), rng.normal(size=900)
    for condition, value in (("matched", eer / 2), ("cross", eer)):
        row = Row(system, condition=condition)
        figures = {"eer": value, "identification": 99 - value, "act_dcf": value / 50}
        if eer != reference_eer:
            figures["eer_difference"] = eer - reference_eer
        for metric, each in figures.items():
            rows.append(row.but(metric=metric, value=each, low=each - 0.7, high=each + 0.9))
        for number in range(12):
            speaker = f"a-speaker-with-a-long-id-{number}"
            rows.append(row.but(speaker=speaker, metric="eer", value=value * rng.random()))
        rows += [row.but(metric="eer", split=split, value=value + 1) for split in "12"]
        curves.append(Curve("det", system, condition, *metrics.det_curve(*sides)[::-1]))
        for kind, scores in zip(("target", "nontarget"), sides, strict=True):
            curves.append(Curve(kind, system, condition, *np.histogram(scores, density=True)[::-1]))
    log_odds, actual, minimum = metrics.dcf_curves(sides[0] - 1, sides[1] - 1)
    curves.append(Curve("calibration", system, "pooled", log_odds, actual))
    curves.append(Curve("calibration-min", system, "pooled", log_odds, minimum))
    for condition in ("same-session", "other-session"):
        rows.append(Row(system, condition=condition, metric="eer", value=len(condition)))
    rows.append(Row(system, metric="lost_trials", value=7 * (eer > 40)))
    return Findings(tuple(rows), tuple(curves))


@pytest.fixture(scope="module", params=[2, 10])
def folder(request, tmp_path_factory):
    eers = [8, 49, 3, 8.5, 12, 15, 18, 21, 25, 30][: request.param]
    findings = Findings(at_chance=((NAME.format(1), "cross"),), reference=NAME.format(0))
    for number, eer in enumerate(eers):
        findings += findings_of(NAME.format(number), eer, eers[0])
    outcome = Outcome("mismatch", "What a change of language costs", "mismatch", findings)
    provenance = {"command": "spkgmm experiment all 'my <data>' .", "versions": "spkgmm 1"}
    results = Results(
        12, 900, 30, ["cmn", "eng"], False, [], [], [outcome], "mine", OPTIMISTIC, provenance
    )
    folder = tmp_path_factory.mktemp(f"systems{request.param}-")
    write_report(results, folder)
    return folder


@pytest.fixture
def page(folder, browser):
    with browser.new_page() as page:
        page.goto((folder / "report.html").as_uri())
        yield page


@pytest.mark.parametrize("width", [390, 1280])
def test_no_label_overlaps_another_or_is_cut_off_or_too_small(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for svg in page.locator("figure svg").all():
        frame, *boxes = np.array(svg.evaluate(BOXES))
        for box in boxes:
            assert (box[:2] > frame[:2] - 1).all() and (box[2:] < frame[2:] + 1).all()
            assert box[3] - box[1] >= 8
        for one, other in combinations(boxes, 2):
            shared = np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])
            assert shared.min() < 2  # a line's box is a little taller than its letters


def test_the_page_opens_with_its_optimism_and_ends_with_its_command(page):
    assert page.locator("body").inner_text().startswith(f"{OPTIMISTIC}\n\nmine: 12 speakers")
    assert "'my <data>'" in page.locator("#to-repeat").inner_text()


def test_sessions_stand_side_by_side_in_a_section_of_their_own(page):
    assert "session" not in page.locator("#mismatch figure").first.text_content()
    assert page.locator("#mismatch-sessions td").all_inner_texts()[:2] == ["12.0", "13.0"]


def test_nothing_is_concluded_from_a_system_at_chance(page, folder):
    assert NAME.format(1) not in " ".join(page.locator(".lead").all_inner_texts())
    table = page.locator("#mismatch table").first.inner_text()
    assert "49.0†" in table and table.count("†") == 1
    with (folder / "report/mismatch-table1.csv").open(encoding="utf-8") as file:
        row = list(csv.DictReader(file))[1]
    assert (row["EER, other"], row["EER, other, at chance"]) == ("49.0", "yes")


def test_paired_intervals_decide_which_systems_differ(page):
    if page.locator("#mismatch tbody tr").count() > 10:
        lead, reference = page.locator("#mismatch-comparison .lead").inner_text(), NAME.format(0)
        assert f"Better than {reference} across languages: {NAME.format(2)}." in lead
        assert f"Not told apart from {reference} across languages: {NAME.format(3)}." in lead


@needs_latex
def test_the_latex_compiles_and_fits_the_page(folder, tmp_path):
    assert "Overfull" not in compiled(folder / "report/all.tex", tmp_path)


@needs_latex
def test_any_label_compiles_as_text(tmp_path):
    labels = [r"\input{absent}", "[1]", "*", "%#&_^~$}{", "Zoë Ñ 说\x00", "a\n\nb", "^^5cend"]
    table = Table(" ".join(labels), labels[:2], [[Cell(each), Cell("-1")] for each in labels])
    source = tmp_path / "labels.tex"
    source.write_text(
        rf"\documentclass{{article}}\begin{{document}}{as_latex(table)}\end{{document}}"
    )
    assert "Output written" in compiled(source, tmp_path)
