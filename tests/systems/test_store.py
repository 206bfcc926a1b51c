import dataclasses
import json
import shutil
import typing
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spkgmm.errors import SpkgmmError
from spkgmm.recognition.model_folder import ModelFolder
from spkgmm.systems import store
from spkgmm.systems.formats import SCHEMA


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


def damaged(content, data):
    position = data.draw(st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        return content[:position]
    return (
        content[:position] + data.draw(st.binary(min_size=1, max_size=4)) + content[position + 1 :]
    )


def test_a_system_survives_a_round_trip_byte_for_byte(default, tmp_path):
    store.save_system(store.load_system(default.system), tmp_path)
    for name in ("system.json", "arrays.npz"):
        assert (tmp_path / name).read_bytes() == (default.system / name).read_bytes()


@given(st.data(), st.sampled_from(["system.json", "arrays.npz"]))
def test_a_damaged_system_is_refused_or_unchanged(gmm_ubm, folder, data, name):
    shutil.copytree(gmm_ubm.system, folder, dirs_exist_ok=True)
    (folder / name).write_bytes(damaged((folder / name).read_bytes(), data))
    expected = store.load_system(gmm_ubm.system).identity
    with suppress(SpkgmmError):
        assert store.load_system(folder).identity == expected


@given(st.data())
def test_a_damaged_model_is_refused_or_unchanged(gmm_ubm, folder, data):
    path = min(gmm_ubm.models.glob("*.npz"))
    shutil.copy(gmm_ubm.models / "system.id", folder)
    (folder / path.name).write_bytes(damaged(path.read_bytes(), data))
    expected = ModelFolder(gmm_ubm.models).read(["s00"])["s00"].streams[0]["means"]
    with suppress(SpkgmmError):
        assert (ModelFolder(folder).read(["s00"])["s00"].streams[0]["means"] == expected).all()


def test_a_pickled_array_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.savez(tmp_path / "model.npz", means=np.array([Trap()], object))
    with zipfile.ZipFile(tmp_path / "model.npz", "a") as archive:
        archive.writestr("index.json", json.dumps({"format": 1, "contents": {}}))
    with pytest.raises(store.DAMAGE, match="pickle"):
        store.read_archive(tmp_path / "model.npz")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 2', '"format": 99', "format 99.*upgrade"),
        ('"num_ceps": 20', '"num_ceps": 19', "edited"),
    ],
)
def test_an_edited_or_newer_system_is_refused(gmm_ubm, tmp_path, old, new, message):
    path = shutil.copytree(gmm_ubm.system, tmp_path / "system") / "system.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(SpkgmmError, match=message):
        store.load_system(path.parent)


def stored_classes(hint):
    if dataclasses.is_dataclass(hint):
        yield hint
    inner = typing.get_type_hints(hint).values() if dataclasses.is_dataclass(hint) else ()
    for each in (*inner, *typing.get_args(hint)):
        yield from stored_classes(each)


def test_the_schema_lists_just_what_the_classes_hold():
    held = {
        cls.__name__: {each.name for each in dataclasses.fields(cls) if each.compare}
        for cls in stored_classes(store.System)
    }
    assert {name: set(fields) for name, fields in SCHEMA.items()} == held


def test_a_field_that_the_schema_lacks_is_never_dropped(gmm_ubm, tmp_path, monkeypatch):
    system = store.load_system(gmm_ubm.system)
    monkeypatch.setitem(SCHEMA, "GmmUbm", ["ubm"])
    with pytest.raises(TypeError, match="relevance would be lost"):
        store.save_system(system, tmp_path)
