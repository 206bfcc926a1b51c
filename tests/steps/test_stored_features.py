import shutil

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal
from support import needs_kaldi, run
from support import spkgmm as command
from voices import RATE, scores_in, speak, write_data

import spkgmm
from spkgmm.frames import sources
from spkgmm.kaldi.archives import read_arrays
from spkgmm.kaldi.tables import read_table

CONF = "--sample-frequency=8000\n--num-ceps=20\n--high-freq=3700\n--snip-edges=false\n--dither=0\n"


@pytest.fixture
def data(tmp_path):
    (tmp_path / "mfcc.conf").write_text(CONF)
    return write_data(tmp_path / "data", range(2), range(2))


@pytest.fixture
def opened(monkeypatch):
    """The audio that this process opens."""
    seen, open_signals = [], sources.open_signals

    def spy(source, **options):
        seen.append(source)
        return open_signals(source, **options)

    monkeypatch.setattr(sources, "open_signals", spy)
    return seen


def features(folder, name="feats.scp"):
    return dict(read_arrays(f"scp:{folder / name}"))


@needs_kaldi
def test_make_mfcc_and_make_vad_write_what_kaldi_computes(data, tmp_path):
    command("make-mfcc", "--mfcc-config", tmp_path / "mfcc.conf", data)
    command("make-vad", data)
    run("compute-mfcc-feats", "--config=mfcc.conf", "scp:data/wav.scp", "ark:mfcc", cwd=tmp_path)
    run("compute-vad", "scp:data/feats.scp", "ark:vad", cwd=tmp_path)
    for ours, theirs in (("feats.scp", "mfcc"), ("vad.scp", "vad")):
        expected = dict(read_arrays(f"ark:{tmp_path / theirs}"))
        assert features(data, ours).keys() == expected.keys()
        for utt, found in features(data, ours).items():
            assert_allclose(found, expected[utt], atol=2e-2)
    lengths = run("feat-to-len", f"scp:{data}/feats.scp", "ark,t:-")
    assert lengths.split() == (data / "utt2num_frames").read_text().split()


def test_make_pitch_follows_the_frames_of_the_mfcc_conf(data, tmp_path):
    for step in ("make-mfcc", "make-pitch"):
        command(step, "--mfcc-config", tmp_path / "mfcc.conf", data)
    for utt, pitch in features(data, "pitch.scp").items():
        assert pitch.shape == (len(features(data)[utt]), 2)
        assert 85 < np.median(pitch[pitch[:, 0] > 0, 0]) < 260


def test_only_what_changed_is_computed_again(data, tmp_path, opened, monkeypatch):
    def computed(conf=CONF):
        opened.clear()
        (tmp_path / "mfcc.conf").write_text(conf)
        spkgmm.make_mfcc(data, config=tmp_path / "mfcc.conf")
        return len(opened)

    assert (computed(), computed()) == (8, 0)
    soundfile.write(min(data.glob("wav/*")), speak(5), RATE)
    assert computed() == 1
    for archive in data.glob("data/*.ark"):
        archive.write_bytes(archive.read_bytes()[:100])
    assert (computed(), computed()) == (8, 0)
    monkeypatch.setattr("spkgmm.artifacts.fingerprint.VERSION", "next")
    assert computed() == 8
    assert computed(CONF + "--num-ceps=7\n") == 8
    assert {matrix.shape[1] for matrix in features(data).values()} == {7}


@pytest.mark.parametrize(
    ("step", "table"),
    [("make-mfcc", "feats.scp"), ("make-vad", "vad.scp"), ("compute-cmvn", "cmvn.scp")],
)
def test_another_tools_table_is_always_backed_up(data, step, table):
    spkgmm.make_mfcc(data)
    for number in range(2):
        (data / table).write_text(f"s00-aaa-0 raw.{number}.ark:9\n")
        command(step, data)
    command(step, data)
    kept = [path.read_text() for path in sorted(data.glob(f".backup*/{table}"))]
    assert kept == ["s00-aaa-0 raw.1.ark:9\n", "s00-aaa-0 raw.0.ark:9\n"]


