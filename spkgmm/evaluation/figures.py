"""Every metric of one set of trials."""

from dataclasses import dataclass

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.evaluation import metrics
from spkgmm.evaluation.defaults import DEFAULT_PRIOR


@dataclass(frozen=True)
class Figures:
    """`eer` is a percentage, as is `identification_rate`, of `identification_tests` tests."""

    targets: int
    nontargets: int
    eer: float
    min_dcf: float
    act_dcf: float
    cllr: float
    min_cllr: float
    identification_rate: float | None
    identification_tests: int


def measure(
    scores: Floats, is_target: Bools, test_index: Ints, *, prior: float = DEFAULT_PRIOR
) -> Figures:
    """The figures of trials that include both targets and non-targets."""
    targets, nontargets = scores[is_target], scores[~is_target]
    return Figures(
        targets=len(targets),
        nontargets=len(nontargets),
        eer=metrics.equal_error_rate(targets, nontargets),
        min_dcf=metrics.min_dcf(targets, nontargets, prior=prior),
        act_dcf=metrics.actual_dcf(targets, nontargets, prior=prior),
        cllr=metrics.cllr(targets, nontargets),
        min_cllr=metrics.min_cllr(targets, nontargets),
        identification_rate=metrics.identification_rate(scores, is_target, test_index),
        identification_tests=len(metrics.identifications(scores, is_target, test_index)[0]),
    )
