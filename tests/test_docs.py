"""Run each page's `bash` blocks in order, and then its `python` blocks."""

import re
import shutil
import sys

import pytest
from support import AN4, ROOT, environment, needs_kaldi, needs_speech, run
from voices import scores_in, write_data

pytestmark = pytest.mark.slow


def follow(page, folder):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    for language, program in (("bash", ["bash", "-euo", "pipefail"]), ("python", [sys.executable])):
        blocks = re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
        run(*program, "-c", "\n".join(blocks), cwd=folder, env=environment())


def test_systems(toy, tmp_path):
    for name in ("background", "enroll", "test"):
        shutil.copytree(getattr(toy, name), tmp_path / "data" / name)
    follow("systems.md", tmp_path)
    assert len(scores_in(tmp_path / "exp/small.scores")) == 100


@needs_kaldi
def test_kaldi(tmp_path):
    write_data(tmp_path / "data/demo", range(6), range(2))
    follow("kaldi.md", tmp_path)
    assert len((tmp_path / "exp/likes.txt").read_text().splitlines()) == 24


@needs_speech
def test_adding_an4(tmp_path):
    (tmp_path / "an4").symlink_to(AN4)
    follow("corpora.md", tmp_path)
    assert "84 speakers" in (tmp_path / "work/exp/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
