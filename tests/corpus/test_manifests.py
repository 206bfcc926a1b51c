import json
from dataclasses import replace

import kaldiio
import numpy as np
import pytest
from corpus_trees import PATTERN, bilingual_tree, noise, prepared, write_audio
from support import spkgmm

from spkgmm.audio.reading import read_audio
from spkgmm.corpus.manifests import storage
from spkgmm.corpus.manifests.ingest import from_manifests
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.steps.manifests import export_lhotse, import_lhotse, read_manifests
from spkgmm.steps.prepare import prepare


@pytest.fixture(scope="module")
def lhotse():
    return pytest.importorskip("lhotse")


@pytest.fixture
def data(tmp_path):
    return prepared(bilingual_tree(tmp_path / "my corpus"), pattern=PATTERN)


def save(lhotse, folder, recordings, supervisions):
    folder.mkdir()
    lhotse.RecordingSet.from_recordings(recordings).to_file(folder / "x_recordings_dev.jsonl.gz")
    lhotse.SupervisionSet.from_segments(supervisions).to_file(folder / "x_supervisions_dev.json")
    return folder


def load(lhotse, folder, kind):
    return list(lhotse.load_manifest(folder / f"{kind}.jsonl.gz"))


def round_trip(data, tmp_path, **options):
    data.write(tmp_path / "before")
    export_lhotse(tmp_path / "before", tmp_path / "manifests")
    import_lhotse(tmp_path / "manifests", tmp_path / "after", **options)
    return DataDir.read(tmp_path / "after")


def test_every_table_survives_a_round_trip(lhotse, data, tmp_path):
    more = {
        "text": dict.fromkeys(data.utterances, "") | {"a-en-s1-1": "None  语"},
        "spk2gender": {"a": "f", "b": "m"},
        "spk2age": {"a": "31"},
        "utt2mic": {"b-es-s2-1": "head set"},
        "reco2room": dict.fromkeys(data.utterances, "hall"),
        "cmvn.scp": {"a": "cmvn.ark:2", "b": "cmvn.ark:90"},
    }
    data = replace(data, tables=data.tables | more, extras={"notes": "One sitting.\n"})
    assert round_trip(data, tmp_path).files() == data.files()
    first = load(lhotse, tmp_path / "manifests", "supervisions")[0]
    assert (first.speaker, first.language, first.session, first.gender) == ("a", "en", "s1", "f")


def test_mixing_survives_a_round_trip(lhotse, tmp_path):
    write_audio(tmp_path / "c/a/1.wav", noise(1, channels=2))
    data = prepared(tmp_path / "c", pattern="{speaker}/{utt}.wav", channel="mix")
    assert round_trip(data, tmp_path).tables["utt2audio_channel"] == {"a-1": "mix"}


def test_lhotse_hears_what_we_hear(lhotse, tmp_path):
    stereo, mono = noise(1, seconds=2, channels=2), noise(2, seconds=2)
    write_audio(tmp_path / "two.wav", stereo)
    (tmp_path / "wav.ark").write_bytes(b"k " + write_audio(tmp_path / "1.wav", mono).read_bytes())
    sources = {"f": "{}/two.wav", "p": "cat {}/1.wav |", "k": "{}/wav.ark:2"}
    tables = {
        "wav.scp": {key: source.format(tmp_path) for key, source in sources.items()},
        "segments": {"u1": "f 0.5 1.25 1", "u2": "p 1 -1", "u3": "k 0 2.3"},
        "utt2spk": dict.fromkeys(("u1", "u2", "u3"), "a"),
    }
    after = round_trip(DataDir(tables), tmp_path, allow_commands=True)
    assert after.tables["segments"] == {"u1": "f 0.5 1.25", "u2": "p 1.0 2.0", "u3": "k 0.0 2.0"}
    assert after.segments()["u1"].channel == 1

    recordings = {each.id: each for each in load(lhotse, tmp_path / "manifests", "recordings")}
    supervisions = load(lhotse, tmp_path / "manifests", "supervisions")
    expected = (stereo[4000:10000, 1], mono[8000:, 0], mono[:, 0])
    for each, samples in zip(supervisions, expected, strict=True):
        heard = recordings[each.recording_id].load_audio(each.channel, each.start, each.duration)
        np.testing.assert_array_equal(heard[0] * 32768, samples)


