"""Scores are made up here, so that each figure has a known answer."""

import numpy as np
import pytest
from experiments.toy import labelled

from spkgmm.evaluation.metrics import equal_error_rate
from spkgmm.experiments.analyses import identification, mismatch, variability, verification, words
from spkgmm.experiments.folds import build_protocol
from spkgmm.experiments.plan import ProtocolPlan
from spkgmm.experiments.results import Findings
from spkgmm.experiments.scored import Scored, Speakers

CORPUS = labelled()
SPEAKERS = Speakers(CORPUS.speakers)


def build(design, rotations=4):
    return build_protocol("p", ProtocolPlan(design, rotations=rotations), CORPUS, None, "")


def pairs(listed):
    indices = zip(listed.trials.model_index, listed.trials.test_index, strict=True)
    return [(listed.enrolments[model], listed.tests[test]) for model, test in indices]


def recognising(listed, when):
    """Targets score 1 when the condition holds and -1 when not. Non-targets score 0."""
    scores = [(m.speaker == t.speaker) * (1.0 if when(m, t) else -1.0) for m, t in pairs(listed)]
    return Scored.of(listed, np.array(scores), SPEAKERS)


def test_mismatch_figures_agree_with_a_plain_count():
    listed, rng = build("languages").test, np.random.default_rng(0)
    trials = [
        (m, t, rng.normal() + (m.speaker == t.speaker) * (2 if m.language == t.language else 1))
        for m, t in pairs(listed)
    ]
    scores = np.array([score for *_, score in trials])
    found = mismatch.analyse("x", Scored.of(listed, scores, SPEAKERS), calibrated=False)

    def side(target, same):
        return np.array(
            [
                score
                for m, t, score in trials
                if (m.speaker == t.speaker, m.language == t.language) == (target, same)
            ]
        )

    cells = {"matched": (1, 1), "cross": (0, 0), "worst": (0, 1), "best": (1, 0)}
    eers = {name: equal_error_rate(side(1, a), side(0, b)) for name, (a, b) in cells.items()}
    for name, eer in (eers | {"cost": eers["cross"] - eers["matched"]}).items():
        row = found.find(condition=name, metric="eer")
        assert row.value == pytest.approx(eer) and row.low < row.value < row.high

    wins = [
        max((s, m.speaker) for m, t, s in trials if t is test and m.language == "a")[1]
        == test.speaker
        for test in listed.tests
        if test.language == "b"
    ]
    row = found.find(enrol_language="a", test_language="b", metric="identification")
    assert row.value == pytest.approx(100 * np.mean(wins))
    assert not found.select(metric="cllr")


def test_development_and_not_the_test_chooses_each_rotations_mixture_count():
    protocol = build("equal-speech", rotations=2)
    developments = {
        2: recognising(protocol.development, lambda m, t: m.rotation == 1),
        4: recognising(protocol.development, lambda m, t: True),
        8: recognising(protocol.development, lambda m, t: True),
    }
    tests = {
        2: recognising(protocol.test, lambda m, t: False),
        4: recognising(protocol.test, lambda m, t: m.rotation == 2),
        8: recognising(protocol.test, lambda m, t: True),
    }
    found = identification.analyse("x", tests, developments, ["matched", "bilingual"])
    assert "a, rotation 1: 2; a, rotation 2: 4" in found.notes[0]
    chosen = {
        (r.enrol_language, r.test_language): r.value for r in found.select(components="chosen")
    }
    assert chosen == dict.fromkeys([("a", "a"), ("b", "b"), ("a+b", "a"), ("a+b", "b")], 50)


def test_the_control_tells_words_from_language():
    listed = build("other-words").test
    by_words = recognising(listed, lambda m, t: t.text in {each.text for each in m.utterances})
    by_language = recognising(listed, lambda m, t: m.language == t.language)
    for scored, expected in [(by_words, [50, 0]), (by_language, [0, 50])]:
        found = words.analyse("x", scored)
        costs = [found.find(condition=f"cost-of-{each}").value for each in ("words", "language")]
        assert costs == expected


def test_verification_averages_over_words_and_then_speakers():
    listed = build("text-dependent").test
    flawed = recognising(listed, lambda m, t: (m.speaker, m.words) != ("s0", "a1"))
    found = verification.analyse(
        {"x": recognising(listed, lambda m, t: True), "y": flawed}, SPEAKERS
    )

    def value(**labels):
        return found.find(system="y", test_language="a", **labels).value

    assert value(speaker="s0") == pytest.approx(50 / 4)
    assert value(word="a1") == pytest.approx(50 / 6)
    assert value(condition="averaged") == value(condition="minus-first-system")
    assert value(condition="averaged") == pytest.approx(50 / 24)
    assert value(condition="pooled") == pytest.approx(100 / 25)


class StoreInMemory:
    def __init__(self, segments):
        self.segments, self.skipped = segments, {}
        self.frame_counts = {utt: len(frames) for utt, frames in segments.items()}

    def subset(self, utts):
        return StoreInMemory({utt: self.segments[utt] for utt in utts})

    def stream(self, utts, _):
        return map(self.segments.get, utts)


def test_divergences_match_those_of_the_gaussians_behind_the_frames():
    """Unit Gaussians a distance d apart have a divergence of d²/2."""
    corpus, rng = labelled(speakers=2, sessions=2, words=1), np.random.default_rng(0)

    def store(distance):
        def frames(said):
            differs = [said.speaker == "s0", said.language == "a", said.session == "n0"]
            mean = np.multiply(differs, [distance, 1, 0.7])
            return rng.normal(mean, 1, (4000, 3)).astype(np.float32)

        return StoreInMemory({each.id: frames(each) for each in corpus.utterances})

    stores = {"x": store(1), "y": store(2**0.5)}
    found = variability.analyse(corpus, stores, Speakers(corpus.speakers))
    expected = {"speaker": 0.5, "language": 0.5, "session": 0.245, "speaker/session": 2.04}
    for condition, value in expected.items():
        assert found.find(system="x", condition=condition).value == pytest.approx(value, rel=0.2)
    assert found.find(condition="speaker", metric="gain").value == pytest.approx(100, abs=20)


def test_guessing_is_marked_and_differences_are_paired():
    listed, rng = build("languages").test, np.random.default_rng(0)
    noise = rng.normal(size=len(listed.trials))
    by_system = {
        name: Scored.of(listed, noise + gain * listed.is_target, SPEAKERS)
        for name, gain in {"coin": 0, "fair": 1.5, "twin": 1.5}.items()
    }
    found = sum(
        (mismatch.analyse(*each, calibrated=False) for each in by_system.items()), Findings()
    )
    assert {system for system, _ in found.with_chance_marked().at_chance} == {"coin"}
    assert [row.split for row in found.select(system="fair", condition="cross") if row.split] == [
        *"1234"
    ]

    differences = mismatch.differences(by_system, "fair")
    twin, coin = (differences.find(system=name, condition="cross") for name in ("twin", "coin"))
    assert (twin.low, twin.value, twin.high) == (0, 0, 0) and coin.low > 10
