import csv
import json
from itertools import product

import numpy as np
import pytest
from llreval.quick_eval import tarnon_2_eer
from support import refused, spkgmm

from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.steps.evaluation import compare_scores, evaluate

SPEAKERS, LANGUAGES = ["ann", "bo", "cy", "di"], ["cmn", "eng", "yue"]


def write_data(folder, rows):
    """Write a data directory from (utterance, speaker, language) rows."""
    tables = {
        "utt2spk": {utt: speaker for utt, speaker, _ in rows},
        "utt2lang": {utt: language for utt, _, language in rows},
        "wav.scp": {utt: f"/corpus/{speaker}/{utt}.wav" for utt, speaker, _ in rows},
    }
    DataDir(tables).write(folder)
    return folder


def write_lines(path, rows):
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.fixture
def trilingual(tmp_path):
    """Files in `tmp_path`, and each trial's (enrolment language, test language, label, score)."""
    rng = np.random.default_rng(0)
    voices = list(product(SPEAKERS, LANGUAGES))
    write_data(tmp_path / "enrol", [(f"{s}-{lang}-e", f"{s}-{lang}", lang) for s, lang in voices])
    tests = [(f"{s}-{lang}-{take}", s, lang) for s, lang in voices for take in range(5)]
    write_data(tmp_path / "test", tests)
    trials, scores, truth = [], [], []
    for (speaker, enrolled), (utt, talker, spoken) in product(voices, tests):
        target = speaker == talker
        score = rng.normal() + 2 * target + (enrolled == spoken)
        trials.append((f"{speaker}-{enrolled}", utt, "target" if target else "nontarget"))
        scores.append((f"{speaker}-{enrolled}", utt, score))
        truth.append((enrolled, spoken, target, score))
    write_lines(tmp_path / "trials", trials)
    write_lines(tmp_path / "scores", reversed(scores))
    return truth


def eer(rows):
    targets, nontargets = (np.array([row[3] for row in rows if row[2] == t]) for t in (True, False))
    return pytest.approx(100 * tarnon_2_eer(targets, nontargets), abs=1e-4)


def test_json_has_every_pair_of_languages_and_every_cell(trilingual, tmp_path):
    data = ["--enroll-data", "enrol", "--test-data", "test"]
    result = json.loads(spkgmm("evaluate", "--json", *data, "trials", "scores", cwd=tmp_path))
    assert (result["eer"], result["trials"], result["targets"]) == (eer(trilingual), 720, 180)
    pairs = {(pair["enrolment"], pair["test"]): pair["eer"] for pair in result["language_pairs"]}
    assert pairs == {
        pair: eer([row for row in trilingual if row[:2] == pair])
        for pair in product(LANGUAGES, repeat=2)
    }
    cells = {"matched": (1, 1), "cross": (0, 0), "worst": (0, 1), "best": (1, 0)}
    for name, (targets, nontargets) in cells.items():
        rows = [
            row for row in trilingual if (row[0] == row[1]) == (targets if row[2] else nontargets)
        ]
        assert result["cells"][name]["eer"] == eer(rows)


def test_text_shows_the_figures_at_the_chosen_prior(tmp_path):
    write_lines(tmp_path / "trials", [(1, "a", "w"), (1, "a", "x"), (0, "a", "y"), (0, "a", "z")])
    write_lines(tmp_path / "scores", zip("aaaa", "wxyz", [1, 3, 0, 2], strict=True))
    text = spkgmm("evaluate", "--prior=0.5", "trials", "scores", cwd=tmp_path)
    assert text.splitlines()[1].split()[2:7] == ["2", "2", "25.00", "0.5000", "1.0000"]
    assert "convex hull" in text


def test_bilingual_models_and_tests_named_by_path(tmp_path):
    enrolment = [(f"{s}-{lang}", s, lang) for s in "ab" for lang in ["eng", "cmn"]]
    result = evaluate(
        write_lines(tmp_path / "trials", [(1, "a", "a/x.wav"), (0, "b", "a/x.wav")]),
        write_lines(tmp_path / "scores", [("a", "a/x.wav", 1), ("b", "a/x.wav", 0)]),
        enroll_data=write_data(tmp_path / "enrol", enrolment),
        test_data=write_data(tmp_path / "test", [("x", "a", "eng")]),
    )
    assert result.language_pairs == {("cmn+eng", "eng"): result.overall}
    assert result.cells == {"matched": result.overall}
    assert result.overall.identification_rate == 100


