"""The benchmarks still run, and our outputs agree with the peers'. Nothing here checks a time."""

import shutil
import sys

import pytest
from support import ROOT, needs_kaldi, run


@pytest.mark.slow
@needs_kaldi
@pytest.mark.skipif(not shutil.which("time"), reason="GNU time is not on PATH")
def test_the_speed_benchmark_finds_the_same_outputs_as_kaldi(toy, tmp_path):
    script = ROOT / "benchmarks/speed.py"
    inputs = toy.background, toy.background, tmp_path
    table = run(sys.executable, script, *inputs, "--minutes=1", "--only", "mfcc", "pitch", "em")
    assert table.count("| Kaldi |") == 2
    assert "| scikit-learn |" in table
