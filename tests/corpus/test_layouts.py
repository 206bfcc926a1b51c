import numpy as np
import pytest
from corpus_trees import noise, prepared, tree, write_audio
from praatio import textgrid

from spkgmm.corpus.catalogue import LAYOUTS
from spkgmm.errors import SpkgmmError


def rows(data, *names):
    return {key: tuple(data.tables[name][key] for name in names) for key in data.utterances}


@pytest.mark.parametrize(("top", "suffix"), [("", "flac"), ("DSPSpeech-20-8165959/", "wav")])
def test_dspspeech20(tmp_path, top, suffix):
    names = [f"{top}speech_data/17/17-{take}.{suffix}" for take in ("00-04", "11-05", "12-20")]
    data = prepared(tree(tmp_path / "c", *names), layout="dspspeech20")
    assert rows(data, "utt2spk", "utt2lang", "utt2session", "text", "utt2style") == {
        "17-00-04": ("17", "cmn", "block1", "数字", "word"),
        "17-11-05": ("17", "cmn", "block2", "饭店", "word"),
        "17-12-20": ("17", "eng", "block5", "speech", "word"),
    }
    assert "optimistic" in data.extras["notes"]


def test_emime_keeps_one_microphone_and_no_excerpts(tmp_path):
    top = "UEDIN_mandarin_bi_data_2010/downsampled_22kHz/Mandarin_talkers"
    names = [
        f"{top}/Female/English/MF1/MF1_ENG_0001_0.wav",
        f"{top}/Female/English/MF1/MF1_ENG_0001_1.wav",
        f"{top}/Male/Mandarin/MM2/MM2_MAN_0007_1.wav",
        f"{top}/Mandarin_test_set_segmentations/MM2_MAN_0008_0.wav",
    ]
    root = tree(tmp_path / "c", *names)
    data = prepared(root, layout="emime")
    assert rows(data, "utt2lang", "wav.scp") == {
        "MF1-eng-0001": ("eng", str(root / names[0])),
        "MM2-cmn-0007": ("cmn", str(root / names[2])),
    }
    assert data.tables["spk2gender"] == {"MF1": "f", "MM2": "m"}
    assert "utt2session" not in data.tables


def write_interview(root, stem, samples):
    write_audio(root / f"{stem}.wav", samples)
    grid = textgrid.Textgrid()
    said = [(0.5, 2, "早晨"), (2, 2.4, "um"), (2.5, 4, "so xxx then"), (4.5, 5.75, 'a "b"')]
    grid.addTier(textgrid.IntervalTier("task", [(0, 3, "sentences"), (3, 6, "interview")], 0, 6))
    grid.addTier(textgrid.IntervalTier("utterance", said, 0, 6))
    grid.save(str(root / f"{stem}.TextGrid"), "long_textgrid", includeBlankSpaces=True)


def test_spice_cuts_the_participants_channel(tmp_path):
    participant = noise(1, seconds=6)
    stereo = np.hstack([participant, noise(2, seconds=6)])
    write_interview(tmp_path / "c", "VF19A_Cantonese_I2_20181114", stereo)
    write_interview(tmp_path / "c", "VM21B_English2_20200131", participant)
    data = prepared(tmp_path / "c", layout="spice")
    assert rows(data, "utt2lang", "utt2style", "text", "utt2dur") == {
        "VF19A-yue-00000500": ("yue", "sentence", "早晨", "1.5"),
        "VF19A-yue-00004500": ("yue", "interview", 'a "b"', "1.25"),
        "VM21B-eng-00000500": ("eng", "sentence", "早晨", "1.5"),
        "VM21B-eng-00004500": ("eng", "interview", 'a "b"', "1.25"),
    }
    assert data.tables["spk2gender"] == {"VF19A": "f", "VM21B": "m"}
    digests = data.tables["utt2audio"]
    assert digests["VF19A-yue-00000500"] == digests["VM21B-eng-00000500"]


def test_spice_lists_missing_and_damaged_textgrids(tmp_path):
    root = tree(tmp_path / "c", "VF19A_English_I1_20181114.wav", "VF19B_English_I1_20181114.wav")
    (root / "VF19B_English_I1_20181114.TextGrid").write_text("File type")
    with pytest.raises(SpkgmmError, match=r"(?s)VF19A.*has no TextGrid.*VF19B.*not a readable"):
        prepared(root, layout="spice")


def parliament(root, spoken):
    """Four clips in four folders of two days for each (speaker, language), each listed twice."""
    lines = ["path\tlanguage\tspeaker_id\tPRR\tlength\tsentence"]
    for speaker, language in spoken:
        for clip in range(4):
            session = f"12-077_2022021{clip % 2}_0{clip}"
            path = f"{session}/{session}_{len(lines)}.04_{len(lines) + 5}.24.mp3"
            write_audio(root / "audio/train_0" / path)
            lines.append(f'{path}\t{language}\t{speaker}\t99.0\t5.2\t"egun on')
    (root / "metadata").mkdir()
    for name in ("train", "train_clean"):
        (root / f"metadata/{name}.tsv").write_text("\n".join(lines))
    return root


def test_basque_parliament_keeps_the_bilingual_speakers(tmp_path):
    both = [(speaker, language) for speaker in (0, 1, 13) for language in ("eu", "es")]
    root = parliament(tmp_path / "c", [*both, (1, "bi"), (2, "es")])
    data = prepared(root, layout="basque_parliament")
    assert {speaker: len(keys) for speaker, keys in data.spk2utt.items()} == {"1": 8, "13": 8}
    assert set(rows(data, "utt2lang", "utt2session", "text").values()) == {
        (language, f"2022021{day}", '"egun on') for language in ("eus", "spa") for day in (0, 1)
    }
    assert "2 of 3 speakers" in data.extras["notes"]
    assert "too few" in data.extras["notes"]


def test_basque_parliament_without_bilingual_speakers(tmp_path):
    with pytest.raises(SpkgmmError, match="0 of 2 speakers"):
        prepared(parliament(tmp_path / "c", [(1, "eu"), (2, "es")]), layout="basque_parliament")


def test_librispeech_has_a_session_for_each_chapter(tmp_path):
    names = ["dev-clean/84/121123/84-121123-0000", "dev-clean/84/121550/84-121550-0000"]
    names += ["dev-clean-2/84/121550/84-121550-0000", "test-clean/61/70968/61-70968-0001"]
    root = tree(tmp_path / "c", *(f"LibriSpeech/{name}.flac" for name in names))
    (root / "LibriSpeech/SPEAKERS.TXT").write_text(
        ";ID  |SEX| SUBSET\n61   | M | test | 8.08 | |A|B\n84 | F | dev | 8 | C\n"
    )
    (root / "LibriSpeech/test-clean/61/70968/61-70968.trans.txt").write_text(
        "61-70968-0001 HELLO\n"
    )
    data = prepared(root, layout="librispeech")
    assert rows(data, "utt2spk", "utt2session", "text") == {
        "61-70968-0001": ("61", "70968", "HELLO"),
        "84-121123-0000": ("84", "121123", ""),
        "84-121550-0000": ("84", "121550", ""),
    }
    assert data.tables["spk2gender"] == {"61": "m", "84": "f"}
    assert data.tables["utt2subset"]["61-70968-0001"] == "test-clean"


@pytest.mark.parametrize("layout", sorted(set(LAYOUTS) - {"synthetic"}))
def test_the_wrong_folder_is_named(tmp_path, layout):
    with pytest.raises(SpkgmmError, match="elsewhere"):
        prepared(tree(tmp_path / "elsewhere", "song.wav"), layout=layout)
