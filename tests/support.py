"""What tests in several folders need: the command, real Kaldi and real speech."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CORPORA = ROOT.parent / "shared" / "corpora"
DSPSPEECH = CORPORA / "dspspeech20"
AN4 = CORPORA / "an4"

needs_speech = pytest.mark.skipif(not CORPORA.is_dir(), reason="no real speech in ../shared")
needs_kaldi = pytest.mark.skipif(
    not shutil.which("compute-mfcc-feats"), reason="Kaldi's programs are not on PATH"
)


def run(*command, **options):
    """Run a program that must succeed, and return its output as text."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def spkgmm(*arguments, **options):
    return run(sys.executable, "-m", "spkgmm", *arguments, **options)


def refused(*arguments, **options):
    """Run an spkgmm command that must fail cleanly, and return its message."""
    command = [sys.executable, "-m", "spkgmm", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode != 0, done.stdout
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr


def environment(**variables):
    """This process's environment with its `spkgmm` first on PATH."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, **variables}
