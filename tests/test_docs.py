"""Every example in the docs is run, here or beside the tests of its subject."""

import re
import shutil

import pytest
from pages import PAGES, PROGRAMS, blocks, follow
from support import AN4, ROOT, needs_kaldi, needs_speech
from voices import scores_in, write_data


@pytest.mark.slow
def test_systems(toy, tmp_path):
    for name in ("background", "enroll", "test"):
        shutil.copytree(getattr(toy, name), tmp_path / "data" / name)
    follow("systems.md", tmp_path)
    assert len(scores_in(tmp_path / "exp/scores")) == 100


@pytest.mark.slow
@needs_kaldi
def test_kaldi(tmp_path):
    write_data(tmp_path / "data/demo", range(6), range(2))
    follow("kaldi.md", tmp_path)
    assert len((tmp_path / "exp/likes.txt").read_text().splitlines()) == 24


@pytest.mark.slow
@needs_speech
def test_adding_an4(tmp_path):
    (tmp_path / "an4").symlink_to(AN4)
    follow("corpora.md", tmp_path, SPKGMM_MODEL="none")
    assert "84 speakers" in (tmp_path / "work/exp/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES)
def test_a_test_follows_every_page_that_has_examples(page):
    tests = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/**/test_*.py"))
    assert f'follow("{page}"' in tests or not any(blocks(page, each) for each in PROGRAMS)


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
