"""The data-directory tools, through the command line."""

import errno
import logging
import sys
import wave
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings, strategies
from pages import follow
from support import needs_kaldi, refused, run, spkgmm

from spkgmm.cli.main import build_parser
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.tables import read_table, write_table

UTTERANCES = ["a-1", "a-2", "a-3", "b-1", "b-2", "c-1"]
SECONDS = dict(zip(UTTERANCES, [0.6, 0.1, 0.5, 0.4, 0.2, 0.3], strict=True))
DATA = Path("my data")


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO)
    (DATA / "data").mkdir(parents=True)
    (DATA / "data" / "mfcc.ark").write_bytes(b"precious")
    for utt, seconds in SECONDS.items():
        with wave.open(f"{utt}.wav", "wb") as audio:
            audio.setparams((1, 2, 8000, 0, "NONE", ""))
            audio.writeframes(b"\1\0" * round(8000 * seconds))
    for name, value_of in {
        "utt2spk": lambda utt: utt[0],
        "wav.scp": lambda utt: f"{utt}.wav",
        "utt2lang": lambda utt: "eng" if utt.endswith("1") else "cmn",
        "utt2session": lambda utt: f"s{utt[-1]}",
        "mood": lambda utt: f"mood of {utt}",
    }.items():
        write_table(DATA / name, {utt: value_of(utt) for utt in UTTERANCES})
    (DATA / "spk2utt").write_text("a a-1 a-2 a-3\nb b-1 b-2\nc c-1\n")
    (DATA / "spk2gender").write_text("a f\nb m\nc f\n")
    (DATA / "spk2age").write_text("a 20\nb 30\nc 40\n")
    (DATA / "notes").write_text("Recorded in one room.\n")


def tool(*arguments):
    args = build_parser().parse_args(list(map(str, arguments)))
    args.handler(args)


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def keys(path):
    return list(read_table(path))


def edit(name, old, new):
    (DATA / name).write_bytes((DATA / name).read_bytes().replace(old, new))


def write_segments(text):
    """Make the utterances parts of the recording a-1.wav."""
    (DATA / "wav.scp").write_text("tape a-1.wav\n")
    (DATA / "segments").write_text(text + "".join(f"{u} tape 0 0.25\n" for u in UTTERANCES[2:]))


