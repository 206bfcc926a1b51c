"""Start-up time is imports, so check those rather than the clock."""

import os
import shutil
import sys

import pytest
from support import run

SCRIPT = """
import sys
before = set(sys.modules)
from spkgmm.cli.main import main
try:
    sys.exit(main(sys.argv[1:]))
finally:
    print(*set(sys.modules) - before)
"""
WRITING = {"filelock"}
COMPUTING = {"numpy", "llvmlite"}
LISTENING = COMPUTING | {"openvino", "soxr"}


def libraries_used_by(*arguments):
    """The packages, outside Python's own, that a command imports. It must succeed."""
    modules = run(sys.executable, "-c", SCRIPT, *arguments).splitlines()[-1].split()
    packages = {name.partition(".")[0] for name in modules if not name.startswith("_")}
    return packages - sys.stdlib_module_names - {"spkgmm", "cython_runtime", "tqdm"}


def test_a_command_that_fails_fails_the_check(tmp_path):
    for arguments in (["validate", tmp_path / "absent"], ["validate"], ["no-such-command"]):
        with pytest.raises(AssertionError):
            libraries_used_by(*arguments)


def test_help_and_data_tools_import_no_numerics(toy, tmp_path):
    assert libraries_used_by("--help") == set()
    assert libraries_used_by("validate", toy.test) == set()
    assert libraries_used_by("subset", toy.test, 3, tmp_path / "out") == WRITING


def test_a_small_feature_job_imports_no_compiler_workers_or_network(toy, tmp_path):
    (conf := tmp_path / "mfcc.conf").write_text("--sample-frequency=8000\n")
    for copy in ("compiles", "reuses"):
        data = shutil.copytree(toy.test, tmp_path / copy)
        used = libraries_used_by("make-mfcc", "--mfcc-config", conf, data)
    assert used == COMPUTING | WRITING


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("score", LISTENING | WRITING),
        ("verify", LISTENING),
        ("evaluate", {"numpy", "scipy", "charset_normalizer"}),
    ],
)
def test_steps_import_only_what_they_use(command, allowed, default, toy, tmp_path):
    arguments = {
        "score": ["--nj=1", default.system, default.models, toy.test, toy.trials, tmp_path / "out"],
        "verify": [default.system, default.models, "s00", min(toy.test.glob("wav/*"))],
        "evaluate": [toy.trials, default.scores],
    }[command]
    assert libraries_used_by(command, *arguments) <= allowed


@pytest.mark.skipif(not os.environ.get("SPKGMM_MODEL"), reason="SPKGMM_MODEL is not set")
def test_the_pretrained_system_imports_no_downloader(toy):
    pair = sorted(toy.test.glob("wav/*"))[:2]
    libraries_used_by("compare", "pretrained", *pair)  # which may compile
    assert libraries_used_by("compare", "pretrained", *pair) == LISTENING
