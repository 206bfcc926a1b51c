"""One EM pass of scikit-learn on float32 frames: prints its seconds, and writes its result.

Usage: sklearn_pass.py START_GMM RSPECIFIER OUT_GMM
"""

import sys
import time
import warnings

import numpy as np
from sklearn.mixture import GaussianMixture

from spkgmm.kaldi.archives import read_arrays
from spkgmm.kaldi.gmm_files import read_gmm, write_gmm

start, features, output = sys.argv[1:]
weights, means, covariances = (each.astype(np.float32) for each in read_gmm(start))
frames = np.concatenate([matrix for _, matrix in read_arrays(features)])
full = covariances.ndim == 3
precisions = np.linalg.inv(covariances) if full else 1 / covariances
peer = GaussianMixture(
    len(weights),
    covariance_type="full" if full else "diag",
    max_iter=1,
    reg_covar=0.01,  # for components that collapse on digital silence; the means are unaffected
    init_params="random_from_data",
    weights_init=weights / weights.sum(),
    means_init=means,
    precisions_init=(precisions + precisions.swapaxes(1, -1)) / 2 if full else precisions,
)
with warnings.catch_warnings(action="ignore"):
    peer.fit(frames)
write_gmm(output, peer.weights_, peer.means_, peer.covariances_)
# `fit` adds checks and a last E step to its pass, so time a second pass on its own.
began = time.perf_counter()
peer._m_step(frames, peer._e_step(frames)[1])
print(time.perf_counter() - began)