class TestValidateAndFix:
    def test_a_sound_directory_passes_and_is_left_alone(self):
        report = spkgmm("validate", "--no-feats", "--no-text", DATA)
        assert "6 utterances of 3 speakers" in report
        tool("fix", DATA)
        assert not (DATA / ".backup").exists()

    @pytest.mark.parametrize(
        ("name", "old", "new", "message"),
        [
            ("utt2spk", b"a-1 a\na-2 a\n", b"a-2 a\na-1 a\n", "utt2spk: not sorted"),
            ("utt2spk", b"c-1 c\n", b"c-1 c\nc-1 c\n", "c-1: line 7 is a duplicate"),
            ("utt2spk", b"c-1 c\n", b"c-1 c\nc-1 b\n", "another value, `b`"),
            ("utt2spk", b"a-1 a\n", b"\xef\xbb\xbfa-1 a\n", "BOM"),
            ("utt2spk", b"a-1 a\n", b"Speakers\na-1 a\n", "Speakers: line 1: nothing follows"),
            ("utt2spk", b"c-1 c\n", b"c-1 c", "newline"),
            ("wav.scp", b"\n", b"\r\n", "wav.scp: has carriage returns"),
            ("wav.scp", b"\n", b"\n\n", "blank lines"),
            ("mood", b"c-1\n", b"c-1\nd-1 stray\n", "mood: d-1: this utterance is not in utt2spk"),
            ("spk2utt", b" b-2", b"", "spk2utt: does not match"),
            ("spk2gender", b"a f", b"a Female", "expected m or f"),
        ],
    )
    def test_what_fix_repairs_without_loss(self, name, old, new, message):
        sound = files(DATA)
        edit(name, old, new)
        broken = (DATA / name).read_bytes()
        with pytest.raises(SpkgmmError, match=message):
            tool("validate", DATA)
        tool("fix", DATA)
        assert files(DATA) == sound
        assert (DATA / ".backup" / name).read_bytes() == broken

    def test_incomplete_utterances_are_all_listed_and_then_dropped(self):
        Path("a-2.wav").unlink()
        Path("a-3.wav").write_bytes(b"")
        edit("utt2session", b"c-1 s1\n", b"")
        (DATA / "spk2utt").unlink()
        message = refused("validate", DATA)
        assert all(name in message for name in ["a-2.wav", "a-3.wav", "c-1", "spk2utt"])
        tool("fix", DATA)
        tool("validate", DATA)
        assert keys(DATA / "mood") == ["a-1", "b-1", "b-2"]
        assert keys(DATA / "spk2age") == ["a", "b"]
        assert keys(DATA / ".backup" / "dropped") == ["a-2", "a-3", "c-1"]
        assert (DATA / "data" / "mfcc.ark").read_bytes() == b"precious"

    def test_a_gap_in_an_unknown_table_costs_no_utterance(self, caplog):
        edit("spk2age", b"b 30\n", b"")
        tool("fix", DATA)
        tool("validate", DATA)
        assert keys(DATA / "utt2spk") == UTTERANCES
        assert "spk2age has no entry for 1 speaker" in caplog.text

    def test_fix_cuts_every_table_down_to_utt2spk(self):
        (DATA / "utt2spk").write_text("c-1 c\n")
        tool("fix", DATA)
        assert [keys(DATA / name) for name in ("mood", "spk2age")] == [["c-1"], ["c"]]

    def test_backups_and_trial_lists_are_not_tables(self):
        (DATA / "utt2spk.bak").write_text("a-1 a\na-2 a\nd-1 d\n")
        (DATA / "trials").write_text("b a-1 nontarget\na a-1 target\n")
        before = files(DATA)
        tool("validate", DATA)
        tool("fix", DATA)
        assert files(DATA) == before

    def test_audio_that_is_all_missing_is_not_dropped(self):
        edit("wav.scp", b" ", b" unmounted/")
        tool("fix", DATA)
        tool("validate", "--no-wav", DATA)
        assert keys(DATA / "utt2spk") == UTTERANCES

    def test_missing_archives_are_found(self):
        write_table(DATA / "feats.scp", dict.fromkeys(UTTERANCES, "gone.ark:4[0:9]"))
        tool("validate", "--no-feats", DATA)
        with pytest.raises(SpkgmmError, match=r"feats\.scp: a-1: gone\.ark: the file is missing"):
            tool("validate", DATA)

    def test_fix_refuses_to_drop_everything(self):
        (DATA / "text").write_text("")
        before = files(DATA)
        with pytest.raises(SpkgmmError, match=r"(?s)no utterance .* text: a-1"):
            tool("fix", DATA)
        assert files(DATA) == before

    def test_an_earlier_backup_is_kept(self):
        for utt in (b"a-1", b"a-2"):
            edit("wav.scp", b"%s %s.wav\n" % (utt, utt), b"")
            tool("fix", DATA)
        assert keys(DATA / ".backup.1" / "utt2spk") == UTTERANCES
        assert keys(DATA / ".backup" / "utt2spk") == UTTERANCES[1:]

    @pytest.mark.parametrize("utt2spk", ["13_1 13\n1_2 1\n", "a-b-1 a-b\na-x a\n"])
    def test_a_speaker_prefix_does_not_ensure_speaker_order(self, tmp_path, utt2spk):
        Path("utt2spk").write_text(utt2spk)
        for command in (["fix"], ["validate", "--no-wav"]):
            with pytest.raises(SpkgmmError, match="not sorted by speaker"):
                tool(*command, tmp_path)
        tool("validate", "--no-wav", "--no-spk-sort", tmp_path)

    def test_segments_get_four_columns_and_real_times(self):
        write_segments("a-1 tape 0.125 -1 0\na-2 tape 2 1\n")
        tool("fix", DATA)
        assert (DATA / "segments").read_text().startswith("a-1 tape 0.125 0.6\na-3 ")
        assert read_table(DATA / "utt2audio_channel") == {"a-1": "0"}

    @needs_kaldi
    def test_stereo_segments_stay_fit_for_kaldi(self):
        with wave.open("call.wav", "wb") as audio:
            audio.setparams((2, 2, 8000, 0, "NONE", ""))
            audio.writeframes(b"\1\0\2\0" * 8000)
        (DATA / "wav.scp").write_text("call call.wav\n")
        (DATA / "segments").write_text("a-1 call 0 -1 0\nb-1 call 0.5 -1 1\n")
        tool("fix", DATA)
        assert (DATA / "segments").read_text() == "a-1 call 0 1 0\nb-1 call 0.5 1 1\n"
        run("extract-segments", f"scp:{DATA}/wav.scp", DATA / "segments", "ark:cut.ark")
        assert Path("cut.ark").read_bytes().endswith(b"\2\0" * 4000)


