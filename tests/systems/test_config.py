import json

import pytest
from support import spkgmm

from spkgmm.errors import SpkgmmError
from spkgmm.systems.config import flat_settings, load_config, preset_names


@pytest.mark.parametrize("name", preset_names())
def test_show_system_prints_a_file_that_gives_the_same_system(name, tmp_path):
    shown = "".join(
        f"{key} = {json.dumps(value)}\n" for key, value in flat_settings(load_config(name))
    )
    (tmp_path / "mine.toml").write_text(shown)
    assert load_config(tmp_path / "mine.toml") == load_config(name)


def test_show_system_applies_settings():
    shown = spkgmm("show-system", "--set", "covariance=full", "--set=num-ceps=9", "mfcc-gmm")
    assert 'back_end.em.covariance = "full"' in shown
    assert "mfcc.num_ceps = 9" in shown


def test_a_file_extends_a_preset_whatever_editor_saved_it(tmp_path):
    text = 'extends = "gmm-ubm"\r\n\r\n[streams.main.back_end]\r\nrelevance = 4\r\n'
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8-sig", newline="")
    expected = load_config("gmm-ubm", {"relevance": 4.0, "name": "mine"})
    assert load_config(tmp_path / "mine.toml") == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"component": 8}, "no setting component"),
        ({"components": "many"}, "components is 'many'"),
        ({"components": 0}, "components is 0"),
        ({"components": True}, "components is True"),
        ({"covariance": "tied"}, "diagonal or full"),
        ({"speeds": [9]}, "speeds from 0.5 to 2"),
        ({"kind": "magic"}, "kind is 'magic'"),
        ({"table": "feats.scp"}, "has no audio"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(SpkgmmError, match=message):
        load_config("gmm-ubm", settings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("streams = ", "TOML"),
        ("", "incomplete"),
        ('extends = "mine"', "extends"),
        ("a = 1", "no setting a"),
    ],
)
def test_a_bad_file_is_named(text, message, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(SpkgmmError, match=f"mine.toml.*{message}"):
        load_config(tmp_path / "mine.toml")


def test_an_unknown_system_lists_the_presets():
    with pytest.raises(SpkgmmError, match="gmm-ubm"):
        load_config("gmm_ubm")


def test_settings_keep_their_names_of_format_1(tmp_path):
    text = 'extends = "ivector"\n[streams.main.back_end]\npasses = 7\nem.max_passes = 9\n'
    (tmp_path / "ivector.toml").write_text(text)
    expected = load_config("ivector", {"iterations": 7, "max_iterations": 9})
    assert load_config(tmp_path / "ivector.toml") == expected
    assert load_config("ivector", {"passes": 7, "em.max-passes": 9}) == expected
