"""Audio as phones, browsers, converters and `cat` leave it."""

import io
import struct
import subprocess
import sys

import av
import kaldiio
import numpy as np
import pytest
import soundfile

from spkgmm.audio.reading import audio_info, open_audio, read_audio
from spkgmm.errors import SpkgmmError

RATE, SECONDS = 16000, 4
TIME = np.arange(SECONDS * RATE) / RATE
SWEEP = np.rint(8000 * np.sin(2 * np.pi * (200 + 100 * TIME) * TIME)).astype(np.int16)
FORMS = {
    "m4a": ("mp4", "aac"),
    "alac": ("mp4", "alac"),
    "aac": ("adts", "aac"),
    "webm": ("webm", "libopus"),
    "opus": ("ogg", "libopus"),
    "mp3": ("mp3", "libmp3lame"),
    "mp3 in wav": ("wav", "libmp3lame"),
    "adpcm": ("wav", "adpcm_ima_wav"),
    "flac": ("flac", "flac"),
    "wma": ("asf", "wmav2"),
}


def encoded(form, samples=SWEEP, rate=RATE, title="take", **options):
    kind, codec = FORMS[form]
    layout = "stereo" if samples.ndim == 2 else "mono"
    stored = io.BytesIO()
    with av.open(stored, "w", kind, options=options) as container:
        container.metadata["title"] = title
        stream = container.add_stream(codec, rate, layout=layout, bit_rate=32000)
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "s16", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return stored.getvalue()


