from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from scipy import stats

from spkgmm.evaluation import jackknife, metrics
from spkgmm.evaluation.jackknife import Jackknife


class Design(NamedTuple):
    speakers: int
    tests: int  # of each speaker
    separation: float = 3.0
    speaker_effect: float = 0.7
    independence: float = 0.5  # of the second system's errors from the first's
    pairs: bool = False  # one non-target for each target, not every model against every test
    uneven: bool = False  # some speakers have many more tests, and a few are much harder


def simulate(rng, design):
    """Two systems' scores, with effects of each speaker, each pair of speakers and each test."""
    count = design.speakers
    tests = np.full(count, design.tests)
    if design.uneven:
        tests = np.ceil(tests * rng.exponential(size=count)).astype(int)
    talkers = np.repeat(np.arange(count), tests)
    if design.pairs:
        models = np.r_[talkers, (talkers + rng.integers(1, count, len(talkers))) % count]
        utts = np.tile(np.arange(len(talkers)), 2)
    else:
        models, utts = np.indices((count, len(talkers))).reshape(2, -1)
    talkers = talkers[utts]
    is_target = models == talkers
    pair = np.minimum(models, talkers) * count + np.maximum(models, talkers)
    pair = np.unique(pair, return_inverse=True)[1]

    def errors():
        goats = 2 - rng.gamma(4, 0.5, count) if design.uneven else rng.normal(size=count)
        wolves = rng.normal(size=count)
        likeness = wolves[models] + wolves[talkers] + rng.normal(size=pair.max() + 1)[pair]
        effects = design.speaker_effect * np.where(is_target, goats[models], 0.4 * likeness)
        return effects + 0.3 * rng.normal(size=utts.max() + 1)[utts] + rng.normal(size=len(utts))

    first = errors()
    second = np.sqrt(1 - design.independence**2) * first + design.independence * errors()
    means = design.separation * (is_target - 0.5)
    return (first + means, second + 0.92 * means), is_target, models, talkers


def estimates(rng, design):
    systems, is_target, *speakers = simulate(rng, design)
    costs = Jackknife(design.speakers).costs(is_target, *speakers)
    a, b = ((scores[is_target], scores[~is_target]) for scores in systems)
    eer, cllr = costs.equal_error_rate(*a), costs.cllr(*a)
    return {
        "eer": eer,
        "eer difference": costs.equal_error_rate(*b) - eer,
        "cllr": cllr,
        "cllr difference": costs.cllr(*b) - cllr,
        "act_dcf": costs.actual_dcf(*a, prior=0.2),
    }


@cache
def truths(design):
    """The figures of so many speakers that their own error is negligible."""
    rng = np.random.default_rng(99)
    found = estimates(rng, design._replace(speakers=600_000, tests=1, pairs=True))
    return {name: each.value for name, each in found.items()}


def coverage(design, runs):
    rng, covered = np.random.default_rng(0), dict.fromkeys(truths(design), 0)
    for _ in range(runs):
        for name, estimate in estimates(rng, design).items():
            low, high = estimate.interval or (0, 0)
            covered[name] += low <= truths(design)[name] <= high
    return {name: 100 * count / runs for name, count in covered.items()}


def test_intervals_cover_the_truth():
    assert all(92 <= each <= 98 for each in coverage(Design(20, 10), 400).values())


@pytest.mark.slow
@pytest.mark.parametrize(
    "design",
    [
        Design(10, 10),
        Design(20, 5),
        Design(20, 20, separation=4.5),
        Design(20, 20, speaker_effect=1.5, independence=0.3),
        Design(40, 10, speaker_effect=0, independence=1),
        Design(30, 10, uneven=True),
        Design(40, 50, separation=4, pairs=True),
        Design(200, 10, speaker_effect=0.3, pairs=True),
        Design(100, 20, pairs=True, uneven=True),
    ],
    ids=lambda design: "-".join(map(str, design)),
)
def test_intervals_cover_the_truth_in_many_designs(design):
    found = coverage(design, 1000)
    print(found)
    assert all(92 <= each <= 98 for each in found.values()), found


def test_each_resample_matches_really_leaving_the_speaker_out(monkeypatch):
    monkeypatch.setattr(jackknife, "BLOCK_TRIALS", 170)
    (scores, _), is_target, models, tests = simulate(np.random.default_rng(0), Design(8, 30))
    costs = Jackknife(8).costs(is_target, models, tests)
    sides = scores[is_target], scores[~is_target]
    eer, cllr = costs.equal_error_rate(*sides), costs.cllr(*sides)
    assert eer.value == metrics.equal_error_rate(*sides)
    assert costs.actual_dcf(*sides, 0.3).value == pytest.approx(
        metrics.actual_dcf(*sides, prior=0.3)
    )
    for speaker in range(8):
        kept = (models != speaker) & (tests != speaker)
        others = scores[kept & is_target], scores[kept & ~is_target]
        assert cllr.resampled[speaker] == pytest.approx(metrics.cllr(*others))
        assert eer.resampled[speaker] == pytest.approx(metrics.equal_error_rate(*others), abs=0.5)


def test_the_interval_of_a_mean_is_students_over_speakers():
    per_speaker = np.random.default_rng(0).normal(size=12)
    speakers = np.repeat(np.arange(12), 50)
    interval = Jackknife(15).mean(per_speaker[speakers], speakers).interval
    assert interval == pytest.approx(stats.ttest_1samp(per_speaker, 0).confidence_interval())


def test_intervals_do_not_depend_on_how_speakers_are_numbered():
    rng = np.random.default_rng(0)
    (scores, _), is_target, models, tests = simulate(rng, Design(9, 9))
    other = rng.permutation(9)
    first = Jackknife(9).equal_error_rate(scores, is_target, models, tests)
    second = Jackknife(9).equal_error_rate(scores, is_target, other[models], other[tests])
    assert first.interval == pytest.approx(second.interval)


@pytest.mark.parametrize("design", [Design(2, 30), Design(10, 5, separation=99)])
def test_two_speakers_or_no_errors_give_no_interval(design):
    assert estimates(np.random.default_rng(0), design)["eer"].interval is None
