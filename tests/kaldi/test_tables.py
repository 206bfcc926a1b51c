import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.tables import MAX_LINE_LENGTH, format_table, read_table, write_table

words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6)
tables = st.dictionaries(words, st.lists(words, max_size=3).map(" ".join), max_size=10)


@given(tables)
def test_a_table_survives_a_round_trip_in_the_order_of_c_sort(tmp_path_factory, table):
    path = tmp_path_factory.getbasetemp() / "table"
    write_table(path, table)
    assert read_table(path) == table
    assert subprocess.run(["sort", "-c", path], env={**os.environ, "LC_ALL": "C"}).returncode == 0


@pytest.mark.parametrize(
    "content",
    [
        b"a my file.wav\r\nb x\r\n",
        b"a my file.wav\rb x\r",
        b"\xef\xbb\xbfa my file.wav\nb x",
        b"\n  a\tmy file.wav \n\t\nb   x\n\n",
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, content):
    (tmp_path / "table").write_bytes(content)
    assert read_table(tmp_path / "table") == {"a": "my file.wav", "b": "x"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1\nb 2\na 3\nb 2\n", "line 3: a\n  line 4: b"),
        ("a 1\n".encode("utf-16"), "UTF-8"),
        ("a 1\n".encode("utf-16-le"), "UTF-16"),
        ("café 1\n".encode("latin-1"), "UTF-8"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "table").write_bytes(content)
    with pytest.raises(SpkgmmError, match=message):
        read_table(tmp_path / "table")


def test_a_line_over_the_limit_is_refused(tmp_path):
    (tmp_path / "table").write_text("a 1\nb " + "x" * MAX_LINE_LENGTH)
    with pytest.raises(SpkgmmError, match="table:2 is over the limit"):
        read_table(tmp_path / "table")


@pytest.mark.parametrize("table", [{"a b": "1"}, {"": "1"}, {"a": "1\nb 2"}, {"a": "1\rb 2"}])
def test_an_entry_that_would_read_back_differently_is_not_written(table):
    with pytest.raises(SpkgmmError):
        format_table(table)