@pytest.mark.parametrize(
    ("trials", "message"),
    [("a x\n", "has no labels"), ("a x target\n", "no non-target"), ("0 a x\n", "no target")],
)
def test_lists_that_cannot_be_evaluated(tmp_path, trials, message):
    (tmp_path / "trials").write_text(trials)
    with pytest.raises(SpkgmmError, match=message):
        evaluate(tmp_path / "trials", write_lines(tmp_path / "scores", [("a", "x", 1)]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--enroll-data enrol trials scores", "give both"),
        ("--by lang trials scores", "give --test-data"),
        ("--test-data test --by age trials scores", "no utt2age or spk2age"),
        ("--test-data test --by lang=1,2 trials scores", "ranges need a number"),
        (
            "--enroll-data test --test-data test trials scores",
            "12 utterance(s) that test/utt2spk lacks",
        ),
        ("scores trials", "not a trial list"),
        ("trials absent", "absent: No such file"),
    ],
)
def test_wrong_arguments_are_refused(trilingual, tmp_path, arguments, message):
    assert message in refused("evaluate", *arguments.split(), cwd=tmp_path)


def test_figures_by_any_label(trilingual, tmp_path):
    utts = sorted(DataDir.read(tmp_path / "test").utt2spk)
    write_lines(tmp_path / "test/utt2dur", [(utt, 1 + n / 10) for n, utt in enumerate(utts)])
    write_lines(tmp_path / "test/spk2gender", [("ann", "f"), ("bo", "m"), ("cy", "m")])
    result = evaluate(
        tmp_path / "trials",
        tmp_path / "scores",
        enroll_data=tmp_path / "enrol",
        test_data=tmp_path / "test",
        by=["spk2gender", "duration", "dur=2,9", "enroll:lang", "same:lang", "same:spk"],
    )
    sizes = {
        label: {value: each.targets + each.nontargets for value, each in groups.items()}
        for label, groups in result.by.items()
    }
    assert sizes["spk2gender"] == {"(none)": 180, "f": 180, "m": 360}
    assert sizes["duration"] == dict.fromkeys(
        ["<2.5", "2.5 to <4", "4 to <5.5", "5.5 or more"], 180
    )
    assert sizes["dur=2,9"] == {"<2": 120, "2 to <9": 600}
    assert result.by["enroll:lang"]["yue"].eer == eer([r for r in trilingual if r[0] == "yue"])
    assert result.by["same:lang"]["different"] == result.cells["cross"]


def test_a_group_of_targets_alone_meets_every_nontarget(tmp_path):
    data = write_data(tmp_path / "data", [(utt, utt[0], "eng") for utt in ["a1", "a2", "a3", "b1"]])
    write_lines(data / "utt2session", [("a1", 7), ("a2", 7), ("a3", 8), ("b1", 9)])
    rows = [(1, "a1", "a2", 3), (1, "a1", "a3", 1), (0, "a1", "b1", 2)]
    both = write_lines(tmp_path / "scores", rows)
    trials = write_lines(tmp_path / "trials", [row[:3] for row in rows])
    groups = evaluate(trials, both, test_data=data, by=["same:session"]).by["same:session"]
    assert {value: each.eer for value, each in groups.items()} == {"different": 50, "same": 0}


@pytest.fixture
def worse(trilingual, tmp_path):
    """A second system: the first one's scores with noise."""
    rng = np.random.default_rng(1)
    rows = [line.split() for line in (tmp_path / "scores").read_text().splitlines()]
    noisy = [(model, test, float(score) + 2 * rng.normal()) for model, test, score in rows]
    return write_lines(tmp_path / "worse", noisy)


def test_compare_scores_gives_b_less_a(worse, tmp_path):
    result = json.loads(spkgmm("compare-scores", "--json", "trials", "scores", worse, cwd=tmp_path))
    difference, (a, b) = result["eer_difference"], result["systems"]
    assert difference["value"] == pytest.approx(b["eer"] - a["eer"])
    assert 0 < difference["low"] < difference["value"] < difference["high"]
    assert a["intervals"]["eer"]["low"] < a["eer"] < a["intervals"]["eer"]["high"]
    assert a["speakers"] == len(SPEAKERS)  # three models each


def test_a_system_does_not_differ_from_itself(trilingual, tmp_path):
    _, again = compare_scores(tmp_path / "trials", [tmp_path / "scores"] * 2)
    difference = again.overall.differences["eer"]
    assert (difference.value, difference.low, difference.high) == (0, 0, 0)


def test_a_comparison_as_csv(worse, tmp_path):
    command = ["compare-scores", "--csv", "--names", "=ours,b", "trials", "scores", "worse"]
    first, second = csv.DictReader(spkgmm(*command, cwd=tmp_path).splitlines())
    assert (first["System"], first["EER difference"]) == ("'=ours", "")
    assert float(second["EER difference, low"]) < float(second["EER difference"])


def test_missing_scores_are_an_error_or_are_counted(worse, tmp_path):
    worse.write_text("".join(worse.read_text().splitlines(keepends=True)[3:]))
    files = tmp_path / "trials", [tmp_path / "scores", worse]
    with pytest.raises(SpkgmmError, match=r"(?s)3 trial.* missing.*--skip-missing"):
        compare_scores(*files)
    for result in compare_scores(*files, skip_missing=True):
        assert (result.unscored, result.overall.targets + result.overall.nontargets) == (3, 717)
