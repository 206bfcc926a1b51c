"""Audio that a program already holds, and the rules for channels and rates."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis.extra.numpy import arrays
from pages import follow

from spkgmm.audio.reading import open_signals, read_audio
from spkgmm.errors import SpkgmmError

LEFT, RIGHT = np.random.default_rng(0).integers(-8000, 8000, (2, 8000)).astype(np.int16)


def encoded(samples, kind="WAV", rate=8000):
    stored = io.BytesIO()
    soundfile.write(stored, samples, rate, format=kind)
    return stored.getvalue()


@given(arrays(np.int16, 40))
def test_every_type_of_array_gives_the_same_samples(samples):
    wide = samples.astype(np.int32)
    forms = [samples, wide, wide << 16, samples.astype(int), (wide + 32768).astype(np.uint16)]
    forms += [samples / 32768, samples / np.float32(32768), samples[:, None], samples[None]]
    for form in forms:
        np.testing.assert_array_equal(read_audio((form, 8000), rate=8000), samples)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ((np.array([0, np.nan]), 8000), "NaN"),
        ((np.array([0, np.inf]), 8000), "infinite"),
        ((LEFT.astype(float), 8000), "from -1 to 1"),
        ((np.zeros(0), 8000), "shape"),
        ((np.zeros((2, 2, 9)), 8000), "shape"),
        ((LEFT, 16), "16 samples a second"),
        (LEFT, "no sample rate"),
        (io.StringIO("RIFF"), "mode 'rb'"),
        (LEFT.tobytes(), "--pcm-rate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_heard_is_refused(source, cause):
    with pytest.raises(SpkgmmError, match=cause):
        read_audio(source, rate=8000)


def test_every_kind_of_source_is_resampled_alike(tmp_path):
    (tmp_path / "a.flac").write_bytes(encoded(LEFT, "FLAC"))
    expected = read_audio(tmp_path / "a.flac", rate=16000)
    with (tmp_path / "a.flac").open("rb") as file:
        for source in (file, encoded(LEFT), io.BytesIO(encoded(LEFT, "AIFF")), (LEFT, 8000)):
            np.testing.assert_array_equal(read_audio(source, rate=16000), expected)


def test_a_header_outranks_the_rate_given_for_headerless_audio():
    np.testing.assert_array_equal(read_audio(LEFT.tobytes(), rate=8000, pcm_rate=8000), LEFT)
    for kind in ("WAV", "FLAC"):
        heard = read_audio(encoded(LEFT, kind), rate=8000, pcm_rate=44100)
        np.testing.assert_array_equal(heard, LEFT)


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "AIFF"])
def test_stereo_needs_an_option_only_if_its_sides_differ(kind):
    def heard(right, **options):
        return read_audio(encoded(np.column_stack([LEFT, right]), kind), rate=8000, **options)

    np.testing.assert_array_equal(heard(LEFT), LEFT)
    np.testing.assert_allclose(heard(LEFT // 2), 0.75 * LEFT, atol=0.5)
    np.testing.assert_array_equal(heard(RIGHT, channel="mix"), (LEFT + RIGHT) / 2)
    for right in (RIGHT, 0 * LEFT, -LEFT):
        with pytest.raises(SpkgmmError, match="--channel mix"):
            heard(right)


def test_several_rates_come_from_one_reading():
    wav = encoded(LEFT, rate=22050)
    with open_signals(io.BytesIO(wav), rates=[8000, 16000]) as signals:
        for rate, audio in signals.items():
            assert (audio.rate, audio.source_rate) == (rate, 22050)
            np.testing.assert_array_equal(audio[:], read_audio(wav, rate=rate))


def test_less_than_the_telephone_band_is_refused():
    with pytest.raises(SpkgmmError, match="6000 Hz"), open_signals((LEFT, 6000), rates=[16000]):
        pass


def test_threads_do_not_disturb_each_other():
    sources = [encoded(side, kind) for side in (LEFT, RIGHT) for kind in ("WAV", "FLAC", "MP3")]
    expected = [read_audio(source, rate=16000) for source in sources]
    with ThreadPoolExecutor(6) as pool:
        found = pool.map(lambda source: read_audio(source, rate=16000), 5 * sources)
        assert all(map(np.array_equal, found, 5 * expected))


@pytest.mark.skipif(not shutil.which("sox"), reason="needs SoX")
def test_the_page_on_audio(tmp_path):
    follow("audio.md", tmp_path)
    assert (tmp_path / "data/utt2audio_channel").read_text().split()[1::2] == ["mix", "mix"]
    assert (tmp_path / "data/utt2num_frames").read_text().split()[1::2] == ["198", "198"]
