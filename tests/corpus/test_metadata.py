import csv
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spkgmm.corpus.listing import to_data_dir
from spkgmm.corpus.metadata import read_metadata
from spkgmm.errors import SpkgmmError

CLEAN = "path,speaker,language,start,end\na/1.wav,007,en,0.5,1.5\nb/2.wav,Zoë,es,0,2.25\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "meta.csv").write_bytes(text.encode(encoding))
        return to_data_dir(read_metadata(Path("/corpus"), tmp_path / "meta.csv"))

    return read


def test_a_clean_table(read):
    data, problems = read(CLEAN)
    assert not problems
    assert data.tables == {
        "utt2spk": {"007-a-1-00000500": "007", "Zoë-b-2-00000000": "Zoë"},
        "utt2lang": {"007-a-1-00000500": "en", "Zoë-b-2-00000000": "es"},
        "segments": {"007-a-1-00000500": "1 0.5 1.5", "Zoë-b-2-00000000": "2 0.0 2.25"},
        "wav.scp": {"1": "/corpus/a/1.wav", "2": "/corpus/b/2.wav"},
    }


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";").replace("0.5", "0,5").replace("2.25", "2,25"),
        'Recordings, "spring\n,,,,\n' + CLEAN.replace("\n", ",,\n,,,\n\n"),
        CLEAN.replace("path,speaker,language", "File Name,Speaker ID,LANG"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("b/2", CLEAN.splitlines()[0] + "\nb/2"),
    ],
)
def test_tables_as_spreadsheets_save_them(read, text):
    assert read(text) == read(CLEAN)


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text("a,;\t|\"'\n 语", max_size=6), min_size=1), st.sampled_from(",;\t"))
def test_any_text_that_a_spreadsheet_quotes_survives(tmp_path, texts, separator):
    with (tmp_path / "meta.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [["text", "speaker", "path"], *([text, "a", "1.wav"] for text in texts)]
        csv.writer(file, delimiter=separator).writerows(rows)
    corpus = read_metadata(tmp_path, tmp_path / "meta.csv")
    assert [each.text for each in corpus.utterances] == [text.strip() for text in texts]


@pytest.mark.parametrize("columns", [(0, 1, 2), (2, 0, 1)])
def test_quotation_marks_in_a_tsv_are_text(tmp_path, columns):
    texts = ['"Come in, she said.', "It stuck.", 'Push."', '"Why?" he asked', 'a 5" nail', '"']
    rows = [("path", "speaker", "text"), *((f"{n}.wav", "a", x) for n, x in enumerate(texts))]
    lines = ["\t".join(row[column] for column in columns) + "\n" for row in rows]
    (tmp_path / "meta.tsv").write_text("".join(lines))
    corpus = read_metadata(tmp_path, tmp_path / "meta.tsv")
    assert [each.text for each in corpus.utterances] == texts


def test_names_and_languages_that_look_like_gaps_are_kept(read):
    data, problems = read(
        "path,speaker,lang,sex\n1.wav,Nan,nan,nan\n2.wav,Na,cmn,\n3.wav,Null,nan,"
    )
    assert not problems
    assert set(data.spk2utt) == {"Na", "Nan", "Null"}
    assert data.tables["utt2lang"]["Nan-1"] == "nan"


def test_client_id_is_the_speaker_unless_another_column_is(read):
    assert read("client_id\tpath\nx1\t1.mp3\n")[0].utt2spk == {"x1-1": "x1"}
    assert read("client_id,speaker_id,path\nx1,a,1.mp3\n")[0].utt2spk == {"a-1": "a"}


def test_own_ids_genders_and_further_columns_are_kept(read):
    data, _ = read("utt,file,speaker,sex,Mic type\nu1,1.wav,a,Female,head set\nu2,2.wav,b,M,\n")
    assert data.utt2spk == {"u1": "a", "u2": "b"}
    assert data.tables["spk2gender"] == {"a": "f", "b": "m"}
    assert data.tables["utt2mic_type"] == {"u1": "head set"}


def test_a_slip_in_a_language_is_not_another_language(read, caplog):
    data, _ = read("path,speaker,language\n1.wav,a,EN\n2.wav,a,en\n3.wav,a,en\n")
    assert set(data.tables["utt2lang"].values()) == {"en"}
    assert "read the language EN as en" in caplog.text


def test_every_bad_row_is_listed(read):
    rows = {
        "3.wav,,en,0,1": "line 4: has no speaker",
        "4.wav,a,en,2,1": "line 5: ends at 1.0 s",
        "5.wav,a,en,0,soon": "line 6: the end 'soon'",
        '6.wav,a,en,0,"1,250"': "line 7: the end 1,250 has a decimal or a thousands comma",
        "7.wav,9.00E+10,en,0,1": "line 8: a spreadsheet rounded",
        "8.wav,a,en,0,1,extra": "line 9: has more cells",
        "9.wav,a,en,NaN,1": "line 10: has only one of start and end",
        "10.wav,a,n/a,0,1": "10.wav: has no language",
    }
    data, problems = read(CLEAN + "\n".join(rows))
    assert len(data.utterances) == 2
    for expected, problem in zip(rows.values(), problems, strict=True):
        assert expected in problem


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (CLEAN, "utf-16", "not UTF-8"),
        (CLEAN, "cp1252", "not UTF-8"),
        ("1.wav,a\n", "utf-8", "no header row"),
        ("path,file,speaker\n", "utf-8", "path and file both mean audio"),
        ("path,speaker,dur\n", "utf-8", "rename that column"),
        ('path,speaker,text\n1.wav,a,"open\n2.wav,b,x\n', "utf-8", "line 2: .*close the quote"),
        ('path,speaker,text\n1.wav,a,"open\n2.wav,b,shut"\n', "utf-8", "line 2: .*runs on"),
    ],
)
def test_unreadable_tables_name_the_cause(read, text, encoding, message):
    with pytest.raises(SpkgmmError, match=message):
        read(text, encoding)
