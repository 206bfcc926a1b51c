"""The finished frames of one utterance: whole, or for training in parts, with augmented copies."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from spkgmm.arrays import Floats
from spkgmm.features.framing import Signal
from spkgmm.frames.speaker_moments import SpeakerMoments
from spkgmm.systems.augmentation import Augmentation, Variant
from spkgmm.systems.front_end import FrontEnd, NoSpeechError, tracks_of
from spkgmm.systems.tracks import Track, complete

PART_SECONDS = 20

Raw = Mapping[Track, Floats]


class Finished(NamedTuple):
    suffix: str  # follows the utterance's id in the piece's key
    part: int
    variant: Variant
    frames: list[Floats]  # for each front end


@dataclass(frozen=True)
class Finisher:
    front_ends: Sequence[FrontEnd]
    moments: SpeakerMoments

    def whole(self, raw: Raw) -> Iterator[Finished]:
        yield Finished("", 0, Variant(), self._frames(raw))

    def parts(self, raw: Raw, signal: Signal | None, augment: Augmentation) -> Iterator[Finished]:
        """The parts that hold speech, which one must. Given a `signal`, each has its copies."""
        grid = self.front_ends[0].mfcc.grid
        seconds = len(self.front_ends[0].cepstra(raw)) * grid.shift / grid.rate
        count, silences = max(1, round(seconds / PART_SECONDS)), []
        for part in range(count):
            share = {track: _share(array, part, count) for track, array in raw.items()}
            try:
                yield Finished(f" {part:04}", part, Variant(), self._frames(share))
            except NoSpeechError as silence:
                silences.append(silence)
                continue
            if signal is not None:
                yield from self._copies(
                    part, augment.copies(_share(signal, part, count), grid.rate)
                )
        if len(silences) == count:
            raise silences[0]

    def _copies(self, part: int, copies: Iterator[tuple[Variant, Floats]]) -> Iterator[Finished]:
        for number, (variant, samples) in enumerate(copies):
            raw: dict[Track, Floats] = {}
            complete(raw, tracks_of(self.front_ends), samples)
            with suppress(NoSpeechError):  # the noise drowned this copy
                yield Finished(f" {part:04} {number}", part, variant, self._frames(raw))

    def _frames(self, raw: Raw) -> list[Floats]:
        return [each.finish(raw, self.moments.get(each.cepstra_track)) for each in self.front_ends]


def _share(whole: Signal, part: int, count: int) -> Floats:
    return whole[len(whole) * part // count : len(whole) * (part + 1) // count]