def test_every_lhotse_field_survives_a_round_trip(lhotse, tmp_path):
    from lhotse.supervision import AlignmentItem

    stereo = lhotse.Recording.from_file(write_audio(tmp_path / "a.wav", noise(1, 2, channels=2)))
    sides = [write_audio(tmp_path / f"side{n}.wav", noise(n, seconds=2)) for n in (0, 1)]
    sources = [lhotse.AudioSource("file", [n], str(side)) for n, side in enumerate(sides)]
    call = lhotse.Recording("call", sources, 8000, 16000, 2.0).resample(16000)
    custom = {"session": 3, "age": 31.5, "tags": ["x", {"y": None}], "a b": "c", "dur": "long"}
    aligned = {"word": [AlignmentItem("hi", 0.1, 0.2)]}
    segment = lhotse.SupervisionSegment
    supervisions = [
        segment("u 2", "a", 0.0123, 1.1, 1, "two\nlines", "Hong Kong", "Ana R", "female", custom),
        segment("u1", "call", 0.5, 1.0, 1, None, "en", "bo", None, {"session": "x"}, aligned),
        segment("u0", "a", 0.0, 2.0, [0, 1], "", "en", "cy", "other", {"session": "x"}),
    ]
    import_lhotse(save(lhotse, tmp_path / "in", [stereo, call], supervisions), tmp_path / "data")
    export_lhotse(tmp_path / "data", tmp_path / "out")
    assert load(lhotse, tmp_path / "out", "supervisions") == supervisions
    assert load(lhotse, tmp_path / "out", "recordings") == [stereo, call]

    data = DataDir.read(tmp_path / "data")
    assert data.tables["utt2age"] == {"Ana_R-u_2": "31.5"}
    heard = read_audio(data.segments()["bo-u1"].source, rate=8000)
    np.testing.assert_array_equal(heard, noise(1, seconds=2)[:, 0])


@pytest.mark.parametrize("snip_edges", ["true", "false"])
def test_lhotse_loads_our_features(lhotse, data, tmp_path, snip_edges):
    pytest.importorskip("kaldi_native_io")
    (tmp_path / "mfcc.conf").write_text(f"--sample-frequency=8000\n--snip-edges={snip_edges}\n")
    spkgmm("make-mfcc", "--mfcc-config", tmp_path / "mfcc.conf", data.path)
    export_lhotse(data.path, tmp_path / "manifests")
    ours = kaldiio.load_scp(str(data.path / "feats.scp"))
    cuts = load(lhotse, tmp_path / "manifests", "cuts")
    assert [cut.id for cut in cuts] == data.utterances
    for cut in cuts:
        lhotse.validate(cut, read_data=True)
        np.testing.assert_array_equal(cut.load_features(), ours[cut.id])
    import_lhotse(tmp_path / "manifests", tmp_path / "after")
    assert DataDir.read(tmp_path / "after").files() == DataDir.read(data.path).files()


def test_prepare_reads_cuts(lhotse, tmp_path):
    recording = lhotse.Recording.from_file(write_audio(tmp_path / "r.wav", noise(1, seconds=3)))
    said = lhotse.SupervisionSegment("u", "r", 0.25, 1, speaker="a", language="en")
    cut = lhotse.MonoCut("c", 1, 2, 0, [said], recording=recording, custom={"session": "s9"})
    lhotse.CutSet.from_cuts([cut]).to_file(tmp_path / "cuts.jsonl")
    assert "1 speaker" in prepare(*read_manifests(tmp_path / "cuts.jsonl"), tmp_path / "data")
    tables = DataDir.read(tmp_path / "data").tables
    assert (tables["segments"], tables["utt2session"]) == ({"u": "r 1.25 2.25"}, {"u": "s9"})


def whole_cut(lhotse, path, seconds=3):
    cut = lhotse.Recording.from_file(write_audio(path, noise(path.name, seconds))).to_cut()
    cut.supervisions = [lhotse.SupervisionSegment(cut.id, cut.id, 0, seconds, speaker=cut.id)]
    return cut


def test_an_utterance_stays_within_its_cut(lhotse, tmp_path):
    trimmed = whole_cut(lhotse, tmp_path / "a.wav").truncate(offset=0.5, duration=1)
    windows = whole_cut(lhotse, tmp_path / "b.wav").cut_into_windows(2)
    lhotse.CutSet.from_cuts([trimmed, *windows]).to_file(tmp_path / "cuts.jsonl")
    data, _ = read_manifests(tmp_path / "cuts.jsonl")
    spans = sorted((each.recording, each.start, each.end) for each in data.segments().values())
    assert spans == [("a", 0.5, 1.5), ("b", 0, 2), ("b", 2, 3)]


