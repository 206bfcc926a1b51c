import io
import os
import shlex
import struct
import threading
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from spkgmm.audio import conversion
from spkgmm.audio.reading import audio_info, cut, open_audio, read_audio
from spkgmm.errors import SpkgmmError
from spkgmm.features.mfcc import compute_mfcc
from spkgmm.features.options import MfccOptions

SOUND = np.random.default_rng(0).integers(-8000, 8000, 24000).astype(np.int16)
LOSSLESS = [
    *((kind, "PCM_16") for kind in ("WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "CAF", "NIST")),
    *(("WAV", subtype) for subtype in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
    ("FLAC", "PCM_16"),
    ("FLAC", "PCM_24"),
]
LOSSY = [("WAV", "ULAW"), ("WAV", "ALAW"), ("OGG", "VORBIS"), ("OGG", "OPUS"), ("MP3", None)]


def encoded(kind="WAV", subtype="PCM_16", samples=SOUND, rate=8000):
    stored = io.BytesIO()
    samples = samples / 32768 if subtype in ("FLOAT", "DOUBLE") else samples
    soundfile.write(stored, samples, rate, subtype, format=kind)
    return stored.getvalue()


def tone(rate):
    return 0.25 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)


def piped(path):
    return f"cat {shlex.quote(str(path))} |"


def assert_is_the_sound(source):
    samples = read_audio(source, rate=8000)
    assert samples.dtype == np.float32
    np.testing.assert_array_equal(samples, SOUND)
    assert audio_info(source) == (8000, len(SOUND), 1)


def assert_refused(source, cause, **options):
    with pytest.raises(SpkgmmError, match=cause) as refusal:
        read_audio(source, rate=8000, **options)
    assert "my clip" in str(refusal.value)


@pytest.fixture
def clip(tmp_path):
    return tmp_path / "my clip.wav"


@pytest.mark.parametrize(("kind", "subtype"), LOSSLESS)
def test_lossless_formats_give_the_same_samples(kind, subtype, clip):
    clip.write_bytes(encoded(kind, subtype))
    for source in (clip, str(clip), piped(clip)):
        assert_is_the_sound(source)


@pytest.mark.parametrize(("kind", "subtype"), LOSSY)
def test_lossy_formats_come_close(kind, subtype, clip):
    clip.write_bytes(encoded(kind, subtype, tone(8000)))
    assert np.std(read_audio(clip, rate=8000)[:8000] / 32768 - tone(8000)) < 0.02


@pytest.mark.parametrize("rate", [4000, 16000, 22050, 44100])
def test_any_rate_is_resampled_without_delay(rate, clip):
    clip.write_bytes(encoded(samples=tone(rate), rate=rate))
    error = read_audio(clip, rate=8000) - 32768 * tone(8000)
    assert abs(error[300:-300]).max() < 3


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_streamed_wav_is_read_to_its_end(size, subtype, clip):
    wav, declared = encoded("WAV", subtype), struct.pack("<I", size)
    clip.write_bytes(wav[:4] + declared + wav[8:40] + declared + wav[44:])
    assert_is_the_sound(clip)
    assert_is_the_sound(piped(clip))


def test_a_streamed_flac_is_read_to_its_end(clip):
    flac = encoded("FLAC")
    clip.write_bytes(flac[:22] + bytes(4) + flac[26:])
    assert_is_the_sound(clip)


def test_a_format_that_only_libsndfile_knows(clip):
    clip.write_bytes(encoded("MAT5"))
    assert_is_the_sound(clip)


def test_an_mp3_without_a_frame_count_is_not_called_truncated(clip):
    soundfile.write(clip, SOUND, 8000, format="MP3", bitrate_mode="CONSTANT", compression_level=0.5)
    clip.write_bytes(clip.read_bytes().replace(b"Info", bytes(4), 1) + b"TAG" + bytes(125))
    assert len(read_audio(clip, rate=8000)) == audio_info(clip).samples >= len(SOUND)


def test_other_chunks_are_not_samples(clip):
    wav, note = encoded(), b"LIST" + struct.pack("<I", 5) + b"notes\0"
    clip.write_bytes(wav[:36] + note + wav[36:] + note)
    assert_is_the_sound(clip)


@pytest.mark.parametrize("subtype", ["PCM_16", "FLOAT"])
def test_an_archive_entry_stops_at_its_end(subtype, clip):
    before = b"a " + encoded(samples=SOUND[:99]) + b"b "
    clip.write_bytes(before + encoded("WAV", subtype) + b"c " + encoded())
    assert_is_the_sound(f"{clip}:{len(before)}")
    assert_refused(f"{clip}:7", "no audio at that offset")


def test_a_named_pipe_is_read(clip):
    os.mkfifo(clip)
    threading.Thread(target=clip.write_bytes, args=[encoded()], daemon=True).start()
    np.testing.assert_array_equal(read_audio(clip, rate=8000), SOUND)


@pytest.mark.parametrize("name", ["echo x |", "take:12"])
def test_a_path_is_only_ever_a_file(name, tmp_path):
    (tmp_path / name).write_bytes(encoded())
    assert_is_the_sound(tmp_path / name)


@pytest.mark.parametrize("kind", ["WAV", "FLAC"])
def test_stereo_needs_a_channel(kind, clip):
    clip.write_bytes(encoded(kind, samples=np.column_stack([-SOUND, SOUND])))
    np.testing.assert_array_equal(read_audio(clip, rate=8000, channel=1), SOUND)
    assert audio_info(clip) == (8000, len(SOUND), 2)
    assert_refused(clip, "--channel")
    assert_refused(clip, "no channel 2", channel=2)


@pytest.mark.parametrize(("kind", "subtype"), LOSSLESS + LOSSY)
@pytest.mark.parametrize("share", [0.5, 0.97])
def test_truncation_is_refused(share, kind, subtype, clip):
    whole = encoded(kind, subtype, np.tile(SOUND, 4))
    clip.write_bytes(whole[: int(share * len(whole))])
    assert_refused(clip, "truncated|damaged")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (encoded(samples=SOUND[:0]), "empty"),
        (encoded("AIFF", samples=SOUND[:0]), "empty"),
        (2 * encoded(), "end to end"),
        (encoded()[:30], "header is truncated"),
        (b"<html>404</html>" * 20, "not audio"),
        (encoded("WAV", "FLOAT", np.array([0, np.nan])), "NaN"),
        (encoded("WAV", "FLOAT", np.array([0, -np.inf])), "infinite"),
        (encoded(rate=1), "samples a second"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_by_name(content, cause, clip):
    clip.write_bytes(content)
    assert_refused(clip, cause)
    assert_refused(piped(clip), cause)


def test_missing_files_and_folders_are_refused(clip):
    assert_refused(str(clip), "No such file")
    clip.mkdir()
    assert_refused(clip, "directory")


def test_commands_must_succeed_and_be_allowed(clip, monkeypatch):
    clip.write_bytes(encoded())
    assert_refused(f"cat '{clip}'; exit 3 |", "exit status 3")
    monkeypatch.setenv("SPKGMM_NO_COMMANDS", "1")
    assert_refused(piped(clip), "--no-commands")


@given(
    form=st.sampled_from(LOSSLESS),
    changes=st.dictionaries(st.integers(0, 63), st.integers(0, 255), max_size=3),
)
def test_a_damaged_header_gives_finite_samples_or_a_message(form, changes, tmp_path_factory):
    content = bytearray(encoded(*form, SOUND[:500]))
    for position, byte in changes.items():
        content[position] = byte
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    with suppress(SpkgmmError):
        assert np.isfinite(read_audio(path, rate=8000)).all()


def test_segments_round_to_samples_and_may_overshoot_a_little():
    np.testing.assert_array_equal(cut(SOUND, 8000, 0.50009, 1.00004), SOUND[4001:8000])
    np.testing.assert_array_equal(cut(SOUND, 8000, 2, 3.4), SOUND[16000:])
    np.testing.assert_array_equal(cut(SOUND, 8000, 2, None), SOUND[16000:])


@pytest.mark.parametrize("times", [(2, 3.6), (3, 3.2), (4, None), (2, 1), (-1, 1)])
def test_impossible_segments_are_refused(times):
    with pytest.raises(SpkgmmError, match="segments"):
        cut(SOUND, 8000, *times)


@pytest.mark.parametrize(("kind", "rate"), [("WAV", 8000), ("FLAC", 8000), ("WAV", 11025)])
def test_a_signal_on_disk_equals_one_in_memory(kind, rate, clip, monkeypatch):
    clip.write_bytes(encoded(kind, samples=np.column_stack([-SOUND, SOUND]), rate=rate))
    options = MfccOptions(sample_frequency=8000, snip_edges=False)
    whole = read_audio(clip, rate=8000, channel=1)
    monkeypatch.setattr(conversion, "IN_MEMORY_SAMPLES", 1000)
    with open_audio(clip, rate=8000, channel=1) as signal:
        for start, end in [(0, None), (0.5, 2), (1, 1.1)]:
            expected = compute_mfcc(cut(whole, 8000, start, end), options)
            found = compute_mfcc(cut(signal, 8000, start, end), options)
            np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("kind", ["WAV", "AU"])
def test_a_long_recording_is_read_once_and_not_held(kind, clip, tmp_path):
    clip.write_bytes(encoded(kind, samples=np.tile(SOUND, 300)))
    runs = tmp_path / "runs"
    tracemalloc.start()
    with open_audio(f"echo run >> '{runs}'; {piped(clip)}", rate=8000) as signal:
        for start in range(0, 900, 3):
            assert np.array_equal(cut(signal, 8000, start, start + 3), SOUND)
        _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8e6  # the samples take 29 MB
    assert runs.read_text() == "run\n"
