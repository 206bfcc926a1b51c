import csv
import shutil

import pytest
from support import ROOT, run

from spkgmm.datadir.directory import DataDir

LANGUAGES = {
    "mandarin_english": {"cmn", "eng"},
    "cantonese_english": {"yue", "eng"},
    "basque_spanish": {"eus", "spa"},
}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is missing")
@pytest.mark.parametrize("recipe", LANGUAGES)
def test_a_recipe_reaches_its_report_and_a_rerun_agrees(tmp_path, recipe, monkeypatch):
    monkeypatch.setenv("SPKGMM_MODEL", "none")
    command = (ROOT / "egs" / recipe / "run.sh", "--work-dir", "my work")
    run(*command, cwd=tmp_path)

    work = tmp_path / "my work"
    evaluated, background = (DataDir.read(work / "data" / part) for part in ("all", "background"))
    assert set(evaluated.tables["utt2lang"].values()) == LANGUAGES[recipe]
    assert not evaluated.spk2utt.keys() & background.spk2utt.keys()
    assert len(set(evaluated.tables["utt2audio"].values())) == len(evaluated.utterances)
    assert len(list((work / "log").iterdir())) == 9

    results = (work / "exp/results.csv").read_text()
    assert LANGUAGES[recipe] <= {cell for row in csv.reader(results.splitlines()) for cell in row}
    assert "synthetic" in (work / "exp/report.html").read_text().lower()

    features = (work / "data/all/feats.scp").stat().st_mtime_ns
    run(*command, cwd=tmp_path)
    assert (work / "data/all/feats.scp").stat().st_mtime_ns == features
    assert (work / "exp/results.csv").read_text() == results