class TestSubsetAndSplit:
    @pytest.mark.parametrize(
        ("options", "count", "expected"),
        [
            ("", [3], "a-1 a-3 b-2"),
            ("--first", [2], "a-1 a-2"),
            ("--last", [2], "b-2 c-1"),
            ("--shortest", [3], "a-2 b-2 c-1"),
            ("--per-spk", [2], "a-1 a-2 b-1 b-2 c-1"),
            ("--utt-list list", [], "a-2 c-1"),
            ("--spk-list list", [], "b-1 b-2"),
            ("--speaker b --speaker c", [], "b-1 b-2 c-1"),
            ("--session s2,s3", [], "a-2 a-3 b-2"),
            ("--language cmn --speaker a", [], "a-2 a-3"),
            ("--language eng --last", [1], "c-1"),
        ],
    )
    def test_every_table_is_cut_alike(self, options, count, expected):
        Path("list").write_text("c-1 more columns\r\na-2\r\nb\r\n")
        tool("subset", *options.split(), DATA, *count, "part")
        tool("validate", "part")
        assert keys("part/mood") == expected.split()
        assert keys("part/spk2age") == sorted({utt[0] for utt in expected.split()})
        assert files("part").keys() == files(DATA).keys()

    def test_speakers_are_taken_whole(self):
        tool("subset", "--speakers", DATA, 3, "part")
        assert 3 <= len(keys("part/utt2spk")) < 6
        assert read_table("part/spk2utt").items() <= read_table(DATA / "spk2utt").items()

    @pytest.mark.parametrize(
        ("options", "count", "message"),
        [
            ("", [7], "only 6 utterances"),
            ("", [], "nothing says what to keep"),
            ("--first", [], "needs a count"),
            ("--language ENG", [], "no ENG; choose from cmn, eng"),
            ("--language cmn --speaker c", [], "no utterance"),
            ("--utt-list absent", [], "cannot read absent"),
        ],
    )
    def test_a_bad_request_writes_nothing(self, options, count, message):
        with pytest.raises(SpkgmmError, match=message):
            tool("subset", *options.split(), DATA, *count, "part")
        assert not Path("part").exists()

    @pytest.mark.parametrize(
        ("options", "folder", "sizes"),
        [
            ([], "split2", [3, 3]),
            ([], "split3", [3, 2, 1]),
            (["--per-utt"], "split3utt", [2, 2, 2]),
            (["--per-reco"], "split2reco", [3, 3]),
        ],
    )
    def test_the_parts_of_a_split_combine_into_the_whole(self, options, folder, sizes):
        tool("split", *options, DATA, len(sizes))
        parts = sorted((DATA / folder).iterdir())
        assert [len(keys(part / "mood")) for part in parts] == sizes
        tool("combine", "whole", *parts)
        assert files("whole") == files(DATA)

    def test_a_split_needs_enough_speakers(self):
        with pytest.raises(SpkgmmError, match=r"only 3 speakers.*--per-utt"):
            tool("split", DATA, 4)


