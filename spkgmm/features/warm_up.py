"""Compile the numba kernels into their cache, so that the first real command starts quickly."""

import numpy as np

from spkgmm.features.ltsd import ltsd_vad
from spkgmm.features.mfcc import compute_mfcc
from spkgmm.features.options import LtsdOptions, MfccOptions, PitchOptions
from spkgmm.features.pitch import track_pitch

if __name__ == "__main__":
    noise = np.random.default_rng(0).normal(0, 1000, 16000).astype(np.float32)
    options = MfccOptions()
    compute_mfcc(noise, options)
    track_pitch(noise, options.grid, PitchOptions())
    ltsd_vad(noise, options.grid, LtsdOptions())
