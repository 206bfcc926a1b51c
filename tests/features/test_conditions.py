import numpy as np
import soxr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from voices import speak

from spkgmm.features.conditions import BANDS, degradation, lacks_top_band, measure_conditions
from spkgmm.features.denoise import denoised_cepstra
from spkgmm.features.mfcc import compute_fbank
from spkgmm.features.options import MfccOptions

OPTIONS = MfccOptions(num_mel_bins=BANDS)
RNG = np.random.default_rng(0)
SYLLABLES = RNG.normal(0, 3000, 48000) * np.sin(np.arange(48000) / 1500) ** 4
HISS = RNG.normal(0, 300, 48000)


def fbank(samples):
    return compute_fbank(samples.astype(np.float32), OPTIONS)


@given(st.floats(0.05, 8))
def test_conditions_do_not_depend_on_the_gain(gain):
    louder, plain = (measure_conditions(fbank(each * SYLLABLES)) for each in (gain, 1))
    assert_allclose(louder, plain, atol=0.01)


def test_noise_degrades_and_a_telephone_empties_the_top():
    narrow = soxr.resample(20000 * speak(0), 8000, 16000)
    conditions = np.stack(
        [measure_conditions(fbank(each)) for each in (SYLLABLES, SYLLABLES + HISS, narrow)]
    )
    assert (degradation(conditions[1]) > 2 * degradation(conditions[0])).all()
    assert [lacks_top_band(each[None]) for each in conditions] == [False, False, True]


def test_denoising_deepens_the_pauses_and_leaves_the_peaks():
    noisy = fbank(SYLLABLES + HISS)
    before = np.log(np.exp(noisy).sum(axis=1))
    after = denoised_cepstra(noisy, np.ones(len(noisy), bool), OPTIONS)[:, 0]
    assert after[before.argmax()] > before.max() - 0.2
    assert after[before.argmin()] < before.min() - 1.5
