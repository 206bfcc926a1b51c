import pickle
import struct
import tracemalloc
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.archives import ArrayReader, ArrayWriter, read_arrays, write_entry
from spkgmm.kaldi.streams import NO_COMMANDS_VARIABLE
from spkgmm.kaldi.tables import MAX_LINE_LENGTH, read_table

MATRIX = np.arange(40, dtype=np.float32).reshape(10, 4)
ENTRIES = {"a": MATRIX, "b": MATRIX[0], "c": MATRIX[:3]}

keys = st.text(st.characters(categories=["L", "N", "P"]), min_size=1, max_size=5)
values = st.floats(-(2**40), 2**40, width=32)
entries = st.dictionaries(
    keys, arrays(np.float32, array_shapes(max_dims=2), elements=values), max_size=4
)
forms = st.sampled_from([("ark", False), ("ark,t", False), ("ark", True)])


@pytest.fixture(autouse=True, scope="module")
def in_scratch_folder(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("archives")):
        yield


def write(wspecifier, table, compress=False):
    with ArrayWriter(wspecifier, compress=compress) as writer:
        for key, array in table.items():
            writer.write(key, array)


def read_bytes(content, rspecifier="ark:bytes.ark"):
    Path("bytes.ark").write_bytes(content)
    return dict(read_arrays(rspecifier))


def assert_same(found, expected):
    assert list(found) == list(expected)
    for key, array in expected.items():
        np.testing.assert_array_equal(found[key], array, strict=True)


@given(entries, st.sampled_from(["ark,scp", "ark,scp,t"]))
def test_round_trips_are_exact(table, form):
    write(f"{form}:my table.ark,my table.scp", table)
    assert_same(dict(read_arrays("ark:my table.ark")), table)
    assert_same(dict(read_arrays("scp:my table.scp")), table)


def test_write_entry_gives_the_offset_and_keeps_double_precision():
    with Path("a.ark").open("wb") as stream:
        write_entry(stream, "first", MATRIX)
        offset = write_entry(stream, "第二", MATRIX.T / np.float64(3))
    with ArrayReader() as reader:
        found = reader.read(f"a.ark:{offset}")
    np.testing.assert_array_equal(found, MATRIX.T / np.float64(3), strict=True)
    assert found.flags.writeable


@given(
    arrays(
        np.float32,
        array_shapes(min_dims=2, max_dims=2, max_side=12),
        elements=st.floats(-512, 512, width=32),
    )
)
def test_compression_loses_little(matrix):
    write("ark:a.ark", {"a": matrix}, compress=True)
    tolerance = np.ptp(matrix) / 100 + 1e-4 * (1 + np.abs(matrix).max())
    np.testing.assert_allclose(dict(read_arrays("ark:a.ark"))["a"], matrix, atol=tolerance)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e38])
def test_what_compression_would_garble_is_refused(value):
    with pytest.raises(SpkgmmError, match=r"utt: .* cannot be compressed"):
        write("ark:a.ark", {"utt": np.array([[0, value]])}, compress=True)


def test_text_as_people_save_it():
    found = read_bytes(b"\xef\xbb\xbf\r\nv\t[ 0 0.5 ]\r\n\r\nm [\r\n 0 1\r\n 2 3\r\n]\r\ne [ ]")
    expected = {"v": [0, 0.5], "m": [[0, 1], [2, 3]], "e": np.empty((0, 0))}
    assert_same(found, {key: np.array(value, np.float32) for key, value in expected.items()})


@pytest.mark.parametrize("key", ["", "a b", "a\n"])
def test_a_key_that_would_corrupt_the_archive_is_refused(key):
    with pytest.raises(SpkgmmError, match="white space"):
        write("ark:a.ark", {key: MATRIX})


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ("2:4", MATRIX[2:5]),
        ("2:2,1:3", MATRIX[2:3, 1:]),
        (":,0:1", MATRIX[:, :2]),
        ("7:12", MATRIX[7:]),
    ],
)
def test_ranges_are_inclusive_and_a_small_overshoot_is_clipped(selection, expected):
    write("ark:a.ark", ENTRIES)
    with ArrayReader() as reader:
        reader.read(f"a.ark:2[{selection}]")[:] = -1  # must not reach the cached matrix
        np.testing.assert_array_equal(reader.read(f"a.ark:2[{selection}]"), expected)


@pytest.mark.parametrize("selection", ["7:13", "4:2", "10:11", ":,0:4", "-1:2", "3", "", ":,:,:"])
def test_bad_ranges_are_errors(selection):
    write("ark:a.ark", ENTRIES)
    with ArrayReader() as reader, pytest.raises(SpkgmmError, match=r"range .* 10 x 4"):
        reader.read(f"a.ark:2[{selection}]")


def test_a_script_lists_every_bad_entry_or_with_p_skips_them(caplog):
    write("ark,scp:a.ark,a.scp", ENTRIES)
    good = read_table("a.scp")
    bad = {"absent": "absent.ark:2", "offset": "a.ark:9", "pipe": "exit 1 |", "blank": ""}
    lines = {"a": good["a"], **bad, "b": good["b"], "c": good["c"]}
    Path("a.scp").write_text("".join(f"{key} {value}\n" for key, value in lines.items()))
    with pytest.raises(SpkgmmError, match=r"(?s)absent.*offset.*pipe.*status 1.*blank.*scp,p:"):
        dict(read_arrays("scp:a.scp"))
    assert_same(dict(read_arrays("scp,p:a.scp")), ENTRIES)
    assert all(f"skipped {key}" in caplog.text for key in bad)


