import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import spkgmm as command
from voices import RATE, speak

import spkgmm
from spkgmm.datadir.directory import DataDir
from spkgmm.models.projections import unit_length
from spkgmm.recognition import turn_files
from spkgmm.recognition.clustering import cluster

ORDER = 0, 1, 0, 2, 1, 2


@pytest.fixture
def meeting(read_aloud):
    """Three readers in turns of 6 s."""
    starts = [6 * ORDER[:n].count(reader) for n, reader in enumerate(ORDER)]
    return np.concatenate([read_aloud(r, at, at + 6) for r, at in zip(ORDER, starts, strict=True)])


def speakers_in(turns):
    return list(dict.fromkeys(turn.speaker for turn in turns))


def test_pyannote_and_praat_read_who_spoke_when(meeting, clip, tmp_path):
    import parselmouth
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.database.util import load_rttm
    from pyannote.metrics.diarization import DiarizationErrorRate

    audio, grid, data = clip(meeting, "a talk.wav", 16000), tmp_path / "grid", tmp_path / "data"
    rttm = command("diarize", "--textgrid", grid, "--data", data, "pretrained", audio)
    (tmp_path / "rttm").write_text(rttm)
    truth = Annotation()
    for n, reader in enumerate(ORDER):
        truth[Segment(6 * n, 6 * n + 6)] = reader
    found, whole = load_rttm(tmp_path / "rttm")["a_talk"], Timeline([Segment(0, 36)])
    errors = DiarizationErrorRate(collar=0.5)(truth, found, uem=whole, detailed=True)
    assert errors["confusion"] < 0.01 * errors["total"]
    assert errors["missed detection"] < 0.1 * errors["total"]
    assert parselmouth.praat.call(parselmouth.read(str(grid)), "Get number of tiers") == 3
    assert len(DataDir.read(data).segments()) == len(rttm.splitlines())
    spkgmm.enroll("pretrained", data, tmp_path / "m", jobs=1)
    assert len(spkgmm.Recogniser("pretrained", tmp_path / "m").speakers()) == 3


def test_the_number_of_speakers_is_found_or_obeyed(pretrained, meeting, read_aloud):
    assert speakers_in(pretrained.diarize((read_aloud(0, 0, 20), 16000))) == ["speaker1"]
    assert speakers_in(pretrained.diarize((read_aloud(0, 1, 2), 16000), speakers=2)) == ["speaker1"]
    assert len(speakers_in(pretrained.diarize((meeting, 16000), speakers=2))) == 2


def test_only_the_enrolled_are_named(ungated):
    people = spkgmm.Recogniser(ungated.system)
    people.enroll("speaker1", (speak(1), RATE), (speak(1, take=1), RATE))
    talk = np.concatenate([speak(n % 2, take=2 + n, syllables=24) for n in range(4)])
    turns = people.diarize((talk, RATE))
    assert [turn[2:] for turn in turns] == [("speaker2", False), ("speaker1", True)] * 2


def test_a_system_without_embeddings_says_so(gmm_ubm):
    with pytest.raises(spkgmm.SpkgmmError, match="embeddings"):
        spkgmm.Recogniser(gmm_ubm.system).diarize((speak(0), RATE))


@given(st.lists(st.integers(10, 60), min_size=1, max_size=6), st.floats(0, 1))
def test_clusters_are_the_voices_whatever_the_recording_shares(sizes, shared):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    voices = rng.normal(size=(len(sizes), 192)) + shared * rng.normal(size=192)
    embeddings = unit_length(voices[truth] + rng.normal(size=(len(truth), 192)))
    labels = cluster(embeddings, None, by_network=True)
    assert len(set(zip(labels, truth, strict=True))) == len(set(labels)) == len(sizes)


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, unique=True))
def test_any_names_stay_distinct_words_in_rttm(names):
    turns = [spkgmm.Turn(n, n + 1, name, True) for n, name in enumerate([*names, "a b", "a_b"])]
    rows = [line.split() for line in turn_files.rttm(turns, "x").splitlines()]
    assert {len(row) for row in rows} == {10}
    assert len({row[7] for row in rows}) == len(speakers_in(turns))
