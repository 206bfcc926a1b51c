"""A model of the sounds that speech is made of, which tells familiar words from others."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.models.em import EmOptions, fit_gmm
from spkgmm.models.gmm import Gmm
from spkgmm.models.projections import covariance, whitening

_CEPSTRA = 8  # the first few say more of the sound than of the speaker
_CONTEXT = np.array([-12, -8, -4, 0, 4, 8, 12])  # frames
_DIM = 24
_COMPONENTS, _FRAMES_PER_COMPONENT = 256, 200
_MAX_NATS = 10  # for one frame
_MAX_FRAMES = 3000  # of one utterance


@dataclass(frozen=True)
class Sounds:
    projection: Floats  # whitens trajectories
    gmm: Gmm

    def familiarity(self, cepstra: Floats) -> float:
        """In nats a frame: the mixture's gain over one Gaussian, and over the speech reversed.

        Neither gain moves much with the voice, the level or the channel.
        """
        trajectories = _trajectories(cepstra)
        forwards, backwards = (
            each.reshape(len(each), -1) @ self.projection
            for each in (trajectories, trajectories[:, ::-1])
        )
        gaussian = -(np.vecdot(forwards, forwards) + forwards.shape[1] * np.log(2 * np.pi)) / 2
        gains = self.gmm.log_likelihoods(forwards) - [gaussian, self.gmm.log_likelihoods(backwards)]
        return float(gains.clip(-_MAX_NATS, _MAX_NATS).mean(axis=1).sum())


def fit_sounds(utterances: Iterable[Floats]) -> Sounds:
    """From each utterance's cepstra (T, D)."""
    trajectories = np.concatenate(list(map(_trajectories, utterances)))
    sample = trajectories[:: 1 + len(trajectories) // (_COMPONENTS * _FRAMES_PER_COMPONENT)]
    sample = sample.reshape(len(sample), -1)
    projection = whitening(covariance(sample))[:, -_DIM:].astype(np.float32)
    components = min(_COMPONENTS, 1 + 2 * len(sample) // _FRAMES_PER_COMPONENT)
    return Sounds(projection, fit_gmm(sample @ projection, EmOptions(components, max_iterations=5)))


def _trajectories(cepstra: Floats) -> Floats:
    """(N, context, cepstra): every other frame with its neighbours, standardised."""
    broad = cepstra[:, :_CEPSTRA]
    broad = (broad - broad.mean(axis=0)) / (broad.std(axis=0) + 1e-3)
    centres = np.arange(0, len(broad), 2 + len(broad) // _MAX_FRAMES)
    return broad.take(centres[:, None] + _CONTEXT, axis=0, mode="clip")
