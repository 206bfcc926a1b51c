import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spkgmm.errors import SpkgmmError
from spkgmm.evaluation import columns
from spkgmm.evaluation.scores import read_scores, write_scores
from spkgmm.evaluation.trials import Trials, read_trials, write_trials


def rows(trials):
    labels = [None] * len(trials) if trials.is_target is None else trials.is_target.tolist()
    numbered = zip(trials.model_index, trials.test_index, labels, strict=True)
    return [(trials.models[model], trials.tests[test], label) for model, test, label in numbered]


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8", columns=None):
        (tmp_path / "trials").write_bytes(text.encode(encoding))
        return rows(read_trials(tmp_path / "trials", columns))

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "a x target\nb x nontarget\n",
        "\ufeffa x target\r\nb x nontarget",
        "a x target\rb x nontarget\r",
        "\n  a   x\tTarget \n\n# a comment\nb\tx NONTARGET\n\n",
        "a\tx\ttgt\nb\t\tx imp\n",
        "a,x,TRUE,,\n,,,,\nb,x,FALSE,,\n",
        '"a";"x";"target"\n"b";"x";"non-target"\n',
        "a, x, 1\nb, x, 0\n",
        "1 a x\n0 b x\n",
        "a x 0.5 target\nb x -1 nontarget\n",
        "model,test,channel,label\na,x,phone,target\nb,x,phone,nontarget\n",
        "model utterance label\na x target\nb x nontarget\n",
        "modelid\tsegmentid\tside\ttargettype\na\tx\ta\ttarget\nb\tx\t\tnontarget\n",
        "Key of 2016\n\nTargetType,Note,Segment ID,Model_ID\ntarget,a b,x,a\nnontarget,,x,b\n",
    ],
)
def test_lists_as_people_save_them(read, text):
    assert read(text) == [("a", "x", True), ("b", "x", False)]


@pytest.mark.parametrize("text", ["a x\nb x\n", "modelid\tsegmentid\tside\na\tx\ta\nb\tx\ta\n"])
def test_unlabelled_lists(read, text):
    assert read(text) == [("a", "x", None), ("b", "x", None)]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("1 0 target\n0 0 nontarget\n", ("1", "0", True)),
        ("1 0 1\n0 0 2\n", ("0", "1", True)),
        ("model test target\n", ("model", "test", True)),
        ("a,1 b,2\n", ("a,1", "b,2", None)),
        ('"a  ""b""" x target\n', ('a  "b"', "x", True)),
        ("#1 x target\n", ("#1", "x", True)),
        ("1\tmy files/a.wav\tb.wav\n", ("my files/a.wav", "b.wav", True)),
        ('1 "my files/a.wav" b.wav\n', ("my files/a.wav", "b.wav", True)),
    ],
)
def test_ids_that_look_like_something_else(read, text, first):
    assert read(text)[0] == first


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("modelid\tsegmentid\n", "holds no trials"),
        ("1 x 0\n0 x 1\n", "ambiguous"),
        ("x target\ny nontarget\n", "not a trial list"),
        ("a x 0.5\n", "not a trial list: line 1 is 'a x 0.5'"),
        ("My trials\na x target\nb x imp\n", "1 bad line.*\n  line 1: expected 3 fields"),
        ("a x target\nb x\nc x target d\nd x maybe\n", "(?s)line 2.*line 3.*line 4: 'maybe'"),
        ("a x target\nb x imp\na x nontarget\n", "1 duplicate trial.*: a x;"),
        ("a x target\n" + "b" * 70_000, "line 2: longer than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_lists_name_the_cause(read, text, message):
    with pytest.raises(SpkgmmError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "modelid\tsegmentid\tside\ttargettype\n7\tx\ta\ttarget\n7\tx\tb\tnontarget\n",
        "model_id,segment_id,segment_channel,trial_type,1,2\n7,x,a,target,Y,N\n7,x,b,nontarget,N,N\n",
        "#model id,segment id,channel,trial type\n7,x,A,target\n7,x,B,nontarget\n",
        "7,x,a,target,Y,N\n7,x,b,nontarget,N,N\n",
        "7 x A tgt\n7 x B imp\n",
        "7 x:a target Y N\n7 x:b nontarget N N\n",
    ],
)
def test_the_sides_of_a_call_are_different_tests(read, text):
    assert read(text) == [("7", "x:a", True), ("7", "x:b", False)]


def test_an_option_names_columns_that_the_file_does_not_show(read):
    with pytest.raises(SpkgmmError, match="--trial-columns 'label model test'"):
        read("1 x 0\n0 x 1\n")
    assert read("1 x 0\n0 x 1\n", columns="label model test")[0] == ("x", "0", True)
    assert read("7 f x B\n", columns="model,sex,test,side") == [("7", "x:b", None)]
    with pytest.raises(SpkgmmError, match="must name model, test"):
        read("a x\n", columns="model,model")


def test_utf16_is_named(read):
    with pytest.raises(SpkgmmError, match="save it as UTF-8"):
        read("a x target\n", "utf-16")


def test_line_numbers_and_counts_run_across_blocks(read, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_CHARACTERS", 100)
    good = "".join(f"a {test} target\n" for test in range(100))
    with pytest.raises(SpkgmmError, match=r"(?s)30 bad line.*line 101:.*and 10 more"):
        read(good + "b\n" * 30)


ids = (
    st.text("ab说é/.#%',; ", min_size=1, max_size=5)
    .map(lambda text: text.strip(",; "))
    .filter(bool)
)


@settings(max_examples=300)
@given(
    st.dictionaries(st.tuples(ids, ids), st.booleans(), min_size=1, max_size=4),
    st.sampled_from(["kaldi", "voxceleb", "nist"]),
    st.booleans(),
)
def test_round_trip_of_awkward_ids(tmp_path_factory, labels, form, labelled):
    path = tmp_path_factory.getbasetemp() / "round-trip"
    trials = Trials.from_pairs(*zip(*labels, strict=True), labels.values() if labelled else None)
    write_trials(path, trials, form)
    assert rows(read_trials(path)) == rows(trials)
    scores = np.arange(len(trials)) / 3
    write_scores(path, trials, scores)
    assert np.array_equal(read_scores(path, trials), scores)


def test_all_pairs_and_subset():
    trials = Trials.all_pairs({"a1": "a", "b1": "b"}, {"x": "b", "y": "c"})
    expected = [("a1", "x", False), ("a1", "y", False), ("b1", "x", True), ("b1", "y", False)]
    assert rows(trials) == expected
    subset = trials.subset(trials.model_index == 1)
    assert (rows(subset), subset.models) == (expected[2:], ["b1"])
