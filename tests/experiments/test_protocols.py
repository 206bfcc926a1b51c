from collections import Counter
from hashlib import sha256
from itertools import product

import pytest
from experiments.toy import labelled
from hypothesis import assume, given
from hypothesis import strategies as st

from spkgmm.datadir.directory import DataDir
from spkgmm.experiments import folds
from spkgmm.experiments.corpus import Corpus, Unavailable, Utterance, group, speech
from spkgmm.experiments.designs import DESIGNS
from spkgmm.experiments.plan import ProtocolPlan
from spkgmm.experiments.splits import divide


def build(corpus, design="languages", separate=None, **settings):
    return folds.build_protocol("p", ProtocolPlan(design, **settings), corpus, separate, "")


def pairs(listed):
    indices = zip(listed.trials.model_index, listed.trials.test_index, strict=True)
    return [(listed.enrolments[model], listed.tests[test]) for model, test in indices]


def changed(corpus, **labels):
    return Corpus([each._replace(**labels) for each in corpus.utterances])


def without(corpus, unwanted):
    return Corpus([each for each in corpus.utterances if not unwanted(each)])


@st.composite
def ragged_corpora(draw):
    sessions = draw(st.sampled_from(["0", "01", "012", "012345"]))
    label = st.tuples(*map(st.sampled_from, ["pqrst", "ab", sessions, "xy"]), st.integers(1, 500))
    labels = draw(st.lists(label, min_size=40, max_size=120))
    return Corpus(
        [
            Utterance(n, f"u{n}", *each[:4], False, each[4], f"r{n % 50}", n)
            for n, each in enumerate(labels)
        ]
    )


@pytest.mark.parametrize("design", DESIGNS)
@given(ragged_corpora())
def test_any_corpus_gives_a_sound_protocol(design, corpus):
    try:
        protocol = build(corpus, design, background=True)
    except Unavailable:
        assume(False)
    by_session = "disjoint split" not in protocol.notes[0]
    for listed in (protocol.test, protocol.development):
        trials = pairs(listed)
        assert len({(model.id, test.id) for model, test in trials}) == len(trials)
        for (model, test), is_target in zip(trials, listed.is_target, strict=True):
            assert is_target == (model.speaker == test.speaker)
            assert test not in model.utterances
            if by_session and is_target:
                assert test.session not in {each.session for each in model.utterances}
    tested = {(model.rotation, test.id) for model, test in pairs(protocol.test)}
    assert not tested & {(model.rotation, test.id) for model, test in pairs(protocol.development)}
    for fold in protocol.folds:
        scored = {each.speaker for b in fold.blocks for each in [*b.enrolments, *b.tests]}
        assert not scored & {each.speaker for each in fold.background}


def test_sessions_rotate_through_every_role():
    protocol = build(labelled(), "equal-speech")
    roles = {}
    for role, listed in {"test": protocol.test, "dev": protocol.development}.items():
        for model, test in pairs(listed):
            roles.setdefault(model.rotation, {}).setdefault(role, set()).add(test.session)
            roles[model.rotation].setdefault("enrol", set()).update(
                each.session for each in model.utterances
            )
    assert roles[1] == {"enrol": {"n0", "n1"}, "dev": {"n2"}, "test": {"n3"}}
    assert sorted(each for turn in roles.values() for each in turn["test"]) == [
        f"n{number}" for number in range(4)
    ]
    assert "All 4 rotations" in protocol.notes[0]
    assert "1 of 4 rotations" in build(labelled(), rotations=1).notes[0]


def test_sessions_in_one_language_each_still_give_every_part_both():
    corpus = labelled()
    renamed = [each._replace(session=each.language + each.session) for each in corpus.utterances]
    for part in divide(renamed).subsets:
        assert len({(each.speaker, each.language) for each in part}) == 12


def test_sessions_are_ordered_by_their_numbers():
    names = {"n0": "day2", "n1": "day9", "n2": "day10", "n3": "day11"}
    renamed = [each._replace(session=names[each.session]) for each in labelled().utterances]
    assert [part[0].session for part in divide(renamed).subsets] == list(names.values())


def test_without_sessions_the_split_is_disjoint_and_says_so():
    protocol = build(changed(labelled(), session=""))
    assert "disjoint split" in protocol.notes[0]
    assert len(protocol.test.tests) == len(labelled().utterances)


def test_bilingual_models_get_as_much_speech_as_the_others():
    corpus = labelled(words=10)
    uneven = Corpus(
        [each._replace(frames=60 if each.language == "b" else 100) for each in corpus.utterances]
    )
    protocol = build(uneven, "equal-speech", rotations=1)
    for model in protocol.test.enrolments:
        assert speech(model.utterances) == 1200
        if model.language == "a+b":
            talks = group(model.utterances, lambda each: (each.language, each.session))
            assert {key: speech(talks[key]) for key in talks} == {
                ("a", "n0"): 600,
                ("b", "n1"): 600,
            }
    assert all(test.language in model.languages for model, test in pairs(protocol.development))


def test_text_dependent_trials_keep_to_one_word():
    protocol = build(labelled(), "text-dependent", rotations=1)
    assert len(protocol.test.enrolments) == 6 * 2 * 4
    for model, test in pairs(protocol.test):
        assert {each.text for each in model.utterances} == {test.text}