def test_p_goes_on_in_a_text_archive_and_says_where_it_had_to_stop(caplog):
    content = b"a [ 1 ]\nb [ 1,5 ]\nc [\n 1 2\n 3 ]\nd [ 4 ]\ne \0BFV \4\xff\xff\xff\xfff [ 5 ]\n"
    assert list(read_bytes(content, "ark,p:bytes.ark")) == ["a", "d"]
    assert all(text in caplog.text for text in ["skipped b", "skipped c", "skipped e", "after it"])


def test_p_does_not_hide_a_refused_command(monkeypatch):
    monkeypatch.setenv(NO_COMMANDS_VARIABLE, "1")
    Path("a.scp").write_text("a touch ran |[0:1]\n")
    with pytest.raises(SpkgmmError, match="--no-commands"):
        dict(read_arrays("scp,p:a.scp"))
    assert not Path("ran").exists()


@pytest.mark.parametrize("tag", [b"PKL", b"\0BPKL ", b"NPY"])
def test_an_entry_is_never_unpickled(tag):
    class Marker:
        def __reduce__(self):
            return Path.touch, (Path("unpickled"),)

    with pytest.raises(SpkgmmError, match="not a float matrix"):
        read_bytes(b"a " + tag + pickle.dumps(Marker()))
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("rspecifier", ["ark:bytes.ark", "ark:cat bytes.ark |"])
@pytest.mark.parametrize(
    ("header", "message"),
    [
        (b"FM " + struct.pack("<bibi", 4, 2**31 - 1, 4, 2**31 - 1), "limits"),
        (b"FM " + struct.pack("<bibi", 4, -1, 4, -1), "limits"),
        (b"FM " + struct.pack("<bibi", 4, 2**29, 4, 0), "limits"),
        (b"DM " + struct.pack("<bibi", 4, 2**20, 4, 2**10), "truncated"),
        (b"FV " + struct.pack("<bi", 4, 2**29), "truncated"),
        (b"CM " + struct.pack("<ffii", 0, 1, 2**20, 2**10), "truncated"),
        (b"CM2 " + struct.pack("<ffii", 0, 1, 1, 2**30), "limits"),
    ],
)
def test_a_corrupt_header_allocates_nothing(rspecifier, header, message):
    tracemalloc.start()
    try:
        with pytest.raises(SpkgmmError, match=message):
            read_bytes(b"a \0B" + header + bytes(100), rspecifier)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("start", [b"", b"a [ "])
def test_an_endless_key_or_line_is_refused(start):
    with pytest.raises(SpkgmmError, match="over the limit"):
        read_bytes(start + b"1" * (MAX_LINE_LENGTH + 10**5))


@given(forms, st.data())
def test_a_truncated_archive_never_gives_a_short_array(form, data):
    write(f"{form[0]}:a.ark", ENTRIES, compress=form[1])
    whole, content = dict(read_arrays("ark:a.ark")), Path("a.ark").read_bytes()
    cut = content[: data.draw(st.integers(0, len(content) - 2))]
    found = read_bytes(cut, "ark,p:bytes.ark")
    assert len(found) < len(whole)
    assert_same(found, {key: whole[key] for key in found})


@given(forms, st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=5))
def test_a_corrupted_archive_is_read_or_cleanly_refused(form, changes):
    write(f"{form[0]}:a.ark", {"a": MATRIX[:9, :1], "b": MATRIX[0]}, compress=form[1])
    content = bytearray(Path("a.ark").read_bytes())
    for position, byte in changes:
        content[int(position * len(content))] = byte
    try:
        assert sum(array.size for array in read_bytes(content).values()) <= len(content)
    except SpkgmmError as error:
        assert "bytes.ark" in str(error)


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e30])
@pytest.mark.parametrize("form", ["ark", "ark,t"])
@pytest.mark.parametrize("shape", [(3,), (3, 2)])
def test_values_that_would_give_nan_scores_are_refused_by_key(value, form, shape, tmp_path):
    bad = np.ones(shape, np.float32)
    bad[1] = value
    with ArrayWriter(f"{form},scp:{tmp_path}/a.ark,{tmp_path}/a.scp") as writer:
        writer.write("spoilt", bad)
        writer.write("sound", np.ones(shape, np.float32))
    for kind in ("ark", "scp"):
        with pytest.raises(SpkgmmError, match=r"spoilt.*NaN"):
            dict(read_arrays(f"{kind}:{tmp_path}/a.{kind}"))
        assert list(dict(read_arrays(f"{kind},p:{tmp_path}/a.{kind}"))) == ["sound"]


def test_an_empty_compressed_matrix_may_hold_anything_as_its_range():
    header = np.full(2, np.nan, "<f4").tobytes() + bytes(12)  # Kaldi leaves these uninitialised
    assert read_bytes(b"a \0BCM " + header)["a"].shape == (0, 0)
