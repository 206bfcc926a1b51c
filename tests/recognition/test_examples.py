import shutil
import site
import sys

import pytest
from installs import git_url, snapshot, wheel
from pages import blocks, follow
from support import environment, run

pytestmark = pytest.mark.slow


def test_the_commands(recordings):
    rows = [line.split("\t") for line in follow("recognition.md", recordings).splitlines()]
    assert [rows[0][0], rows[3][0]] == ["accept", "accept"]
    assert [row[1] for row in rows if row[0].endswith(".wav")] == ["Zoë Ng", "unknown"]
    named = [row[0].split()[7] for row in rows if row[0].startswith("SPEAKER")]
    assert list(dict.fromkeys(named)) == ["Zoë_Ng", "Ben", "speaker1", "speaker2"]


def test_the_readme(recordings):
    lines = follow("README.md", recordings).splitlines()
    assert lines[0].startswith("accept")
    assert lines[-1] == "Zoë Ng"


def test_python(recordings, toy):
    for name in ("background", "enroll", "test"):
        shutil.copytree(getattr(toy, name), recordings / "data" / name)
    shutil.copy(toy.trials, recordings)
    lines = follow("python.md", recordings).splitlines()
    assert lines[:2] == ["accept", "Zoë Ng"]
    assert lines[-2].startswith("reject")


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_first_examples_run_from_an_install_outside_the_checkout(recordings, package):
    source, venv = snapshot(recordings / "source"), recordings / "venv"
    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", "--no-deps", package(source))
    shutil.rmtree(source)
    # Borrow the dependencies. Their own .pth files, which point at the checkout, are not read.
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(site.getsitepackages()[0])

    options = {"cwd": recordings, "env": environment(PATH=f"{venv}/bin:/usr/bin:/bin")}
    assert "Zoë_Ng" in run("bash", "-ec", blocks("recognition.md", "bash")[0], **options)
    script = blocks("python.md", "python")[0] + "print(spkgmm.__file__)"
    lines = run(venv / "bin/python", "-c", script, **options).splitlines()
    assert lines[:2] == ["accept", "Zoë Ng"]
    assert lines[-1].startswith(str(venv))
