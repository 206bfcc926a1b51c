"""Inter-session variability modelling (Vogt and Sridharan, 2008).

A session's means are the UBM's, plus the speaker's offset, plus U x for that session. The offset
has MAP's prior, and x is standard normal. As in their paper, one Gauss-Seidel step estimates x
and then the offset. Statistics are as for total variability, which also supplies U's algebra.
"""

import numpy as np

from spkgmm.arrays import Floats, Ints
from spkgmm.models.projections import class_means
from spkgmm.models.total_variability import TotalVariability, fit_total_variability


def compensated(sessions: TotalVariability, counts: Floats, deviations: Floats) -> Floats:
    """The deviations (U, C, D), less what each utterance's session explains."""
    shifts = np.tensordot(sessions.ivectors(counts, deviations), sessions.loadings, (1, 2))
    return deviations - counts[..., None] * shifts


def improved(
    sessions: TotalVariability, counts: Floats, deviations: Floats, speakers: Ints, relevance: float
) -> TotalVariability:
    """One EM iteration, which fits U to what the speakers' offsets leave unexplained."""
    offsets = _offsets(counts, compensated(sessions, counts, deviations), speakers, relevance)
    residuals = deviations - counts[..., None] * offsets
    return TotalVariability(sessions.maximised(counts, deviations, residuals)[0].astype(np.float32))


def fit_session_variability(
    counts: Floats,
    deviations: Floats,
    speakers: Ints,
    *,
    rank: int,
    relevance: float,
    iterations: int,
) -> TotalVariability:
    """Start from the principal axes of what varies within speakers."""
    residuals = deviations - counts[..., None] * _offsets(counts, deviations, speakers, relevance)
    sessions = fit_total_variability(counts, residuals, rank, iterations=0)
    for _ in range(iterations):
        sessions = improved(sessions, counts, deviations, speakers, relevance)
    return sessions


def _offsets(counts: Floats, deviations: Floats, speakers: Ints, relevance: float) -> Floats:
    """The MAP offset (U, C, D) of each utterance's speaker."""
    prior = (relevance / np.bincount(speakers)[:, None]).astype(np.float32)
    weights = class_means(counts, speakers) + prior
    return (class_means(deviations, speakers) / weights[..., None])[speakers]
