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
        "a x 1,5\na y -2,000\nb x 0,125\n",
        "modelid\tsegmentid\tside\tLLR\na\ty\ta\t-2\na\tx\ta\t1.5\nb\tx\ta\t.125\n",
    ],
)
def test_scores_join_by_key(read, text):
    assert read(text) == [1.5, -2, 0.125]


def test_scores_outside_the_list_are_counted(read, caplog):
    assert read("c z 9\na x 1\nb y 9\na y 2\nb x 3\n") == [1, 2, 3]
    assert "ignored 2 score(s)" in caplog.text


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
        ("a x target\n", "line 1: the score 'target' is not a number"),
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
