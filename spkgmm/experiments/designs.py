"""The designs of protocols: which speech enrols, and which is tried against it, in a rotation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from spkgmm.experiments.corpus import Corpus, Unavailable, Utterance, group, speech
from spkgmm.experiments.protocol import Block, Enrolment
from spkgmm.experiments.splits import Partition, Rotation, by_session, cut, divide


@dataclass(frozen=True)
class Design:
    divide: Callable[[Corpus], Partition]
    blocks: Callable[[Rotation, Corpus], Iterator[Block]]
    detects_language: bool = False


def _running_speech(corpus: Corpus) -> Partition:
    return divide(corpus.running_speech)


def _two_languages(corpus: Corpus) -> Partition:
    corpus.require_languages()
    return divide(corpus.running_speech)


def _repeated_texts(corpus: Corpus) -> Partition:
    return divide(corpus.repeated_texts(), by_text=True)


def _sessions(corpus: Corpus) -> Partition:
    """Half of one session to enrol; its other half, and half of another session, to test."""
    if not (sessions := by_session(corpus.running_speech)):
        raise Unavailable("most speakers have one session in `utt2session`; record more")
    talks = group(sessions[0], lambda each: (each.speaker, each.language))
    return_later = {(each.speaker, each.language) for each in sessions[-1]}
    in_both = [talk for key, talk in talks.items() if key in return_later]
    one_each = [each for talk in in_both for each in talk if each.session == talk[0].session]
    enrolled, same_session = cut(one_each, 2)
    return Partition([enrolled, same_session + cut(sessions[-1], 2)[0]], are_sessions=False)


def _matched(rotation: Rotation, corpus: Corpus) -> Iterator[Block]:
    """A model per speaker and language, tested in that language."""
    tests = group(rotation.test, lambda each: each.language)
    for language, spoken in group(rotation.all_enrolment, lambda each: each.language).items():
        yield Block(_per_language(spoken, rotation), tests.get(language, []))


def _languages(rotation: Rotation, corpus: Corpus) -> Iterator[Block]:
    """A model per speaker and language, tested in every language."""
    yield Block(_per_language(rotation.all_enrolment, rotation), rotation.test)


def _equal_speech(rotation: Rotation, corpus: Corpus) -> Iterator[Block]:
    """The same, and a bilingual model, all of a speaker's models from equal amounts of speech."""
    enrolments = _equal_enrolments(rotation, corpus)
    yield Block(enrolments, rotation.test)
    # The mixture count is chosen without hearing any language but those of the enrolment.
    for languages, alike in group(enrolments, lambda each: each.languages).items():
        heard = [each for each in rotation.development if each.language in languages]
        yield Block(alike, heard, development=True)


def _bilingual(rotation: Rotation, corpus: Corpus) -> Iterator[Block]:
    """Only the bilingual models."""
    enrolments = _equal_enrolments(rotation, corpus)
    yield Block([each for each in enrolments if len(each.languages) > 1], rotation.test)


def _text_dependent(rotation: Rotation, corpus: Corpus) -> Iterator[Block]:
    """A model per speaker and word, against everyone's takes of that word."""
    tests = group(rotation.test, lambda each: (each.language, each.text))
    words = group(rotation.all_enrolment, lambda each: (each.language, each.text))
    for (language, text), takes in words.items():
        yield Block(_per_language(takes, rotation, text), tests.get((language, text), []))


def _other_words(rotation: Rotation, corpus: Corpus) -> Iterator[Block]:
    """A model per half of each language's vocabulary, tested on both halves and every language."""
    half_of: dict[tuple[str, str], str] = {}
    for language, spoken in group(rotation.all_enrolment, lambda each: each.language).items():
        for half, texts in zip(("words1", "words2"), _vocabularies(spoken), strict=True):
            half_of |= {(language, text): half for text in texts}
    if not half_of:
        raise Unavailable("the repeated texts in `text` all share words; record isolated words")
    by_half = group(rotation.all_enrolment, lambda each: half_of.get((each.language, each.text)))
    tests = [each for each in rotation.test if (each.language, each.text) in half_of]
    for name, spoken in by_half.items():
        if name:
            yield Block(_per_language(spoken, rotation, name), tests)


def _vocabularies(utterances: Sequence[Utterance]) -> tuple[list[str], list[str]]:
    """Two lists of texts with no word in common, or two empty ones."""
    texts = sorted({each.text for each in utterances})
    taken = {word for text in texts[::2] for word in text.casefold().split()}
    others = [text for text in texts[1::2] if taken.isdisjoint(text.casefold().split())]
    return texts[::2] if others else [], others


def _per_language(
    utterances: Sequence[Utterance], rotation: Rotation, words: str = ""
) -> list[Enrolment]:
    ordered = sorted(utterances, key=lambda each: (each.language, each.rank))
    talks = group(ordered, lambda each: (each.speaker, each.language))
    return [
        Enrolment(speaker, (language,), rotation.number, tuple(talk), words)
        for (speaker, language), talk in talks.items()
    ]


def _equal_enrolments(rotation: Rotation, corpus: Corpus) -> list[Enrolment]:
    subset_of = {
        each.id: number for number, subset in enumerate(rotation.enrolment) for each in subset
    }
    models = _per_language(rotation.all_enrolment, rotation)
    enrolments = []
    for speaker, own in group(models, lambda each: each.speaker).items():
        # As in the study, a bilingual model takes each language from a different session.
        shares = [
            [
                each
                for each in model.utterances
                if subset_of[each.id] == turn % len(rotation.enrolment)
            ]
            or model.utterances
            for turn, model in enumerate(own)
        ]
        amount = min(len(own) * min(map(speech, shares)), *(speech(m.utterances) for m in own))
        for model in own:
            thinned = tuple(_thin(model.utterances, amount))
            enrolments.append(Enrolment(speaker, model.languages, rotation.number, thinned))
        if len(own) > 1:
            mixed = tuple(each for share in shares for each in _thin(share, amount / len(own)))
            enrolments.append(Enrolment(speaker, tuple(corpus.languages), rotation.number, mixed))
    return enrolments


def _thin(utterances: Sequence[Utterance], frames: float) -> list[Utterance]:
    """Whole utterances that come to about `frames`, spread evenly so that no text is favoured."""
    share, owed, kept = frames / speech(utterances), 0.0, []
    for utterance in sorted(utterances, key=lambda each: (each.text, each.rank)):
        owed += share * utterance.frames
        if owed >= utterance.frames / 2:
            kept.append(utterance)
            owed -= utterance.frames
    return kept or [min(utterances, key=lambda each: each.frames)]


DESIGNS = {
    "languages": Design(_running_speech, _languages),
    "equal-speech": Design(_running_speech, _equal_speech),
    "bilingual": Design(_two_languages, _bilingual, detects_language=True),
    "text-dependent": Design(_repeated_texts, _text_dependent),
    "other-words": Design(_repeated_texts, _other_words),
    "sessions": Design(_sessions, _matched),
}