@pytest.mark.parametrize("name", ["an4_{kind}_{split}.jsonl.gz", "{split}_{kind}.000.jsonl"])
@pytest.mark.parametrize("as_cuts", [False, True])
def test_splits_in_one_folder_stay_apart(lhotse, tmp_path, name, as_cuts, caplog):
    for speaker, split in {"a": "train-clean", "b": "test"}.items():
        cuts = lhotse.CutSet.from_cuts([whole_cut(lhotse, tmp_path / f"{speaker}.wav")])
        apart = dict(zip(("recordings", "supervisions"), cuts.decompose(), strict=False))
        for kind, items in ({"cuts": cuts} if as_cuts else apart).items():
            items.to_file(tmp_path / name.format(kind=kind, split=split))
    assert read_manifests(tmp_path)[0].tables["utt2split"] == {"a": "train-clean", "b": "test"}
    assert "test, train-clean" in caplog.text


@pytest.mark.parametrize(("channel", "expected"), [(None, "0.wav"), (1, "1.wav")])
def test_a_file_for_each_microphone(lhotse, tmp_path, channel, expected):
    sources = [lhotse.AudioSource("file", [n], str(tmp_path / f"{n}.wav")) for n in (0, 1)]
    said = lhotse.SupervisionSegment("u", "room", 0, 1, [0, 1], speaker="a")
    folder = save(
        lhotse, tmp_path / "in", [lhotse.Recording("room", sources, 8000, 8000, 1)], [said]
    )
    manifests = storage.load(storage.manifest_files(folder))
    data, problems = from_manifests(manifests, allow_commands=False, channel=channel)
    assert not problems
    assert (data.segments()["u"].source, data.segments()["u"].channel) == (
        str(tmp_path / expected),
        None,
    )


def one_utterance(lhotse, folder, kind="file", source="r.wav", **fields):
    recording = lhotse.Recording("r", [lhotse.AudioSource(kind, [0], source)], 8000, 8000, 1.0)
    fields = {"id": "r", "recording_id": "r", "start": 0, "duration": 1, "speaker": "a"} | fields
    return save(lhotse, folder, [recording], [lhotse.SupervisionSegment(**fields)])


def carrying(name, value):
    return {"custom": {"kaldi": {"utterance": {name: value}}}}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kind": "command", "source": "touch ran"}, "--allow-commands"),
        (carrying("feats.scp", "touch ran |"), "--allow-commands"),
        (carrying("feats.scp", "touch ran |[0:1]"), "--allow-commands"),
        ({"source": "x; touch ran |"}, "rename it"),
        (carrying("../../ran", "x"), "would write the files"),
        ({"kind": "url", "source": "pipe:touch ran"}, "save it as a file"),
        ({"speaker": None}, "supervision r: has no speaker"),
        ({"recording_id": "gone"}, "gone is in no manifest"),
        ({"duration": 9}, "not within its recording"),
        ({"channel": 1}, r"channels \[1\]"),
    ],
)
def test_unusable_or_unsafe_manifests(lhotse, tmp_path, monkeypatch, fields, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SpkgmmError, match=message):
        prepare(*read_manifests(one_utterance(lhotse, tmp_path / "in", **fields)), tmp_path / "d")
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_no_commands_outranks_allow_commands(lhotse, tmp_path, monkeypatch):
    monkeypatch.setenv("SPKGMM_NO_COMMANDS", "1")
    folder = one_utterance(lhotse, tmp_path / "in", "command", "cat r.wav")
    with pytest.raises(SpkgmmError, match="refusing to run"):
        import_lhotse(folder, tmp_path / "data", allow_commands=True)


def test_extras_cannot_stand_in_for_tables(lhotse, tmp_path):
    folder = one_utterance(lhotse, tmp_path / "in")
    (folder / "extras.json").write_text(json.dumps({"feats.scp": "r touch ran |\n"}))
    with pytest.raises(SpkgmmError, match=r"would write the files feats\.scp"):
        import_lhotse(folder, tmp_path / "data")


@pytest.mark.parametrize("text", ["{", '{"id": "r"}', "[1]"])
def test_a_damaged_manifest_is_named(tmp_path, text):
    (tmp_path / "recordings.jsonl").write_text(text)
    with pytest.raises(SpkgmmError, match=r"recordings\.jsonl is not a manifest"):
        read_manifests(tmp_path)