def test_what_came_from_the_old_features_goes_with_them(data, tmp_path):
    (data / "vad.scp").write_text("s00-aaa-0 clean.ark:9\n")
    spkgmm.make_mfcc(data)
    command("compute-cmvn", data)
    spkgmm.make_mfcc(data)
    derived = ["cmvn.scp", "vad.scp"]
    assert all((data / name).exists() for name in derived)
    spkgmm.make_mfcc(data, config=tmp_path / "mfcc.conf")
    assert not any((data / name).exists() for name in derived)
    assert sorted(path.name for path in (data / ".backup").iterdir()) == derived


def test_steps_find_their_conf_files_and_take_kaldis_arguments(data, tmp_path):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/mfcc.conf").write_text(CONF)
    (tmp_path / "conf/pitch.conf").write_text("--sample-frequency=8000\n--min-f0=300\n")
    (tmp_path / "conf/vad.conf").write_text("--vad-energy-threshold=1000\n")
    kaldis = "--nj", 2, "--cmd", "run.pl --mem 2G", "data", "exp/log", "mfcc"
    command("make-mfcc", "--compress", "true", "--write-utt2dur", "true", *kaldis, cwd=tmp_path)
    for step in (["make-pitch"], ["make-vad"], ["compute-cmvn", "--fake-dims", "0:19"]):
        command(*step, *kaldis, cwd=tmp_path)
    mfcc, pitch, vad, cmvn = (
        next(iter(features(data, f"{name}.scp").values()))
        for name in ("feats", "pitch", "vad", "cmvn")
    )
    assert (mfcc.shape[1], vad.sum()) == (20, 0)
    assert ((pitch[:, 0] == 0) | (pitch[:, 0] > 290)).all()
    assert_array_equal(cmvn[:, [0, 19]], [[0, 0], [cmvn[0, -1]] * 2])
    assert len(list(tmp_path.glob("mfcc/*.ark"))) == 4
    assert (data / "utt2dur").exists()
    assert "computed 8" in (tmp_path / "exp/log/make_mfcc_data.log").read_text()


def test_new_features_do_not_disturb_a_subset_of_the_old(data, tmp_path):
    spkgmm.make_mfcc(data, config=tmp_path / "mfcc.conf")
    command("subset", data, 3, tmp_path / "subset")
    before = features(tmp_path / "subset")
    spkgmm.make_mfcc(data)
    for utt, found in features(tmp_path / "subset").items():
        assert_array_equal(found, before[utt])


def test_steps_use_stored_features_only_of_their_own_front_end(default, toy, tmp_path, opened):
    data = shutil.copytree(toy.test, tmp_path / "data")

    def audio_read_in_scoring():
        opened.clear()
        spkgmm.score(default.system, default.models, data, toy.trials, tmp_path / "scores")
        assert_allclose(scores_in(tmp_path / "scores"), scores_in(default.scores), atol=1e-4)
        return len(opened)

    command("make-mfcc", data)
    users_own = read_table(data / "feats.scp")
    assert audio_read_in_scoring() == 20
    command("make-features", data)
    assert audio_read_in_scoring() == 0
    assert read_table(data / "feats.scp") == users_own


def test_a_recording_with_many_segments_is_decoded_once(tmp_path, opened):
    soundfile.write(tmp_path / "long.flac", np.tile(speak(0), 70), RATE)
    (tmp_path / "wav.scp").write_text(f"long {tmp_path}/long.flac\n")
    (tmp_path / "segments").write_text(
        "".join(f"u{n} long {n / 9} {n / 9 + 1}\n" for n in range(1000))
    )
    (tmp_path / "utt2spk").write_text("".join(f"u{n} s{n % 7}\n" for n in range(1000)))
    spkgmm.make_mfcc(tmp_path)
    assert (len(opened), len(features(tmp_path))) == (1, 1000)
