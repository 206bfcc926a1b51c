import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from spkgmm.artifacts.outputs import add_to_folder, is_current, locked, write_file, write_folder
from spkgmm.errors import SpkgmmError


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, text, inputs=(), **options):
    with write_file(Path(name), inputs, **options) as path:
        path.write_text(text)


def fill(writer, name, files, inputs=(), **options):
    with writer(Path(name), inputs, **options) as folder:
        for file, text in files.items():
            (folder / file).write_text(text)


def everything():
    return {str(path): path.read_text() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("spelling", ["in/a", "in/../in/a", "soft", "hard", "linked/a"])
def test_an_input_is_refused_by_any_spelling(spelling):
    put("in/a", "ours")
    Path("soft").symlink_to("in/a")
    Path("linked").symlink_to("in")
    os.link("in/a", "hard")
    with pytest.raises(SpkgmmError, match="would overwrite an input"):
        put(spelling, "new", ["in/a"])


def test_only_its_own_kind_is_replaced_in_an_input_folder():
    put("in/table", "a b")
    for score in "12":
        put("in/scores", score, ["in"], like=rb"\d")
    with pytest.raises(SpkgmmError, match="would overwrite an input"):
        put("in/table", "3", ["in"], like=rb"\d")
    with pytest.raises(SpkgmmError, match="another kind of file"):
        put("in/table", "3", like=rb"\d")
    assert everything()["in/table"] == "a b"


def test_a_file_from_elsewhere_is_kept_and_ours_is_not():
    Path("out").write_text("theirs")
    put("out", "first")
    put("out", "second")
    Path("out").write_text("edited by hand")
    put("out", "third")
    assert everything() == {"out": "third", "out.bak": "theirs", "out.1.bak": "edited by hand"}


def test_a_failure_leaves_the_old_file_and_nothing_else():
    put("out", "old")
    with pytest.raises(ZeroDivisionError), write_file(Path("out"), ()) as path:
        path.write_text(f"{path.write_text('half') / 0}")
    assert everything() == {"out": "old"}


def test_outputs_are_current_until_the_stamp_or_a_file_changes():
    put("file", "1", stamp="a")
    fill(write_folder, "whole", {"x": "1"}, stamp="a")
    fill(add_to_folder, "added", {"x": "1"}, stamp="a", marker="x")
    for output, file in [("file", "file"), ("whole", "whole/x"), ("added", "added/x")]:
        assert is_current(Path(output), "a")
        assert not is_current(Path(output), "b")
        Path(file).write_text("22")
        assert not is_current(Path(output), "a")


def test_a_folder_is_not_replaced_with_an_input_or_a_stranger_in_it():
    fill(write_folder, "out", {"x": "1"})
    fill(write_folder, "out", {"y": "2"})
    with pytest.raises(SpkgmmError, match="would overwrite an input"):
        fill(write_folder, "out", {}, ["out/y"])
    Path("out/notes").write_text("mine")
    with pytest.raises(SpkgmmError, match="holds notes"):
        fill(write_folder, "out", {})
    assert everything().keys() == {"out/.stamp", "out/y", "out/notes"}


def test_writers_at_once_lose_nothing():
    def count(_):
        with add_to_folder(Path("out"), (), marker="count") as folder:
            so_far = Path("out/count").read_text() if Path("out").exists() else ""
            (folder / "count").write_text(f"{so_far}.")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count, range(80)))
    assert everything() == {"out/count": "." * 80}


def test_a_held_folder_is_refused_to_others_but_not_to_its_holder():
    def enter():
        with locked(Path(), wait=False):
            pass

    with locked(Path()), ThreadPoolExecutor() as pool:
        enter()
        with pytest.raises(SpkgmmError, match="another run is using"):
            pool.submit(enter).result()


def test_private_files_and_no_need_of_the_parent():
    Path("parent/models").mkdir(parents=True, mode=0o755)
    os.utime("parent", (0, 0))
    for name in ("parent/models", "new"):
        fill(add_to_folder, name, {"voice": "1"}, marker="voice", private=True)
        assert stat.S_IMODE(Path(name, "voice").stat().st_mode) == 0o600
        assert not Path(name).stat().st_mode & stat.S_IRWXO
    assert Path("parent").stat().st_mtime == 0


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_streams_append(name):
    Path("link").symlink_to("/dev/stdout")
    Path("write.py").write_text(
        "import pathlib, spkgmm.artifacts.outputs as outputs\n"
        f"with outputs.write_file(pathlib.Path('{name}'), ()) as path: path.write_text('b')"
    )
    write = f"{sys.executable} write.py"
    subprocess.run(f"(printf a; {write}; printf c) >all; {write} >>all", shell=True, check=True)
    assert Path("all").read_text() == "abcb"
