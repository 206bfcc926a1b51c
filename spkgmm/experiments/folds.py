"""Build a protocol: run a design through its rotations, and deal the speakers into folds."""

from collections.abc import Iterator, Sequence
from statistics import median

from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.experiments.corpus import (
    FRAMES_PER_SECOND,
    Corpus,
    Unavailable,
    Utterance,
    group,
    named,
    speech,
)
from spkgmm.experiments.designs import DESIGNS
from spkgmm.experiments.plan import ProtocolPlan
from spkgmm.experiments.protocol import Block, Fold, Protocol

SPEAKER_FOLDS = 3
MOST_RIVALS = 50  # keeps the number of trials linear in the size of the corpus
LEAST_SHARE_OF_MEDIAN = 0.1
WHOLE = "whole"  # the one fold of a protocol that keeps no background apart


def build_protocol(
    name: str, plan: ProtocolPlan, corpus: Corpus, background: Corpus | None, stamp: str
) -> Protocol:
    """Without a separate `background`, speakers take turns. `stamp` identifies both corpora."""
    design = DESIGNS[plan.design]
    partition = design.divide(corpus)
    turns = partition.rotations(plan.rotations)
    blocks = _without_scraps([block for turn in turns for block in design.blocks(turn, corpus)])
    notes = [partition.describe(plan.rotations)]
    if incomplete := partition.incomplete_speakers():
        notes.append(f"Too few sessions or utterances to take every role: {named(incomplete)}.")
    no_background = ""
    if not plan.background:
        no_background = f"it needs background speakers; set background = true in protocols.{name}"
        folds = [_fold(WHOLE, blocks, corpus.speakers, [])]
    elif background is not None:
        if design.detects_language:
            _require_languages(background, corpus)
        folds = [_fold("fold1", blocks, corpus.speakers, background.utterances)]
        notes.append("Systems are fitted on a separate background, never on scored speakers.")
    elif len(corpus.speakers) < 4:
        no_background = "it needs background speakers; give --background, or at least 4 speakers"
        folds = [_fold("fold1", blocks, corpus.speakers, [])]
    else:
        folds = _rotating_folds(blocks, corpus)
        notes.append(
            f"Speakers are evaluated in {len(folds)} folds. Background models, calibration and "
            "the language detector are fitted on the other folds, never on scored speakers."
        )
    folds = [fold for fold in folds if fold.can_be_measured]
    protocol = Protocol(name, fingerprint(stamp, plan), folds, notes, no_background)
    if not folds:
        raise Unavailable(
            "it takes two speakers, each with separate speech to enrol and to test; add speakers, "
            "recordings or languages"
        )
    notes += _describe(protocol, corpus)
    return protocol


def pools(speakers: Sequence[str]) -> list[Sequence[str]]:
    """The groups within which speakers are compared."""
    count = -(-len(speakers) // MOST_RIVALS)
    return [speakers[start::count] for start in range(count)]


def _require_languages(background: Corpus, corpus: Corpus) -> None:
    if lacking := sorted({*corpus.languages} - {*background.languages}):
        raise Unavailable(
            f"the background's `utt2lang` lacks {named(lacking)}, which a language detector must "
            "learn; give a background that has them, or none"
        )


def _rotating_folds(blocks: Sequence[Block], corpus: Corpus) -> list[Fold]:
    count = min(SPEAKER_FOLDS, len(corpus.speakers) // 2)
    folds = []
    for number in range(count):
        evaluated = dict.fromkeys(corpus.speakers[number::count])
        others = [each for each in corpus.utterances if each.speaker not in evaluated]
        folds.append(_fold(f"fold{number + 1}", blocks, list(evaluated), others))
    return folds


def _fold(
    name: str, blocks: Sequence[Block], speakers: Sequence[str], background: Sequence[Utterance]
) -> Fold:
    divided = [block.among(pool) for pool in map(set, pools(speakers)) for block in blocks]
    return Fold(name, [each for each in divided if each.enrolments and each.tests], background)


def _without_scraps(blocks: Sequence[Block]) -> list[Block]:
    """Drop enrolments with far less speech than is usual, which could not hold a like model."""
    amounts = {each.id: speech(each.utterances) for block in blocks for each in block.enrolments}
    least = LEAST_SHARE_OF_MEDIAN * median(amounts.values() or [0])
    return [
        Block(
            [e for e in block.enrolments if amounts[e.id] >= least], block.tests, block.development
        )
        for block in blocks
    ]


def _describe(protocol: Protocol, corpus: Corpus) -> Iterator[str]:
    enrolments, tests = protocol.test.enrolments, protocol.test.tests
    amounts = ", ".join(
        f"{language} {_seconds([speech(each.utterances) for each in alike])}"
        for language, alike in sorted(group(enrolments, lambda each: each.language).items())
    )
    blocks = [block for fold in protocol.folds for block in fold.blocks]
    rivals = max(len({each.speaker for each in block.enrolments}) for block in blocks)
    yield (
        f"{len(enrolments):,} models and {len(protocol.test.trials):,} trials; a test meets up to "
        f"{rivals} speakers. Median speech in a test: {_seconds([each.frames for each in tests])}; "
        f"in a model: {amounts}."
    )
    talks = group(corpus.utterances, lambda each: (each.speaker, each.language))
    enrolled = [each for model in enrolments for each in model.utterances]
    for role, used in (("enrolled", enrolled), ("tested", tests)):
        present = {(each.speaker, each.language) for each in used}
        if absent := sorted(talks.keys() - present):
            names = named(f"{speaker} ({language})" for speaker, language in absent)
            yield (
                f"Not {role}, for lack of sessions or of suitable speech: "
                f"{len({speaker for speaker, _ in absent})} speaker(s) with "
                f"{sum(len(talks[each]) for each in absent):,} utterance(s): {names}."
            )


def _seconds(frames: Sequence[int]) -> str:
    return f"{median(frames) / FRAMES_PER_SECOND:.1f} s"
