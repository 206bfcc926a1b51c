import json
import shutil

import numpy as np
import pytest
import soundfile
from experiments.toy import QUICK, recorded, rows_of, times
from support import environment, refused, spkgmm
from voices import RATE, speak

from spkgmm.cli.experiments import STEPS
from spkgmm.experiments.plan import read_plan
from spkgmm.kaldi.tables import read_table


@pytest.mark.slow
def test_every_experiment_runs_and_its_scores_can_be_evaluated_again(tmp_path):
    data, exp = recorded(tmp_path / "my data"), tmp_path / "my exp"
    summary = spkgmm(
        "experiment", "all", data, exp, "--nj", 1, env=environment(SPKGMM_MODEL="none")
    )
    assert "Enrolled in" in summary and "Tested in bb" in summary and "Skipped" not in summary
    assert "speaker network is not at hand: pretrained" in " ".join(summary.split())
    rows = rows_of(exp)
    assert {row["experiment"] for row in rows} == read_plan().experiments.keys()
    assert {row["speech"] for row in rows} == {"recorded"}

    trials, scores = tmp_path / "trials", tmp_path / "scores"
    trials.write_text("".join(path.read_text() for path in exp.glob("data/fold?/trials")))
    scores.write_text("".join(path.read_text() for path in exp.glob("default/fold?/scores")))
    matched = [
        line
        for line in trials.read_text().splitlines()
        if (":aa:" in line) == (line.split()[1][2] in "01")
    ]
    (tmp_path / "matched").write_text("\n".join(matched))
    eer = json.loads(spkgmm("evaluate", "--json", tmp_path / "matched", scores))["eer"]
    wanted = {
        "system": "default",
        "condition": "matched",
        "metric": "eer",
        "speaker": "",
        "split": "",
    }
    (row,) = [row for row in rows if wanted.items() <= row.items()]
    assert float(row["value"]) == pytest.approx(eer, abs=1e-3)


def test_three_speakers_with_no_labels_reach_a_report(tmp_path, experiment):
    labels = ["utt2lang", "utt2session", "text"]
    data = recorded(tmp_path / "data", "pqr", {"aa": ["one"]}, sessions=2, without=labels)
    summary = experiment(data, quick=False)
    assert "disjoint split" in summary
    assert "Skipped basque-table3: the label `utt2lang` is missing" in summary
    assert "Skipped qing-chen-figure1: the label `text` is missing" in summary
    assert "default was not run: it needs background speakers" in summary
    assert "cannot be measured" in (tmp_path / "exp/report.html").read_text(encoding="utf-8")
    message = experiment(data, "--only", "basque-table3", quick=False, status=1)
    assert "basque-table3: the label `utt2lang` is missing" in message


def test_three_languages_give_a_full_matrix(tmp_path, experiment):
    experiment(recorded(tmp_path / "data", words={x: ["one"] for x in "abc"}, sessions=2))
    pairs = {(row["enrol_language"], row["test_language"]) for row in rows_of(tmp_path / "exp")}
    assert pairs == {("", "")} | {(x, y) for x in "abc" for y in "abc"}


def test_only_work_that_is_out_of_date_is_done_again(tmp_path, experiment):
    data, exp = recorded(tmp_path / "data", sessions=2), tmp_path / "exp"

    def remade():
        before = times(exp)
        experiment(data)
        changed = [name for name, time in times(exp).items() if before.get(name) != time]
        return {name.rpartition("/")[0] for name in changed}

    experiment(data)
    first = rows_of(exp)
    assert remade() == set()

    scores = exp / "mfcc-gmm/fold1/scores"
    scores.write_text(scores.read_text().splitlines(keepends=True)[0])
    assert remade() == {"mfcc-gmm/fold1"}
    assert rows_of(exp) == first

    (tmp_path / "quick.toml").write_text(QUICK.format(8))
    assert "run the step `train`" in experiment(data, step="score", status=1)
    again = remade()
    assert "gmm-ubm/fold1" in again and not any("mfcc-gmm" in name for name in again)

    soundfile.write(data / "wav/0-0-0.wav", speak(9), RATE)
    assert "run the step `features`" in experiment(data, step="report", status=1)
    assert {"selection", "mfcc-gmm/fold1/models", ""} <= remade()


def test_separate_steps_on_two_cores_and_an_interrupted_run_agree(
    tmp_path, experiment, monkeypatch
):
    data = recorded(tmp_path / "data", sessions=2)
    for step in STEPS:
        spkgmm(
            "experiment",
            step,
            data,
            tmp_path / "steps",
            "--nj=2",
            "--config",
            tmp_path / "quick.toml",
        )

    def interrupt(path, *_):
        path.write_text("half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("spkgmm.steps.scoring.write_scores", interrupt)
        experiment(data, status=130)
    assert not list((tmp_path / "exp").rglob("scores"))
    experiment(data)
    for name in ("results.csv", "report.html"):
        assert (tmp_path / "exp" / name).read_bytes() == (tmp_path / "steps" / name).read_bytes()


def test_bad_audio_is_listed_at_once_and_copies_are_found_by_content(tmp_path, experiment):
    data = recorded(tmp_path / "data", sessions=2)
    (data / "wav/0-0-0.wav").write_text("not audio")
    soundfile.write(data / "wav/1-0-0.wav", np.zeros(RATE), RATE)
    shutil.copy(data / "wav/2-0-0.wav", data / "wav/2-0-1.wav")
    message = experiment(data, status=1)
    assert all(part in message for part in ("p-0-0", "q-0-0", "--skip-bad"))

    summary = experiment(data, "--skip-bad")
    assert "unusable: 2 utterance(s), by p (1), q (1)" in summary and "by r (1)" in summary
    assert len((tmp_path / "exp/skipped").read_text().splitlines()) == 2
    lists = "".join(path.read_text() for path in (tmp_path / "exp/data").glob("*/*/wav.scp"))
    assert "2-0-0" in lists and not any(
        f"{name}.wav" in lists for name in ("0-0-0", "1-0-0", "2-0-1")
    )


def test_a_separate_background_serves_only_if_it_is_apart(tmp_path, experiment):
    data = recorded(tmp_path / "data", "pq", sessions=2)
    experiment(data, "--background", recorded(tmp_path / "others", "xy", sessions=1, first_voice=2))
    fitted_on = read_table(tmp_path / "exp/data/fold1/background/utt2uniq").values()
    assert {utt[0] for utt in fitted_on} == {"x", "y"}
    assert "gmm-ubm" in {row["system"] for row in rows_of(tmp_path / "exp")}

    renamed = recorded(tmp_path / "renamed", "xy", sessions=2)
    message = refused("experiment", "all", data, tmp_path / "exp", "--background", renamed)
    assert "x-0-0 has the audio or the recording of p-0-0" in message
