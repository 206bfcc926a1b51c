import numpy as np
import pytest
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr
from sklearn.linear_model import LogisticRegression
from support import refused, spkgmm

from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.steps.fusion import fuse


def write_list(folder, seed):
    """A list of pairs with two systems' scores, which favour one language and long tests."""
    rng = np.random.default_rng(seed)
    utts = np.array([f"{folder.name}{number}" for number in range(120)])
    speakers, languages, seconds = (
        np.arange(120) // 8,
        rng.integers(2, size=120),
        rng.uniform(1, 9, 120),
    )
    tables = {"utt2spk": speakers, "utt2lang": languages, "utt2dur": seconds}
    DataDir({k: dict(zip(utts, map(str, v), strict=True)) for k, v in tables.items()}).write(folder)
    first, second = np.triu_indices(120, 1)
    is_target = speakers[first] == speakers[second]
    side = np.column_stack([languages[first] == languages[second], np.log(seconds[second])])
    noise = rng.normal(size=(2, len(first)))
    a, b = 50 + 9 * (2 * is_target + side.sum(axis=1) + noise[0]), 0.1 * (is_target + noise[1])
    for name, values in {
        "trials": np.where(is_target, "target", "nontarget"),
        "a": a,
        "b": b,
    }.items():
        lines = list(map("{} {} {}\n".format, utts[first], utts[second], values))
        (folder / f"{name}.txt").write_text("".join(lines[::-1] if name == "b" else lines))
    return np.column_stack([a, b, side]), is_target


@pytest.fixture
def lists(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_list(tmp_path / "dev", 0), write_list(tmp_path / "eval", 1)


def scikit_learn(lists, columns, prior=0.5):
    (inputs, is_target), (applied, _) = lists
    weights = {True: prior / is_target.mean(), False: (1 - prior) / (1 - is_target.mean())}
    model = LogisticRegression(C=1e9, class_weight=weights, solver="newton-cholesky", tol=1e-10)
    model.fit(inputs[:, columns], is_target)
    return model.decision_function(applied[:, columns]) - np.log(prior / (1 - prior))


def test_calibration_matches_scikit_learn_and_llreval_finds_it_calibrated(lists):
    spkgmm("calibrate", "dev/trials.txt", "dev/a.txt", "eval/a.txt", "out")
    llrs, is_target = np.loadtxt("out", usecols=2), lists[1][1]
    assert llrs == pytest.approx(scikit_learn(lists, [0]), abs=1e-3)
    _, cllr, min_cllr = tarnon_2_eer_cllr_mincllr(llrs[is_target], llrs[~is_target])
    assert cllr < min_cllr + 0.03


def test_fusion_with_side_information_matches_scikit_learn(lists):
    options = (
        "--prior 0.1 --side-info same:lang --side-info dur --dev-test-data dev --test-data eval"
    )
    files = "dev/trials.txt dev/a.txt eval/a.txt dev/b.txt eval/b.txt out"
    spkgmm("fuse", *options.split(), *files.split())
    expected = scikit_learn(lists, [0, 1, 2, 3], prior=0.1)
    assert np.loadtxt("out", usecols=2) == pytest.approx(expected, abs=1e-3)


def test_a_list_without_errors_gives_modest_ratios_and_says_so(tmp_path, caplog):
    both = tmp_path / "both"
    both.write_text("".join(f"m t{n} {n} {'non' * (n < 10)}target\n" for n in range(20)))
    fuse(both, [both], [both], tmp_path / "out")
    assert 1 < np.abs(np.loadtxt(tmp_path / "out", usecols=2)).max() < 4
    assert "no errors" in caplog.text and "20 trial(s) are in" in caplog.text


def test_the_lowest_float_is_not_taken_for_a_score(tmp_path):
    (both := tmp_path / "both").write_text("m x 1 target\nm y -3.4e38 nontarget\n")
    with pytest.raises(SpkgmmError, match="both has scores of a size over"):
        fuse(both, [both], [both], tmp_path / "out")


def test_a_value_that_was_not_fitted_is_refused(lists, tmp_path):
    dev, applied = tmp_path / "dev", tmp_path / "eval"
    (applied / "utt2lang").write_text((applied / "utt2lang").read_text().replace(" 1", " yue"))
    files = dev / "trials.txt", [dev / "a.txt"], [applied / "a.txt"], tmp_path / "out"
    with pytest.raises(SpkgmmError, match="no development trial has lang yue"):
        fuse(*files, side_info=["lang"], dev_test_data=dev, test_data=applied)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("calibrate dev/trials.txt dev/a.txt eval/a.txt eval/a.txt", "overwrite an input"),
        ("calibrate dev/trials.txt eval/a.txt dev/a.txt out", "missing score"),
        ("fuse dev/trials.txt dev/a.txt eval/a.txt dev/b.txt eval/b.txt", "two files for each"),
    ],
)
def test_files_in_the_wrong_places_are_refused(lists, arguments, message):
    assert message in refused(*arguments.split())
