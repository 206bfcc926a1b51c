"""Every metric of one set of trials, for one system or several."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.evaluation import metrics
from spkgmm.evaluation.jackknife import Estimate, Jackknife
from spkgmm.evaluation.speakers import SpeakerTrials


@dataclass(frozen=True)
class Interval:
    """A figure and its 95% interval, whose ends are None where the trials cannot give one."""

    value: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, estimate: Estimate) -> "Interval":
        return cls(estimate.value, *(estimate.interval or ()))


@dataclass(frozen=True)
class Figures:
    """`eer` is a percentage, as is `identification_rate`, of `identification_tests` tests.

    `intervals` and `differences` are keyed by metric. A difference is this system's figure less
    the first system's, so the first has none.
    """

    targets: int
    nontargets: int
    speakers: int
    eer: float
    min_dcf: float
    act_dcf: float
    cllr: float
    min_cllr: float
    identification_rate: float | None
    identification_tests: int
    intervals: dict[str, Interval]
    differences: dict[str, Interval]


def measure(
    trials: SpeakerTrials, systems: Sequence[Floats], chosen: Bools | Ints | slice, prior: float
) -> Iterator[Figures]:
    """Each system's figures on the chosen trials, which include targets and non-targets."""
    is_target, tests = trials.is_target[chosen], trials.test_index[chosen]
    speakers = trials.of_model[trials.model_index[chosen]], trials.of_test[tests]
    jackknife = Jackknife(trials.speakers)
    costs = jackknife.costs(is_target, *speakers)
    first: dict[str, Estimate] = {}
    for scores in (each[chosen] for each in systems):
        targets, nontargets = scores[is_target], scores[~is_target]
        estimates = {
            "eer": costs.equal_error_rate(targets, nontargets),
            "act_dcf": costs.actual_dcf(targets, nontargets, prior),
            "cllr": costs.cllr(targets, nontargets),
        }
        decided, right = metrics.identifications(scores, is_target, tests)
        if len(decided):
            rate = jackknife.mean(100.0 * right, trials.of_test[decided], ceiling=100)
            estimates["identification_rate"] = rate
        yield Figures(
            targets=len(targets),
            nontargets=len(nontargets),
            speakers=len(np.unique(speakers[0][is_target])),
            eer=estimates["eer"].value,
            min_dcf=metrics.min_dcf(targets, nontargets, prior=prior),
            act_dcf=estimates["act_dcf"].value,
            cllr=estimates["cllr"].value,
            min_cllr=metrics.min_cllr(targets, nontargets),
            identification_rate=rate.value if len(decided) else None,
            identification_tests=len(decided),
            intervals={metric: Interval.of(each) for metric, each in estimates.items()},
            differences={
                metric: Interval.of(estimates[metric] - first[metric]) for metric in first
            },
        )
        first = first or estimates
