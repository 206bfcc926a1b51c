import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from corpus_trees import prepared, tree

from spkgmm.errors import SpkgmmError
from spkgmm.steps.corpora import download_corpus


@pytest.fixture
def release(tmp_path):
    source = tree(tmp_path / "source", "speech_data/17/17-00-01.wav", "speech_data/17/17-12-01.wav")
    with tarfile.open(tmp_path / "release.tar.gz", "w:gz") as archive:
        archive.add(source, "DSPSpeech-20-8165959")
    return tmp_path / "release.tar.gz"


@pytest.fixture
def mirror(release, monkeypatch):
    """Serves the release on loopback, and half of it at /broken."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    body = release.read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if self.path == "/broken" else body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_is_ready_to_prepare(tmp_path, mirror):
    download_corpus("dspspeech20", tmp_path / "c", f"{mirror}/release")
    assert prepared(tmp_path / "c", layout="dspspeech20").utterances == ["17-00-01", "17-12-01"]


def test_a_broken_download_leaves_nothing(tmp_path, mirror):
    with pytest.raises(SpkgmmError, match="cannot download"):
        download_corpus("dspspeech20", tmp_path / "out/c", f"{mirror}/broken")
    assert not list((tmp_path / "out").iterdir())


def test_it_downloads_again_only_when_a_file_has_gone(tmp_path, release):
    download_corpus("dspspeech20", tmp_path / "c", release.as_uri())
    release.write_text("an error page")
    download_corpus("dspspeech20", tmp_path / "c", release.as_uri())
    next((tmp_path / "c").rglob("*.wav")).unlink()
    with pytest.raises(SpkgmmError, match="not a whole tar archive"):
        download_corpus("dspspeech20", tmp_path / "c", release.as_uri())


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../../../escaped", tarfile.REGTYPE),
        ("{tmp}/escaped", tarfile.REGTYPE),
        ("link", tarfile.SYMTYPE),
        ("link", tarfile.LNKTYPE),
    ],
)
def test_an_archive_cannot_reach_outside_its_folder(tmp_path, name, kind):
    member = tarfile.TarInfo(name.format(tmp=tmp_path))
    member.type, member.linkname = kind, str(tmp_path)
    with tarfile.open(tmp_path / "bad.tar", "w") as archive:
        archive.addfile(member, io.BytesIO())
    with pytest.raises(SpkgmmError, match="not a plain file inside"):
        download_corpus("emime", tmp_path / "out/c", (tmp_path / "bad.tar").as_uri())
    assert not (tmp_path / "escaped").exists()


def test_a_corpus_with_no_download_says_where_it_is(tmp_path):
    with pytest.raises(SpkgmmError, match=r"doi\.org.*--corpus-dir"):
        download_corpus("spice", tmp_path / "c")


def test_a_mirror_must_match_a_known_checksum(tmp_path, mirror):
    with pytest.raises(SpkgmmError, match="SHA256"):
        download_corpus("librispeech", tmp_path / "c", f"{mirror}/dev-clean.tar.gz")
    assert not (tmp_path / "c").exists()
