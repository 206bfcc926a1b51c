import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import environment, run

from spkgmm.compiled.loops import LANES, compiled, load, maximum, store, transpose

MODULE = """
import sys
import numpy as np
from spkgmm.compiled.loops import compiled

@compiled
def fill(row, value):
    row[:] = value + {extra}

row = np.zeros(3)
fill(row, 2)
print(row[-1], "numba" in sys.modules)
"""


@compiled
def blend(rows, start, weight):
    left, right = load(rows[0], start), load(rows[1], start)
    store(rows[2], start, weight * left + maximum(right * right, left) - left)
    transpose(rows[3:], start, 7, rows[20:], 1, 30)


@given(start=st.integers(0, 24), weight=st.floats(-4, 4, width=32))
def test_a_compiled_loop_does_what_its_python_does(start, weight):
    ours = np.random.default_rng(start).standard_normal((60, 24 + LANES), np.float32)
    expected = ours.copy()
    blend(ours, start, np.float32(weight))
    blend.function(expected, start, np.float32(weight))
    np.testing.assert_allclose(ours, expected, atol=1e-5)


def test_arrays_that_it_would_misread_are_refused():
    for rows in (np.zeros((3, 64), "f")[:, ::2], np.zeros((3, 32), np.dtype("f").newbyteorder())):
        with pytest.raises(ValueError, match="contiguous"):
            blend(rows, 0, np.float32(1))


@pytest.fixture
def fill(tmp_path):
    """Run a script with one loop, and say what it computed and whether it loaded numba."""

    def run_script(extra=0):
        (tmp_path / "script.py").write_text(MODULE.format(extra=extra))
        variables = environment(XDG_CACHE_HOME=str(tmp_path / "cache"))
        return run(sys.executable, tmp_path / "script.py", env=variables).strip()

    return run_script


def test_numba_is_loaded_only_when_the_code_is_new_or_damaged(fill, tmp_path):
    assert [fill(), fill()] == ["2.0 True", "2.0 False"]
    (kept,) = tmp_path.glob("__pycache__/*.bin")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert [fill(), fill(), fill(extra=1)] == ["2.0 True", "2.0 False", "3.0 True"]


def test_a_read_only_install_uses_the_users_cache_or_none(fill, tmp_path):
    (tmp_path / "__pycache__").touch()  # a file in the folder's place stops even root
    (tmp_path / "cache").touch()
    assert fill() == "2.0 True"
    (tmp_path / "cache").unlink()
    assert [fill(), fill()] == ["2.0 True", "2.0 False"]