class TestCopyAndCombine:
    def test_a_copy_is_renamed_in_every_table(self):
        tool("copy", "--utt-prefix=sp-", "--spk-prefix=sp-", "--utt-suffix=_x", DATA, "copy")
        tool("validate", "copy")
        assert read_table("copy/mood")["sp-b-2_x"] == "mood of b-2"
        assert read_table("copy/utt2uniq")["sp-b-2_x"] == "b-2"
        assert read_table("copy/spk2age") == {"sp-a": "20", "sp-b": "30", "sp-c": "40"}

    def test_recordings_keep_their_ids_when_there_are_segments(self):
        write_segments("a-1 tape 0 0.1\na-2 tape 0.1 0.2\n")
        tool("copy", "--utt-suffix=_x", DATA, "copy")
        tool("validate", "copy")
        assert keys("copy/wav.scp") == ["tape"]

    def test_options_are_read_as_kaldis_scripts_read_them(self):
        tool("copy", "--utt_suffix", "-hires", "--validate-opts", "--no-text", DATA, "copy")
        tool("combine", "--skip-fix", "true", "--extra-files", "mood text", "both", DATA, "copy")
        assert keys("both/mood")[:2] == ["a-1", "a-1-hires"]

    @pytest.mark.parametrize(
        "command",
        [["copy", DATA, "new"], ["combine", "new", DATA], ["split", DATA, 2], ["fix", DATA]],
    )
    def test_rearranging_runs_no_command(self, command):
        write_segments("a-1 tape 0 -1\na-2 tape 0.1 0.2 0\n")
        edit("wav.scp", b"a-1.wav", b"touch ran; cat a-1.wav |")
        tool(*command)
        assert not Path("ran").exists()

    def test_sources_that_disagree_are_refused(self):
        tool("copy", DATA, "copy")
        edit("utt2lang", b"c-1 eng", b"c-1 yue")
        with pytest.raises(SpkgmmError, match="utt2lang: c-1 is `yue`, but `eng` in copy"):
            tool("combine", "both", DATA, "copy")
        assert not Path("both").exists()

    def test_unlike_sources_combine_into_a_valid_directory_with_nothing_lost(self):
        tool("copy", "--utt-prefix=x", "--spk-prefix=x", DATA, "copy")
        Path("copy/utt2lang").unlink()
        Path("copy/notes").write_text("Telephone speech.\n")
        write_segments("a-1 tape 0 0.1\na-2 tape 0.1 0.2\n")
        tool("combine", "both", DATA, "copy")
        tool("validate", "both")
        assert len(set(read_table("both/utt2uniq").values())) == len(UTTERANCES)
        assert read_table("both/segments")["xb-1"] == "xb-1 0 0.4"
        assert read_table("both/utt2lang.partial") == read_table(DATA / "utt2lang")
        assert Path("both/notes").read_text() == "Recorded in one room.\nTelephone speech.\n"

    def test_statistics_of_part_of_a_speaker_are_not_passed_off_as_the_whole(self, caplog):
        for language in ("cmn", "eng"):
            tool("subset", "--language", language, "--speaker", "a", DATA, language)
            write_table(f"{language}/cmvn.scp", {"a": f"{language}.ark:2"})
        tool("combine", "both", "cmn", "eng")
        assert "cmvn.scp" not in files("both")
        assert "compute-cmvn" in caplog.text


class TestDestinations:
    @pytest.mark.parametrize(
        "command", [["copy", DATA, "link"], ["subset", DATA, 1, DATA], ["combine", "link", DATA]]
    )
    def test_a_source_is_never_overwritten(self, command):
        Path("link").symlink_to(DATA)
        with pytest.raises(SpkgmmError, match="would overwrite an input"):
            tool(*command)

    def test_a_folder_of_other_things_is_refused(self):
        with pytest.raises(SpkgmmError, match="has no utt2spk"):
            tool("copy", DATA, DATA / "data")

    def test_an_existing_directory_keeps_its_archives_but_no_stale_table(self):
        tool("subset", DATA, 2, "part")
        write_table(DATA / "utt2old", {"a-1": "stale"})
        before = files(DATA)
        for _ in range(2):
            tool("copy", "part", DATA)
        assert files(DATA) == files("part")
        assert files(DATA / ".backup") == before
        assert (DATA / "data" / "mfcc.ark").read_bytes() == b"precious"

    @pytest.mark.parametrize("destination", [DATA, "new"])
    def test_a_full_disk_changes_nothing(self, monkeypatch, destination):
        tool("subset", DATA, 2, "part")
        before, write_bytes = files(DATA), Path.write_bytes

        def fill_up(path, content):
            if path.name == "wav.scp":
                raise OSError(errno.ENOSPC, "No space left on device")
            write_bytes(path, content)

        monkeypatch.setattr(Path, "write_bytes", fill_up)
        with pytest.raises(OSError, match="No space"):
            tool("copy", "part", destination)
        assert files(DATA) == before
        assert not Path("new").exists()


