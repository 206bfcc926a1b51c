import csv

import pytest
from experiments.toy import recorded
from report.latex import compiled, needs_latex
from support import spkgmm

SPEAKERS = ["<script>alert(1)</script>", "=1+1", r"$\frac{a$", "{{7*7}}&amp;"]
WORDS = {"<b>x": ["数字", "</svg><img src=x>"], "_y": ["@SUM(A1)", "$a^$ -->"]}
CAVEAT = 'One sitting, <i>one</i> "microphone" for $5 or $6.'


@pytest.fixture(scope="module")
def exp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    extras = {"synthetic": "Toy voices.\n", "notes": f"{CAVEAT}\r\n\r\n"}
    data = recorded(folder / "data", SPEAKERS, WORDS, sessions=3, extras=extras)
    config = folder / "quick.toml"
    systems = 'systems = ["mfcc-gmm", "gmm-ubm"]'
    config.write_text(f"[experiments.mismatch]\n{systems}\n[experiments.other-words]\n{systems}")
    summary = spkgmm("experiment", "all", data, folder, "--config", config, "--nj", 1)
    (folder / "summary").write_text(summary, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def browsed(exp, browser):
    """The page in a real browser, and all that it did besides showing itself."""
    address, events = (exp / "report.html").as_uri(), []
    # With the page's own policy off, it is the escaping that is tested.
    with browser.new_page(bypass_csp=True, offline=True) as page:
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda happened: events.append(happened))
        page.on("request", lambda request: request.url == address or events.append(request.url))
        page.goto(address)
        yield page, events


def test_the_page_loads_with_no_errors_and_no_other_requests(browsed):
    page, events = browsed
    assert page.locator("h1").inner_text() == "What a change of language costs"
    assert "with mfcc-gmm" in page.locator("h1 + p").inner_text()
    assert events == []


def test_ids_and_labels_stay_text(browsed):
    page, _ = browsed
    assert page.locator("script, img, i, main b").count() == 0
    drawn = {text.strip() for text in page.locator("svg text").all_text_contents()}
    assert {*SPEAKERS[1:], *WORDS, *WORDS["<b>x"], *WORDS["_y"]} <= drawn
    assert any(text.endswith("alert(1)</script>") for text in drawn)
    assert "Tested in <b>x" in page.locator("th").all_inner_texts()


def test_every_chart_carries_the_warning_and_can_be_saved(browsed):
    page, _ = browsed
    figures = page.locator("figure").all()
    assert len(figures) > 10 and CAVEAT in page.locator("aside").inner_text()
    assert all("Synthetic speech" in figure.text_content() for figure in figures)
    load = """async link => {
        const image = new Image(); image.src = link.href; await image.decode(); return image.width
    }"""
    assert all(figure.locator("a[download]").evaluate(load) > 400 for figure in figures)


def test_every_table_and_figure_is_also_a_file(browsed, exp):
    page, _ = browsed
    links = page.locator(".files a:not([download])").evaluate_all("all => all.map(a => a.pathname)")
    assert len(links) == page.locator("figure").count() + 2 * page.locator("table").count()
    assert set(links) == {str(path) for path in (exp / "report").glob("*-*")}
    assert all(path.read_bytes().startswith(b"%PDF") for path in exp.glob("report/*.pdf"))


@needs_latex
def test_the_latex_compiles_whatever_the_labels(exp, tmp_path):
    assert "Overfull" not in compiled(exp / "report/all.tex", tmp_path)


def test_the_papers_are_folded_below_with_their_figures_beside_ours(browsed):
    page, _ = browsed
    assert page.locator("#mismatch table").first.is_visible()
    ours, theirs = page.locator("#basque-table3 .table").all()
    assert not ours.is_visible()
    for summary in page.locator("summary").all():
        summary.click()
    assert "synthetic" in ours.inner_text() and "chosen" in ours.inner_text()
    assert "other recordings" in theirs.inner_text() and "63.55" in theirs.inner_text()
    assert theirs.bounding_box()["x"] > ours.bounding_box()["x"]


@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_never_scrolls_sideways(browsed, width):
    page, _ = browsed
    page.set_viewport_size({"width": width, "height": 720})
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_spreadsheet_is_tidy_and_holds_no_formula(exp):
    with (exp / "results.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert {row["speech"] for row in rows} == {"synthetic"}
    assert "'=1+1" in {row["speaker"] for row in rows}
    assert {"'@SUM(A1)", "数字"} <= {row["word"] for row in rows}
    assert all(float(row["low"]) <= float(row["high"]) for row in rows if row["low"])
    labels = [str(row | {"value": "", "low": "", "high": ""}) for row in rows]
    assert len(set(labels)) == len(labels)


def test_the_summary_is_short_and_gives_the_caveats(exp):
    summary = (exp / "summary").read_text(encoding="utf-8")
    assert "Synthetic speech" in summary and CAVEAT in summary
    assert len(summary.splitlines()) < 45
