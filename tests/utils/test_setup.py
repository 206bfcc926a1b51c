import shutil
import subprocess

import pytest
from support import ROOT, environment


@pytest.mark.parametrize("is_ours", [False, True])
def test_only_a_venv_that_setup_made_is_cleared(is_ours, tmp_path):
    for name in ("utils/setup.sh", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / ".venv").mkdir()
    for name in ("old", ".made-by-spkgmm")[: 1 + is_ours]:
        (tmp_path / ".venv" / name).touch()
    (tmp_path / "espeak-ng").symlink_to(shutil.which("true"))
    stubs = environment(PYTHON="true")  # so that nothing is installed
    stubs["PATH"] += f":{tmp_path}"
    done = subprocess.run(tmp_path / "utils/setup.sh", env=stubs, capture_output=True, text=True)
    assert (tmp_path / ".venv/old").exists() == ("move it away" in done.stderr) != is_ours
