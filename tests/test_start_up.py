"""Start-up time is imports, so check those rather than the clock."""

import sys

import pytest
from support import run

SCRIPT = """
import contextlib, sys
from spkgmm.cli.main import main
with contextlib.suppress(SystemExit):
    assert main(sys.argv[1:]) == 0
print(*sys.modules)
"""


def imported_by(*arguments):
    return set(run(sys.executable, "-c", SCRIPT, *arguments).splitlines()[-1].split())


def test_help_and_data_tools_import_nothing_heavy(toy, tmp_path):
    for arguments in (
        ["--help"],
        ["validate", toy.test],
        ["subset", toy.test, 3, tmp_path / "out"],
    ):
        assert not imported_by(*arguments) & {"numpy", "joblib", "torch"}


@pytest.mark.parametrize("step", ["train", "score", "verify"])
def test_steps_import_neither_torch_nor_matplotlib(step, default, toy, tmp_path):
    arguments = {
        "train": [toy.enroll, tmp_path / "system"],
        "score": [default.system, default.models, toy.test, toy.trials, tmp_path / "scores"],
        "verify": [default.system, default.models, "s00", min(toy.test.glob("wav/*"))],
    }[step]
    assert not imported_by(step, *arguments) & {"torch", "lhotse", "matplotlib", "distributed"}
