"""What training makes of one utterance: segments of a moderate length, and augmented copies."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import soxr

from spkgmm.arrays import Floats
from spkgmm.systems.analysis import Analysis, Utterance
from spkgmm.systems.augmentation import Variant
from spkgmm.systems.extractors import ForeignTable, RawFeatures, SileroGate, rates_of
from spkgmm.systems.front_end import NoSpeechError

SEGMENT_SECONDS = 20


class Segment(NamedTuple):
    suffix: str  # follows the utterance's id in the segment's key
    number: int
    variant: Variant
    utterance: Utterance


def training_segments(whole: Analysis, *, augment: bool) -> Iterator[Segment]:
    """The segments that hold speech, which one must. Each bears the whole utterance's digest."""
    can_be_cut = not any(each.is_foreign_embedding for each in whole.config.streams.values())
    count = max(1, round(whole.seconds / SEGMENT_SECONDS)) if can_be_cut else 1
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
    """A copy keeps the original's gate, which stretches to its length, and any foreign features."""
    config = original.config
    kept = {
        each: original.raw[each]
        for each in config.extractors
        if isinstance(each, SileroGate | ForeignTable)
    }
    rate = max(rates_of(each for each in config.extractors if each not in kept))
    for variant, samples in config.augmentation.copies(original.raw.signal(rate)[:], rate):
        yield (
            variant,
            replace(original, raw=RawFeatures(partial(_at_rate, samples, rate), kept.items())),
        )


def _at_rate(samples: Floats, rate: int, wanted: int) -> Floats:
    return samples if wanted == rate else soxr.resample(samples, rate, wanted)
