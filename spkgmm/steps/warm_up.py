"""Compile the numba kernels into their cache, so that the first real command starts quickly."""

import numpy as np

from spkgmm.features.ltsd import ltsd_vad
from spkgmm.features.mfcc import compute_mfcc
from spkgmm.features.options import LtsdOptions, MfccOptions, PitchOptions
from spkgmm.features.pitch import track_pitch
from spkgmm.models.em import EmOptions
from spkgmm.models.hmm import fit_hmm

if __name__ == "__main__":
    noise = np.random.default_rng(0).normal(0, 1000, 16000).astype(np.float32)
    options = MfccOptions()
    frames = compute_mfcc(noise, options)
    fit_hmm([frames], 2, EmOptions(1)).log_likelihoods([frames])
    track_pitch(noise, options.grid, PitchOptions())
    ltsd_vad(noise, options.grid, LtsdOptions())
