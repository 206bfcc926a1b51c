import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from voices import write_data

from spkgmm.datadir.directory import DataDir
from spkgmm.steps.training import read_background
from spkgmm.systems.config import load_config
from spkgmm.systems.labels import Labels, classes
from spkgmm.training.background import _fair_share
from spkgmm.training.held_out import plan_folds


def labels_of(*, has_sessions, one_recording=False):
    speakers, takes, copies = np.indices((9, 6, 4)).reshape(3, -1)
    return Labels(
        speakers=speakers.astype(str),
        languages=np.full(len(takes), "eng"),
        sessions=(takes // 2 * has_sessions).astype(str),
        recordings=classes(speakers, takes * (not one_recording)),
        origins=classes(speakers, takes),
        speeds=np.where(copies == 2, 1.1, 1),
        degraded=copies == 1,
        cropped=copies == 3,
        frames=np.full(len(takes), 200),
        conditions=np.empty((len(takes), 0)),
    )


def target_rows(labels):
    """The enrolled and the tested row of every target trial."""
    pairs = [
        (row, fold.tests[test])
        for fold in plan_folds(labels)
        for model, test in np.argwhere(fold.is_target)
        for row in fold.enrolments[model]
    ]
    return np.transpose(pairs)


def test_each_speaker_is_held_out_once_and_never_trained_on_meanwhile():
    labels, held_out = labels_of(has_sessions=True), []
    for fold in plan_folds(labels):
        assert not set(labels.speakers[fold.training]) & set(labels.speakers[fold.rows])
        assert (labels.speeds[fold.rows] == 1).all()
        held_out += set(labels.speakers[fold.tests])
    assert sorted(held_out) == list("012345678")


def test_targets_cross_sessions_where_there_are_some():
    labels = labels_of(has_sessions=True)
    enrolled, tested = target_rows(labels)
    assert (labels.speakers[enrolled] == labels.speakers[tested]).all()
    assert (labels.sessions[enrolled] != labels.sessions[tested]).all()


def test_segments_of_one_recording_meet_only_through_a_simulated_channel():
    labels = labels_of(has_sessions=False, one_recording=True)
    enrolled, tested = target_rows(labels)
    assert (labels.degraded[enrolled] | labels.degraded[tested]).all()
    assert (labels.origins[enrolled] != labels.origins[tested]).all()


def test_a_copy_tied_by_utt2uniq_is_the_same_recording_and_session(tmp_path):
    folder = write_data(tmp_path / "data", [0], range(3), ["aaa"])
    utts = [f"s00-aaa-{take}" for take in range(3)]
    for name, values in {"utt2uniq": utts[:1] * 2 + utts[2:], "utt2session": "abc"}.items():
        (folder / name).write_text("".join(map("{} {}\n".format, utts, values)))
    labels = read_background(load_config("gmm-ubm"), DataDir.read(folder), tmp_path / "work").labels
    assert labels.recordings.tolist() == [0, 0, 1]
    assert labels.sessions.tolist() == ["a", "a", "c"]


@given(st.integers(1, 12), st.integers(1000, 5000))
def test_thousands_of_speakers_fill_their_share(each, count):
    speakers = list(np.arange(count * each).reshape(count, each))
    assert min(4000, count * each) * 0.75 <= len(_fair_share(speakers, 4000)) <= 4000