class TestDurations:
    @needs_kaldi
    def test_durations_agree_with_kaldi(self):
        edit("wav.scp", b"b-1.wav", b"cat b-1.wav |")
        tool("durations", DATA)
        theirs = run("wav-to-duration", f"scp:{DATA}/wav.scp", "ark,t:-")
        assert (DATA / "utt2dur").read_text().split() == theirs.split()

    def test_segments_are_clipped_to_their_recording(self):
        write_segments("a-1 tape 0.1 -1\na-2 tape 0.4 0.9\n")
        tool("durations", DATA)
        assert list(read_table(DATA / "utt2dur").values())[:3] == ["0.5", "0.2", "0.25"]
        assert read_table(DATA / "reco2dur") == {"tape": "0.6"}
        edit("segments", b"0.9", b"1.2")
        with pytest.raises(SpkgmmError, match=r"a-2: 0\.4 to 1\.2 s, of 0\.6 s"):
            tool("durations", DATA)

    def test_measurements_of_other_audio_are_not_used(self):
        tool("prepare", "--pattern", "{speaker}-{utt}.wav", ".", "all")
        tool("export-lhotse", "all", "manifests")
        tool("import-lhotse", "manifests", "back")
        Path("a-1.wav").write_bytes(Path("a-2.wav").read_bytes())
        assert (
            DataDir.read("all").changed_audio() == DataDir.read("back").changed_audio() == {"a-1"}
        )
        tool("subset", "--shortest", "all", 2, "part")
        assert keys("part/utt2spk") == ["a-1", "a-2"]

    def test_every_unreadable_recording_is_listed(self):
        Path("a-2.wav").write_text("not audio")
        edit("wav.scp", b"b-1.wav", b"touch ran |")
        message = refused("durations", "--no-commands", DATA)
        assert "a-2: " in message
        assert "b-1: " in message
        assert not Path("ran").exists()
        assert not (DATA / "utt2dur").exists()


def test_speaker_tables_convert_both_ways():
    spk2utt = spkgmm("utt2spk-to-spk2utt", DATA / "utt2spk")
    assert spk2utt == (DATA / "spk2utt").read_text()
    assert spkgmm("spk2utt-to-utt2spk", input=spk2utt) == (DATA / "utt2spk").read_text()
    assert "u is listed for a and again for b" in refused("spk2utt-to-utt2spk", input="a u\nb u\n")


@settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(strategies.text("-_=ah", min_size=1).filter(lambda text: text != "--"))
def test_any_suffix_is_taken_as_it_is_written(suffix):
    args = build_parser().parse_args(["copy", "--utt_suffix", suffix, "in_put", "out_put"])
    assert (args.utt_suffix, args.data.name) == (suffix, "in_put")


def test_the_examples_in_the_docs(tmp_path):
    tool("copy", DATA, "data/all")
    Path("speakers.txt").write_text("b\n")
    follow("data-directories.md", tmp_path)
    assert keys("data/enrol/utt2spk") == ["a-2", "b-2"]
    assert keys("data/english/utt2spk") == keys("data/test/utt2spk") == ["a-1", "b-1", "c-1"]


def test_the_tools_start_without_numpy():
    program = (
        "import sys; from spkgmm.cli.main import main;"
        "print(main(['subset', 'my data', '2', 'part']), main(['fix', 'part']),"
        "main(['combine', 'all', 'part']), 'numpy' in sys.modules)"
    )
    assert run(sys.executable, "-c", program) == "0 0 0 False\n"
