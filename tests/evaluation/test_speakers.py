import pytest

from spkgmm.evaluation.speakers import infer_speakers
from spkgmm.evaluation.trials import Trials


def people(text, labels=()):
    """The names of each inferred speaker, from trials written as `1 model test`."""
    marks, models, tests = zip(*map(str.split, text.split(",")), strict=True)
    trials = Trials.from_pairs(models, tests, [mark == "1" for mark in marks])
    found = infer_speakers(trials, trials.is_target, labels)
    groups = [set() for _ in range(found.speakers)]
    for name, speaker in zip(
        trials.models + trials.tests, [*found.of_model, *found.of_test], strict=True
    ):
        groups[speaker].add(name)
    return sorted(" ".join(sorted(group)) for group in groups)


@pytest.mark.parametrize(
    ("trials", "expected"),
    [
        ("1 m x, 1 n x, 1 n y, 0 m z, 0 o x", ["m n x y", "o", "z"]),
        ("1 p q, 1 q r, 0 r s", ["p q r", "s"]),
        ("1 w/a/1 w/a/2, 1 w/a/3 w/a/4, 0 w/a/1 w/b/1", ["w/a/1 w/a/2 w/a/3 w/a/4", "w/b/1"]),
        ("1 m_1 t_1, 1 m_2 t_2, 0 m_1 t_2", ["m_1 t_1", "m_2 t_2"]),
        ("1 1 2, 1 2 3, 0 1 3", ["1 2", "2 3"]),
    ],
    ids=["two models", "a chain of pairs", "folders", "no speaker in names", "numbers reused"],
)
def test_speakers_follow_target_trials_and_names_that_agree_with_them(trials, expected):
    assert people(trials) == expected


def test_labels_join_impostors_unless_the_trials_contradict_them():
    assert people("1 m x, 0 m y, 0 m z", ["aabb"]) == ["m x", "y z"]
    assert people("1 m x, 0 m y, 0 m z", ["aaaa"]) == ["m x", "y", "z"]