def assert_sweeps(content, times=1):
    """The sweep's pitch tells the time, so a lost stretch would show."""
    samples = read_audio(content, rate=RATE)
    assert len(samples) / RATE == pytest.approx(times * SECONDS, abs=0.15 * times)
    for second in np.arange(0.5, times * SECONDS):
        hz = 10 * abs(np.fft.rfft(samples[int(second * RATE) :][: RATE // 10])).argmax()
        assert hz == pytest.approx(200 + 200 * (second % SECONDS), abs=45 * times)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_read_whole(form):
    content = encoded(form)
    assert_sweeps(content)
    assert audio_info(content).seconds == pytest.approx(SECONDS, abs=0.15)


@pytest.mark.parametrize("form", ["mp3", "opus", "aac", "flac"])
def test_joined_files_are_read_whole(form):
    assert_sweeps(2 * encoded(form), times=2)


@pytest.mark.parametrize("form", ["mp3", "opus"])
def test_joined_files_may_differ_in_rate_and_channels(form):
    other = encoded(form, np.column_stack([SWEEP[::2]] * 2), RATE // 2)
    assert_sweeps(encoded(form) + other, times=2)


@pytest.mark.parametrize("noisy_half", [slice(2 * RATE), slice(2 * RATE, None)])
def test_a_variable_bit_rate_needs_no_header(noisy_half):
    samples = SWEEP.copy()
    samples[noisy_half] += np.random.default_rng(0).integers(-2000, 2000, 2 * RATE, np.int16)
    stored = io.BytesIO()
    soundfile.write(stored, samples, RATE, format="MP3", bitrate_mode="VARIABLE")
    assert b"Xing" in stored.getvalue()
    assert_sweeps(stored.getvalue().replace(b"Xing", bytes(4), 1))


def test_a_live_recording_declares_no_length():
    assert_sweeps(encoded("webm", live="1"))
    assert_sweeps(encoded("m4a", movflags="frag_keyframe+empty_moov"))


def test_ogg_needs_no_end_flag():
    ogg = encoded("opus", np.tile(SWEEP, 2), page_duration="100000")
    last_page = ogg.rfind(b"OggS")
    assert_sweeps(ogg[:last_page], times=2)


@pytest.mark.parametrize("form", ["flac", "mp3"])
def test_tags_at_either_end_are_not_damage(form):
    opening = b"ID3\3\0\0\0\0\0\x10" + bytes(16)
    closing = b"TAG" + "Zoë".encode("latin-1").ljust(125, b"\0")
    for content in (opening + encoded(form), encoded(form) + closing):
        assert_sweeps(content)


def test_a_long_tagged_flac_keeps_every_sample():
    long = np.tile(SWEEP, 5)
    heard = read_audio(encoded("flac", long) + b"TAG" + bytes(125), rate=RATE)
    np.testing.assert_array_equal(heard, long)


def test_a_tag_in_another_encoding_does_no_harm():
    assert_sweeps(encoded("webm", title="Zoe").replace(b"Zoe", b"Zo\xeb"))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("share", [0.31, 0.9])
def test_truncation_is_refused(form, share):
    whole = encoded(form)
    with pytest.raises(SpkgmmError, match="truncated"):
        read_audio(whole[: int(share * len(whole))], rate=RATE)


@pytest.mark.parametrize("form", ["flac", "opus", "mp3", "webm"])
def test_a_hole_in_the_middle_is_refused(form):
    content = bytearray(encoded(form))
    middle = len(content) // 2
    content[middle : middle + 3000] = bytes(3000)
    with pytest.raises(SpkgmmError, match=r"truncated|damaged"):
        read_audio(content, rate=RATE)


def test_opus_has_the_rate_at_which_it_was_recorded():
    with open_audio(encoded("opus", SWEEP[::2].copy(), 8000), rate=RATE) as audio:
        assert audio.source_rate == 8000


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp3").write_bytes(encoded("mp3"))
    with pytest.raises(SpkgmmError, match="not audio"):
        read_audio(b"ffconcat version 1.0\nfile other.mp3\n", rate=RATE)


def test_flac_in_an_archive(tmp_path):
    entries = {"a": (RATE, SWEEP), "b": (RATE, -SWEEP)}
    options = {"write_function": "soundfile", "write_kwargs": {"format": "flac"}}
    kaldiio.save_ark(f"{tmp_path}/flac.ark", entries, scp=f"{tmp_path}/wav.scp", **options)
    for line in (tmp_path / "wav.scp").read_text().splitlines():
        key, entry = line.split()
        np.testing.assert_array_equal(read_audio(entry, rate=RATE), entries[key][1])


def shorten(samples, block=256):
    """A Shorten stream (Robinson, 1994) whose blocks use no prediction."""

    def rice(value, low_bits):
        return "0" * (value >> low_bits) + format(value % (1 << low_bits) | 1 << low_bits, "b")

    def number(value):
        return rice(value.bit_length(), 2) + rice(value, value.bit_length())

    signed_16_bit, no_prediction, stop = 5, 0, 4
    bits = [number(field) for field in (signed_16_bit, 1, block, 0, 0, 0)]
    for values in samples.reshape(-1, block).tolist():
        bits += [rice(no_prediction, 2), rice(12, 3)]
        bits += [rice(2 * value if value >= 0 else ~(2 * value), 13) for value in values]
    text = "".join([*bits, rice(stop, 2)])
    text += "0" * (-len(text) % 32)
    return b"ajkg\2" + int(text, 2).to_bytes(len(text) // 8)


def sphere(coding):
    header = (
        f"NIST_1A\n   1024\nsample_count -i {len(SWEEP)}\nsample_rate -i {RATE}\n"
        "channel_count -i 1\nsample_n_bytes -i 2\nsample_byte_format -s2 01\n"
        f"sample_coding -s{len(coding)} {coding}\nend_head\n"
    )
    return header.encode().ljust(1024) + shorten(SWEEP)


def test_shorten_in_sphere():
    content = sphere("pcm,embedded-shorten-v2.00")
    np.testing.assert_array_equal(read_audio(content, rate=RATE), SWEEP)
    with pytest.raises(SpkgmmError, match="truncated"):
        read_audio(content[:50000], rate=RATE)
    with pytest.raises(SpkgmmError, match="sph2pipe"):
        read_audio(sphere("ulaw,embedded-shorten-v2.00"), rate=RATE)


@pytest.mark.parametrize("input_bytes_per_second", [88200, 192000])
def test_a_converter_passes_on_an_unknown_length(input_bytes_per_second):
    stored = io.BytesIO()
    soundfile.write(stored, SWEEP, RATE, format="WAV")
    declared = struct.pack("<I", 0xFFFFFFFF * 2 * RATE // input_bytes_per_second)
    wav = stored.getvalue()
    np.testing.assert_array_equal(read_audio(wav[:40] + declared + wav[44:], rate=RATE), SWEEP)
    with pytest.raises(SpkgmmError, match="truncated"):
        read_audio(wav[:40] + struct.pack("<I", 4 * 3600 * 2 * RATE) + wav[44:], rate=RATE)


def test_plain_audio_on_standard_input_needs_no_ffmpeg():
    script = (
        "import sys; from spkgmm.audio.reading import read_audio; "
        "print(len(read_audio('-', rate=8000)), 'av' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=encoded("flac"), capture_output=True
    )
    assert done.stdout.split() == [b"32000", b"False"]
