"""The Basque/Spanish study's Table 1: how far frames differ by speaker, session and language.

Every mixture is fitted to one session, so that all three divergences carry the same estimation
noise. Each is the mean of its two directions.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from spkgmm import parallel
from spkgmm.evaluation.jackknife import Estimate
from spkgmm.experiments.corpus import Corpus, group, named
from spkgmm.experiments.folds import pools
from spkgmm.experiments.results import Findings, Row
from spkgmm.experiments.scored import Speakers
from spkgmm.experiments.splits import by_session
from spkgmm.frames.frame_store import FrameStore
from spkgmm.models.divergence import symmetric_divergences
from spkgmm.models.em import EmOptions, fit_gmm
from spkgmm.models.gmm import Gmm

COMPONENTS = 8
_LEAST_FRAMES = 8 * COMPONENTS
_SAMPLES = 1000

Measure = tuple[str, str]  # what differs, and in which language


class Talk(NamedTuple):
    speaker: str
    language: str
    session: int


def analyse(corpus: Corpus, stores: Mapping[str, FrameStore], speakers: Speakers) -> Findings:
    sessions = by_session(corpus.running_speech)
    spoken: dict[Talk, list[str]] = {}
    place = {speaker: number for number, speaker in enumerate(corpus.speakers)}
    for number, session in enumerate(sessions or [corpus.running_speech]):
        for each in sorted(session, key=lambda u: (place[u.speaker], u.language, u.rank)):
            spoken.setdefault(Talk(each.speaker, each.language, number), []).append(each.id)
    amounts = {
        talk: min(sum(store.frame_counts.get(utt, 0) for utt in utts) for store in stores.values())
        for talk, utts in spoken.items()
    }
    talks = {talk: utts for talk, utts in spoken.items() if amounts[talk] >= _LEAST_FRAMES}
    pairs = list(_pairs(list(talks), corpus))
    if not pairs:
        return Findings()
    figures = {name: _measure(store, talks, pairs, speakers) for name, store in stores.items()}
    notes = [
        f"Monte Carlo divergences between {COMPONENTS}-component GMMs, each fitted to one speaker, "
        f"language and session (median {median(amounts.values()):.0f} frames)."
    ]
    notes += [
        f"{name} lost {len(store.skipped):,} utterance(s), in which it finds no frames."
        for name, store in stores.items()
        if store.skipped
    ]
    if not sessions:
        notes.append("Session rows need the label `utt2session`, with several sessions a speaker.")
    if short := sorted({talk.speaker for talk in spoken.keys() - talks.keys()}):
        notes.append(f"Left out for too little speech: some sessions of {named(short)}.")
    return Findings(tuple(_rows(figures)), notes=tuple(notes))


def _pairs(talks: list[Talk], corpus: Corpus) -> Iterator[tuple[Measure, Talk, Talk]]:
    """Pairs of talks that differ in exactly one of speaker, session and language."""
    pool_of = {name: number for number, pool in enumerate(pools(corpus.speakers)) for name in pool}
    alike: dict[str, dict[Any, list[Talk]]] = {
        "speaker": group(talks, lambda talk: (talk.language, talk.session, pool_of[talk.speaker])),
        "session": group(talks, lambda talk: (talk.language, talk.speaker)),
        "language": group(talks, lambda talk: ("", talk.speaker, talk.session)),
    }
    for differs, groups in alike.items():
        for (language, *_), members in sorted(groups.items()):
            for first, second in combinations(members, 2):
                yield (differs, language), first, second


def _measure(
    store: FrameStore,
    talks: Mapping[Talk, list[str]],
    pairs: list[tuple[Measure, Talk, Talk]],
    speakers: Speakers,
) -> dict[Measure, Estimate]:
    tasks = [store.subset(filter(store.frame_counts.get, utts)) for utts in talks.values()]
    mixtures = list(parallel.run(_fit, tasks, "fitting", once=True))
    number = {talk: index for index, talk in enumerate(talks)}
    numbered = [(number[first], number[second]) for _, first, second in pairs]
    divergences = symmetric_divergences(mixtures, numbered, samples=_SAMPLES) / 2
    found: dict[Measure, dict[str, list[float]]] = defaultdict(partial(defaultdict, list))
    for (measure, *both), divergence in zip(pairs, divergences, strict=True):
        for talk in both:
            found[measure][talk.speaker].append(divergence)
    means = {
        k: speakers.mean({name: fmean(own[name]) for name in own}, math.inf)
        for k, own in found.items()
    }
    for measure, mean in means.items():
        if measure[0] == "speaker":  # a speaker is on both sides of pairs, so moves the mean twice
            means[measure] = replace(mean, resampled=2 * mean.resampled - mean.value)
    return means | _ratios(means)


def _fit(store: FrameStore) -> Gmm:
    frames = np.concatenate(list(store.stream(store.segments, 0)))
    return fit_gmm(frames, EmOptions(COMPONENTS, tolerance=1e-2))


def _ratios(means: Mapping[Measure, Estimate]) -> dict[Measure, Estimate]:
    return {
        (f"speaker/{nuisance}", language): _ratio(means[differs, language], means[divisor])
        for nuisance in ("language", "session")
        for differs, language in means
        if differs == "speaker"
        and (divisor := (nuisance, language * (nuisance == "session"))) in means
    }


def _ratio(first: Estimate, second: Estimate) -> Estimate:
    return replace(
        first, value=first.value / second.value, resampled=first.resampled / second.resampled
    )


def _rows(figures: Mapping[str, Mapping[Measure, Estimate]]) -> Iterator[Row]:
    """Each system's figures, and its gain in percent over the first system."""
    baseline = next(iter(figures.values()))
    for system, measures in figures.items():
        for (condition, language), figure in measures.items():
            row = Row(system, condition=condition, test_language=language)
            yield from row.showing("ratio" if "/" in condition else "divergence", figure)
            if measures is not baseline:
                ratio = _ratio(figure, baseline[condition, language])
                gain = Estimate(
                    100 * (ratio.value - 1), 100 * (ratio.resampled - 1), speakers=ratio.speakers
                )
                yield from row.showing("gain", gain)
