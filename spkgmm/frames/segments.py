"""What training makes of one utterance: segments of a moderate length, and augmented copies."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from types import UnionType
from typing import NamedTuple

import numpy as np
import soxr

from spkgmm.arrays import Floats
from spkgmm.systems.analysis import Analysis, Utterance
from spkgmm.systems.augmentation import Variant
from spkgmm.systems.extractors import (
    EmbeddingExtractor,
    Extractor,
    ForeignTable,
    RawFeatures,
    SileroGate,
    rates_of,
)
from spkgmm.systems.front_end import NoSpeechError

SEGMENT_SECONDS = 20
_FEWEST_FRAMES = 30
_CROPPED_ONE_IN = 2


class Segment(NamedTuple):
    suffix: str  # follows the utterance's id in the segment's key
    number: int
    variant: Variant
    utterance: Utterance


def training_segments(whole: Analysis, *, augment: bool) -> Iterator[Segment]:
    """The segments that hold speech, which one must. Each bears the whole utterance's digest."""
    count = max(1, round(whole.seconds / SEGMENT_SECONDS)) if _can_be_cut(whole) else 1
    silences = []
    for number in range(count):
        excerpt = whole.excerpt(Fraction(number, count), Fraction(number + 1, count))
        try:
            original = excerpt.utterance()._replace(digest=whole.digest)
        except NoSpeechError as silence:
            silences.append(silence)
            continue
        yield Segment(f" {number:04}", number, Variant(), original)
        for index, (variant, copy) in enumerate(_copies(excerpt) if augment else ()):
            with suppress(NoSpeechError):  # the noise drowned this copy
                yield Segment(f" {number:04} {index}", number, variant, copy.utterance())
    if len(silences) == count:
        raise silences[0]


def _copies(original: Analysis) -> Iterator[tuple[Variant, Analysis]]:
    """A copy keeps the original's gate, which stretches to its length, and any foreign features.

    One at another speed keeps the embeddings too: they are costly, and nothing learns from them.
    """
    config = original.config
    if config.calibrate and _can_be_cut(original) and original.digest % _CROPPED_ONE_IN == 0:
        yield Variant(cropped=True), _cropped(original)
    if not config.augmentation.count:
        return

    def features(kind: UnionType | type) -> dict[Extractor, Floats]:
        return {each: original.raw[each] for each in config.extractors if isinstance(each, kind)}

    kept, embeddings = features(SileroGate | ForeignTable), features(EmbeddingExtractor)
    rate = max(rates_of(each for each in config.extractors if each not in kept))
    for variant, samples in config.augmentation.copies(original.raw.signal(rate)[:], rate):
        known = kept if variant.speed == 1 else kept | embeddings
        raw = RawFeatures(partial(_at_rate, samples, rate), known.items())
        yield variant, replace(original, raw=raw)


def _can_be_cut(analysis: Analysis) -> bool:
    return not any(each.is_foreign_embedding for each in analysis.config.streams.values())


def _cropped(original: Analysis) -> Analysis:
    """A random run of the speech. Every doubling of its length is as likely as any other."""
    speech, rng = np.flatnonzero(original.is_speech), np.random.default_rng(original.digest)
    count = round(len(speech) * min(1, _FEWEST_FRAMES / len(speech)) ** rng.random())
    run = speech[rng.integers(len(speech) - count + 1) :][:count].tolist()
    total = len(original.is_speech)
    return original.excerpt(Fraction(run[0], total), Fraction(run[-1] + 1, total))


def _at_rate(samples: Floats, rate: int, wanted: int) -> Floats:
    return samples if wanted == rate else soxr.resample(samples, rate, wanted)
