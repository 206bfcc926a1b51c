import shutil

import numpy as np
import pytest
import soundfile
from support import environment, refused

from spkgmm.corpus.catalogue import SYNTHETIC_PAIRS
from spkgmm.corpus.synthetic import espeak
from spkgmm.corpus.synthetic.designs import EVALUATED, SESSIONS, designs
from spkgmm.corpus.synthetic.sitting import Sitting, record
from spkgmm.errors import SpkgmmError

needs_espeak = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is missing")
VOICE = espeak.Voice("m1", "m")


def test_no_pair_evaluates_a_voice_of_any_background():
    assert tuple(EVALUATED) == SYNTHETIC_PAIRS
    evaluated = {voice.variant.lower() for design in EVALUATED.values() for voice in design.cast}
    for pair in SYNTHETIC_PAIRS:
        background = {voice.variant.lower() for voice in designs(pair)["background"].cast}
        assert len(background) >= 20
        assert not background & evaluated


def test_basque_spanish_has_the_studys_shape():
    design = EVALUATED["basque_spanish"]
    assert sorted(voice.gender for voice in design.cast) == ["f"] * 11 + ["m"] * 11
    assert (SESSIONS, design.digit_strings) == (4, 7)


@needs_espeak
@pytest.mark.parametrize("pair", SYNTHETIC_PAIRS)
def test_a_sitting_is_seeded_noisy_and_unclipped(tmp_path, pair):
    first, again, later = (
        record(Sitting(EVALUATED[pair], VOICE, session, tmp_path / name))
        for name, session in (("first", 0), ("again", 0), ("later", 1))
    )
    sounds = [[each.audio.read_bytes() for each in said] for said in (first, again, later)]
    assert sounds[0] == sounds[1]
    assert len({*sounds[0], *sounds[2]}) == 2 * len(first)
    for utterance in first:
        samples, rate = soundfile.read(utterance.audio, dtype="int16")
        assert rate == 8000
        assert 0 < samples[:500].std() < samples.std() / 3
        assert np.abs(samples).max() < 32000
        assert (len(samples) < 1.5 * rate) == (utterance.style == "word")


@needs_espeak
def test_pitch_and_variant_take_effect():
    parselmouth = pytest.importorskip("parselmouth")

    def median_f0(samples):
        f0 = parselmouth.Sound(samples, espeak.RATE).to_pitch().selected_array["frequency"]
        return np.median(f0[f0 > 0])

    deliveries = [espeak.Delivery("1 2 9", pitch) for pitch in (80, 120)]
    low, high = map(median_f0, espeak.speak(VOICE, "eng", deliveries))
    female, _ = map(median_f0, espeak.speak(espeak.Voice("f1", "f"), "eng", deliveries))
    assert 1.1 * low < high < female / 1.2


@needs_espeak
@pytest.mark.parametrize(
    ("variants", "message"), [("m1 nobody", "as the base voice"), ("klatt caleb", "as klatt")]
)
def test_voices_that_are_not_distinct_are_refused(variants, message):
    with pytest.raises(SpkgmmError, match=message):
        espeak.check_distinct(espeak.voices(female="", male=variants))


def test_a_missing_espeak_says_how_to_install_it(tmp_path):
    message = refused("get-corpus", "basque_spanish", tmp_path / "c", env=environment(PATH=""))
    assert "apt-get install espeak-ng" in message
