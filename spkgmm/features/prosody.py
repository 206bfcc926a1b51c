"""Features made from F0."""

import numpy as np

from spkgmm.arrays import Floats

NEUTRAL_F0 = 150.0


def interpolated_log_f0(f0: Floats) -> Floats:
    """Natural log of F0 (T,), running straight through unvoiced frames and level at the ends.

    With no voiced frame at all, it is the log of NEUTRAL_F0 throughout.
    """
    voiced = np.flatnonzero(f0)
    if not len(voiced):
        return np.full(len(f0), np.log(NEUTRAL_F0), np.float32)
    return np.interp(np.arange(len(f0)), voiced, np.log(f0[voiced])).astype(np.float32)
