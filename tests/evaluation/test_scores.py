import numpy as np
import pytest

from spkgmm.errors import SpkgmmError
from spkgmm.evaluation.scores import read_scores, write_scores
from spkgmm.evaluation.trials import Trials

TRIALS = Trials.from_pairs("aab", "xyx")


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "scores").write_bytes(text.encode())
        return read_scores(tmp_path / "scores", TRIALS).tolist()

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "a x 1.5\na y -2\nb x 0.125\n",
        "\ufeffb\tx\t1.25E-1\r\n\r\na y -2\r\na x +1.5",
        "a;x;1,5\na;y;\N{MINUS SIGN}2\nb;x;0,125\n",
        "1.5 a x\n-2 a y\n0.125 b x\n",
        "a x 1.5 target\na y -2 nontarget\nb x 0.125 nontarget\n",
        "a x 1 1.5\na y 0 -2\nb x 0 0.125\n",
        "1 a x 1.5\n0 a y -2\n0 b x 0.125\n",
        "a x 1,5\na y -2,000\nb x 0,125\n",
        "modelid\tsegmentid\tside\tLLR\na\ty\ta\t-2\na\tx\ta\t1.5\nb\tx\ta\t.125\n",
    ],
)
def test_scores_join_by_key(read, text):
    assert read(text) == [1.5, -2, 0.125]


def test_scores_outside_the_list_are_counted(read, caplog):
    assert read("c z 9\na x 1\nb y 9\na y 2\nb x 3\n") == [1, 2, 3]
    assert "ignored 2 score(s)" in caplog.text


@pytest.mark.parametrize("text", ["19 26 3\n19 27 4\n", "3 19 26\n4 19 27\n"])
def test_numeric_ids_are_told_from_scores_by_the_list(tmp_path, text):
    (tmp_path / "scores").write_text(text)
    trials = Trials.from_pairs(["19", "19"], ["26", "27"])
    assert read_scores(tmp_path / "scores", trials).tolist() == [3, 4]


@pytest.mark.parametrize(
    "text",
    [
        "modelid\tsegmentid\tside\tLLR\nm\tx\tb\t2\nm\tx\ta\t1\nm\ty\tb\t3\nm\ty\ta\t9\n",
        "m,x,A,1\nm,x,B,2\nm,y,B,3\n",
        "m x_A 1\nm x_B 2\nm y-b 3\n",
        "m x:a 1\nm x:b 2\nm y 3\n",
    ],
)
def test_each_side_of_a_call_gets_its_own_score(tmp_path, text):
    (tmp_path / "scores").write_text(text)
    trials = Trials.from_pairs("mmm", ["x:a", "x:b", "y:b"])
    assert read_scores(tmp_path / "scores", trials).tolist() == [1, 2, 3]


def test_missing_scores_can_be_allowed(tmp_path):
    (tmp_path / "scores").write_text("c z 9\na y 2\n")
    scores = read_scores(tmp_path / "scores", TRIALS, missing_ok=True)
    assert np.array_equal(scores, [np.nan, 2, np.nan], equal_nan=True)


def test_one_error_lists_every_fault(read):
    with pytest.raises(SpkgmmError) as error:
        read("a x 1\na x 1\nb x nan\n")
    assert "1 trial(s) with a missing score: a y" in str(error.value)
    assert "1 trial(s) with duplicate scores: a x" in str(error.value)
    assert "1 NaN or infinite score(s): b x" in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("model test score\n", "3 trial.* missing score: a x, a y, b x"),
        ("a x target\n", "not a score file: line 1"),
        ("a x 1\na y high\n", "line 2: the score 'high' is not a number"),
        ("a x 1 0\na y 0 1\n", "ambiguous.*--score-columns 'model test label score'"),
        ("-inf a x\nNaN a y\n1e999 b x\n", "3 NaN or infinite score.*: a x, a y, b x"),
        ("a x 1,234\na y 2\nb x 3\n", "line 1: the score '1,234' has an ambiguous comma"),
        ("a x 1\na y 2\nb x\n", "line 3: expected 3 fields"),
        ("A x 1\nA y 2\nb x 3\n", "ids differ only in letter case"),
        ("x a 1\ny a 2\nx b 3\n", "3 score.* not in the list: x a, y a, x b"),
    ],
)
def test_bad_scores_name_the_cause(read, text, message):
    with pytest.raises(SpkgmmError, match=message):
        read(text)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_neighbouring_scores_stay_apart(tmp_path, dtype):
    scores = np.nextafter(dtype(-100.1), np.array([-np.inf, -100.1, np.inf], dtype))
    write_scores(tmp_path / "scores", TRIALS, scores)
    assert np.array_equal(read_scores(tmp_path / "scores", TRIALS).astype(dtype), scores)
