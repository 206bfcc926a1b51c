import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from support import ROOT, environment, refused
from support import spkgmm as command
from voices import RATE, speak, write_data

import spkgmm

ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def said(speaker, take=0):
    return speak(speaker, take=take), RATE


@pytest.fixture(params=["memory", "folder"])
def people(request, default, tmp_path):
    return spkgmm.Recogniser(default.system, tmp_path / "m" if request.param == "folder" else None)


def test_adding_audio_later_gives_the_model_of_all_of_it(people):
    whole = people.enroll("at once", said(0, 0), said(0, 1), said(0, 2))
    people.enroll("in turn", said(0, 0))
    assert people.enroll("in turn", said(0, 1), said(0, 2)).speech_seconds == whole.speech_seconds
    scores = [people.verify(name, said(0, 9)).score for name in ("at once", "in turn")]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)
    assert people.enroll("in turn", said(0), replace=True).speech_seconds < whole.speech_seconds / 2


@pytest.mark.parametrize("name", ["Zoë Ng", "../up", "a\tb\n", "名" * 300, ".hidden"], ids=range(5))
def test_any_text_is_a_name(people, name):
    assert people.speakers() == []
    people.enroll(name, said(0))
    assert (
        [each.name for each in people.speakers()] == [people.identify(said(0, 1)).speaker] == [name]
    )
    people.remove(name)
    assert people.speakers() == []
    with pytest.raises(spkgmm.SpkgmmError, match="no model"):
        people.remove(name)


def test_odd_recordings_are_pointed_out(people):
    assert people.enroll("ana", said(0, 0), said(0, 1)).warnings == ()
    unlike, alike = people.enroll("ben", said(1, 0), said(1, 1), said(1, 2), said(0, 2)).warnings
    assert unlike.startswith("recording 4 does not sound like the rest")
    assert alike.startswith("recording 4 sounds like")
    assert alike.endswith("ana")


def test_threads_that_add_to_one_speaker_lose_nothing(people):
    audio = [said(0, take) for take in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda each: people.enroll("ana", each), audio))
    assert people.speakers()[0].speech_seconds == people.enroll("all", *audio).speech_seconds


def test_runs_that_make_one_folder_at_once_lose_nobody(default, tmp_path):
    folders = [write_data(tmp_path / f"d{n}", [n], [0], ["aaa"]) for n in range(5)]
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda d: spkgmm.enroll(default.system, d, tmp_path / "m", jobs=1), folders))
    assert len(spkgmm.Recogniser(default.system, tmp_path / "m").speakers()) == 5


def test_a_live_recogniser_sees_replacements_and_removals(default, tmp_path):
    writer, reader = (spkgmm.Recogniser(default.system, tmp_path / "m") for _ in range(2))
    writer.enroll("ana", said(0))
    for voice in (1, 2, 1):
        writer.enroll("guest", said(voice), replace=True)
        assert reader.identify(said(voice, 9)).speaker == "guest"
    writer.remove("guest")
    assert reader.identify(said(1, 9)).closest == "ana"


def test_the_commands_keep_a_private_folder_and_leave_nothing_behind(default, clip, tmp_path):
    models, env = tmp_path / "m", environment(**ASCII)
    command("speakers", "add", default.system, models, "Zoë Ng", clip(speak(0)), env=env)
    assert not any(
        each.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for each in [models, *models.iterdir()]
    )
    assert command("speakers", "list", models, env=env).startswith("Zoë Ng\t")
    (listed,) = json.loads(command("speakers", "list", "--json", models))
    assert 1 < listed["speech_seconds"] <= round(len(speak(0)) / RATE, 2)
    assert (datetime.now().astimezone() - datetime.fromisoformat(listed["date"])).days == 0
    command("speakers", "remove", models, "Zoë Ng")
    assert [path.name for path in models.rglob("*")] == ["system.id"]


def test_a_speaker_called_unknown_is_not_a_stranger(default, clip, tmp_path):
    spkgmm.Recogniser(default.system, tmp_path / "m").enroll("unknown", said(0), said(0, 1))
    asked = (
        default.system,
        tmp_path / "m",
        clip(speak(0, take=9), "a.wav"),
        clip(speak(77), "b.wav"),
    )
    lines = command("identify", *asked).splitlines()
    assert [line.split("\t")[1] for line in lines] == ['"unknown"', "unknown"]
    answers = json.loads(command("identify", "--json", *asked))
    assert [each["enrolled"] for each in answers] == [True, False]


def test_a_click_never_replaces_a_model(gmm_ubm, clip, tmp_path):
    models = shutil.copytree(gmm_ubm.models, tmp_path / "m")
    before = {path: path.read_bytes() for path in models.iterdir()}
    data = write_data(tmp_path / "data", [0], [0], ["aaa"])
    clip(speak(0)[:1700], "data/wav/s00-aaa-0.wav")
    assert "speech" in refused("enroll", gmm_ubm.system, data, models)
    assert {path: path.read_bytes() for path in models.iterdir()} == before


def test_format_1_takes_new_speakers_and_never_drops_an_old_enrolment(tmp_path):
    old = shutil.copytree(ROOT / "tests/systems/format_1/default", tmp_path / "old")
    people = spkgmm.Recogniser(old / "system", old / "models")
    people.enroll("new", said(3))
    with pytest.raises(spkgmm.SpkgmmError, match="--replace"):
        people.enroll("s00", said(0))
    assert [each.name for each in people.speakers()] == ["new", "s00", "s01"]
    assert people.identify(said(3, 9)).closest == "new"


def test_replace_leaves_just_these_speakers_and_then_has_nothing_to_do(default, gmm_ubm, tmp_path):
    models = shutil.copytree(gmm_ubm.models, tmp_path / "m")
    data, people = write_data(tmp_path / "d", [7], [0]), spkgmm.Recogniser(default.system, models)
    with pytest.raises(spkgmm.SpkgmmError, match="another system"):
        spkgmm.enroll(default.system, data, models)

    def enrolled():
        spkgmm.enroll(default.system, data, models, replace=True)
        return [(each.name, each.date) for each in people.speakers()]

    assert enrolled() == enrolled()
    people.enroll("guest", said(1))
    assert [name for name, _ in enrolled()] == ["s07"]


def test_a_folder_of_other_files_is_refused(default, clip, tmp_path):
    with pytest.raises(spkgmm.SpkgmmError, match="not a folder of models"):
        spkgmm.Recogniser(default.system, tmp_path).enroll("ana", clip(speak(0)))
    assert [path.name for path in tmp_path.iterdir()] == ["clip.wav"]
