import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from spkgmm.errors import SpkgmmError
from spkgmm.networks import campplus
from spkgmm.networks.campplus import campplus_file, campplus_is_at_hand

WEIGHTS = b"weights" * 30000


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A local server in the hub's place, and an empty cache."""
    (tmp_path / "served").write_bytes(WEIGHTS)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(campplus, "URL", f"http://127.0.0.1:{server.server_port}/served")
    monkeypatch.setattr(campplus, "SHA256", hashlib.sha256(WEIGHTS).hexdigest())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SPKGMM_MODEL", raising=False)
    with server:
        yield server
        server.shutdown()


def test_the_network_is_downloaded_once(hub, tmp_path, capsys, caplog):
    caplog.set_level("INFO", "spkgmm")
    assert not campplus_is_at_hand()
    assert campplus_file().read_bytes() == WEIGHTS
    assert "100%" in capsys.readouterr().err
    (tmp_path / "served").unlink()
    assert campplus_is_at_hand()
    assert campplus_file().read_bytes() == WEIGHTS


@pytest.mark.parametrize("fault", ["other bytes", "not found", "offline", "no cache"])
def test_a_failed_download_says_what_to_do_and_keeps_nothing(fault, hub, tmp_path):
    if fault == "other bytes":
        (tmp_path / "served").write_bytes(WEIGHTS[:-1])
    elif fault == "not found":
        (tmp_path / "served").unlink()
    elif fault == "no cache":
        (tmp_path / "cache").touch()
    else:
        hub.shutdown()
        hub.server_close()
    with pytest.raises(SpkgmmError, match="SPKGMM_MODEL=FILE"):
        campplus_file()
    assert not list(tmp_path.glob("cache/spkgmm/*"))


def test_a_named_copy_is_used_and_nothing_stands_in_for_it(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("SPKGMM_MODEL", str(tmp_path / "mine.onnx"))
    with pytest.raises(SpkgmmError, match=r"mine\.onnx"):
        campplus_file()
    (tmp_path / "mine.onnx").touch()
    assert campplus_file() == tmp_path / "mine.onnx"
