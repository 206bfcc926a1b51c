import pytest
from experiments.toy import QUICK

from spkgmm.cli.main import main


@pytest.fixture
def experiment(tmp_path, capsys, monkeypatch):
    """Run the command in this process, and return what it printed."""
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("SPKGMM_MODEL", "none")
    config = tmp_path / "quick.toml"
    config.write_text(QUICK.format(4))

    def run(data, *options, step="all", exp="exp", quick=True, status=0):
        options = [*options, "--nj", 1, *(["--config", config] if quick else [])]
        assert main(["experiment", step, *map(str, [data, tmp_path / exp, *options])]) == status
        return " ".join("".join(capsys.readouterr()).split())

    return run