def test_the_control_enrols_on_half_of_the_words():
    models = build(labelled(), "other-words").test.enrolments
    vocabularies = {frozenset(each.text for each in model.utterances) for model in models}
    assert sorted(map(sorted, vocabularies)) == [
        ["a0", "a2"],
        ["a1", "a3"],
        ["b0", "b2"],
        ["b1", "b3"],
    ]


def test_speakers_who_lack_a_language_or_a_session_are_named():
    corpus = without(labelled(), lambda u: (u.speaker, u.language) == ("s1", "b"))
    corpus = without(corpus, lambda u: u.speaker == "s2" and u.session != "n0")
    corpus = without(corpus, lambda u: u.speaker == "s3" and u.session in ("n1", "n2"))
    assert "No b speech from s1:" in corpus.missing_languages()[0]
    protocol = build(corpus, rotations=1)
    assert protocol.notes[-1].startswith("Not tested") and "s2 (a), s2 (b)." in protocol.notes[-1]
    assert protocol.notes[1].endswith("every role: s2, s3.")
    assert "s3" in {each.speaker for each in protocol.test.tests}


def test_a_scrap_of_enrolment_speech_is_named_and_makes_no_model():
    corpus = Corpus(
        [u._replace(frames=2) if u.speaker == "s0" else u for u in labelled().utterances]
    )
    protocol = build(corpus)
    assert "s0" not in {model.speaker for model in protocol.test.enrolments}
    assert any(note.startswith("Not enrolled") and "s0 (a)" in note for note in protocol.notes)


def test_trials_grow_in_proportion_to_the_speakers():
    small, large = (
        len(build(labelled(speakers=count, words=1), rotations=1).test.trials)
        for count in (folds.MOST_RIVALS, 4 * folds.MOST_RIVALS)
    )
    assert large == 4 * small


def test_ids_with_spaces_make_distinct_model_ids_without_any():
    names = {"a0": "x y", "a1": "x%20y", "a2": "x:y", "a3": "x_y"}
    corpus = Corpus([u._replace(text=names[u.text]) for u in labelled(languages="a").utterances])
    models = build(corpus, "text-dependent", rotations=1).test.trials.models
    assert len(models) == len(" ".join(models).split()) == 24


@pytest.mark.parametrize(
    ("corpus", "design", "reason"),
    [
        (changed(labelled(), text=""), "text-dependent", "`text` is missing"),
        (labelled(sessions=1), "text-dependent", "no speaker repeats"),
        (labelled(words=1), "other-words", "share words"),
        (changed(labelled(), language="unlabelled"), "bilingual", "`utt2lang` is missing"),
        (labelled(languages="a"), "bilingual", "`utt2lang` has only a"),
        (labelled(speakers=1), "languages", "two speakers"),
        (labelled(sessions=1, words=1), "languages", "one utterance"),
    ],
)
def test_a_protocol_says_what_it_lacks(corpus, design, reason):
    with pytest.raises(Unavailable, match=reason):
        build(corpus, design)


def test_a_detector_needs_the_languages_in_a_separate_background():
    background = labelled(languages="a")
    with pytest.raises(Unavailable, match="`utt2lang` lacks b"):
        build(labelled(), "bilingual", background, background=True)


def cut_recordings(recordings, segments, copies=()):
    """Two speakers with no sessions, whose recordings each hold some segments."""
    grid = product("pq", range(recordings), range(segments), ["", *copies])
    rows = {f"{s}{r}-{9 - n}{c}": (s, f"{s}{r}{c}", n, f"{s}{r}-{9 - n}") for s, r, n, c in grid}
    tables = {
        "utt2spk": {utt: row[0] for utt, row in rows.items()},
        "wav.scp": {row[1]: f"{row[1]}.wav" for row in rows.values()},
        "segments": {utt: f"{row[1]} {row[2]} {row[2] + 1}" for utt, row in rows.items()},
        "utt2uniq": {utt: row[3] for utt, row in rows.items()},
    }
    digests = {utt: sha256(utt.encode()).hexdigest() for utt in rows}
    return Corpus.of(DataDir(tables), dict.fromkeys(rows, 100), digests)


def test_a_recording_and_its_copies_stay_on_one_side():
    subsets = divide(cut_recordings(4, 3, ["-noisy"]).utterances).subsets
    assert [len(subset) for subset in subsets] == [2 * 3 * 2] * 4
    assert all(len({each.id[:2] for each in subset}) == 2 for subset in subsets)


def test_a_lone_recording_is_cut_in_time():
    subsets = divide(cut_recordings(1, 8, ["-noisy"]).utterances).subsets
    assert [{each.start for each in subset} for subset in subsets] == [
        {0, 1},
        {2, 3},
        {4, 5},
        {6, 7},
    ]


def test_the_control_of_sessions_tests_the_same_models_in_both():
    corpus = without(labelled(speakers=7), lambda u: u.speaker == "s6" and u.session != "n0")
    trials = pairs(build(corpus, "sessions", rotations=1).test)
    assert {each.session for model, _ in trials for each in model.utterances} == {"n0"}
    assert Counter(test.session for _, test in trials) == {"n0": 144, "n3": 144}
    assert all(test not in model.utterances for model, test in trials)
