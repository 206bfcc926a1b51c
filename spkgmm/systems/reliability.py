"""How far a system's decisions can be trusted, from what its held-out trials showed.

Two recordings that share something which the background lacked, be it a line, a kind of voice or
their words, score too high. So the less familiar a claim is, the further it must clear the
threshold; short of that, there is no decision.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError
from spkgmm.models.sounds import Sounds

RATES = np.geomspace(1e-5, 1, 101)  # of false accepts

# Margins in nats, which cover how far strangers' scores rose between the benchmarks' corpora.
_PER_SHARED_NOVELTY = 3.2
_PER_UNFAMILIAR_NAT = 40.0
_FOR_ONE_NOVEL_SIDE = 2.0
_EXPLAINED_BY_NOVELTY = 0.4  # nats a frame: an unusual voice makes even known words sound odd
_NOVELTY_OF_FEW, _UNFAMILIARITY_OF_FEW = 1.0, 0.6

_UNFAMILIAR = (
    "{} unlike any that this system was calibrated on; run `spkgmm adapt` on about ten other "
    "speakers recorded in the same way"
)
_NOVEL_CONDITIONS = _UNFAMILIAR.format("the voice, microphone, line or room is")
_NOVEL_SOUNDS = _UNFAMILIAR.format("the words or the language are")
_WEAK = "strangers reach this score too often; record more speech"


class Claim(NamedTuple):
    """The recording conditions of both sides, and how familiar all their speech sounds."""

    enrolment: Floats
    test: Floats
    familiarity: float


@dataclass(frozen=True)
class KnownConditions:
    centre: Floats  # (F,)
    whitening: Floats  # (F, F)
    shared_limit: float = 0.0  # few held-out speakers' enrolments and tests shared more novelty
    own_limit: float = 0.0  # and hardly any of their recordings had this much alone

    def novelty(self, first: Floats, second: Floats) -> Floats:
        """How far two recordings (..., F) depart from the background in the same direction."""
        return np.vecdot(*((each - self.centre) @ self.whitening for each in (first, second)))


@dataclass(frozen=True)
class KnownSounds:
    sounds: Sounds
    limit: float  # few held-out claims were less familiar


@dataclass(frozen=True)
class Reliability:
    thresholds: Floats  # that held-out impostors passed at each of RATES
    lowest_rate: float  # that there were trials enough to measure
    margin: float  # that keeps impostors rare even in familiar audio
    conditions: KnownConditions | None
    sounds: KnownSounds | None

    def threshold_for(self, rate: float) -> float:
        if rate < self.lowest_rate:
            raise SpkgmmError(
                f"this system's calibration data cannot support a false-accept rate of {rate:g} "
                f"a speaker; give {self.lowest_rate:g} or more, or calibrate on more speakers"
            )
        return float(np.interp(np.log(rate), np.log(RATES), self.thresholds))

    def widened(self, least_margin: float) -> "Reliability":
        """A few speakers show only some of the voices and words that their recordings may hold."""
        conditions, sounds = self.conditions, self.sounds
        return replace(
            self,
            margin=max(self.margin, least_margin),
            conditions=conditions
            and replace(conditions, shared_limit=conditions.shared_limit + _NOVELTY_OF_FEW),
            sounds=sounds and replace(sounds, limit=sounds.limit - _UNFAMILIARITY_OF_FEW),
        )

    def doubt(self, claim: Claim, lead: float, *, by_prior: bool) -> str | None:
        """Why a score that is `lead` above the threshold decides nothing, and the remedy."""
        if self._has_novel_side(claim) and abs(lead) < _FOR_ONE_NOVEL_SIDE:
            return _NOVEL_CONDITIONS
        if lead <= 0:
            return None
        novelty = deficit = 0.0
        if known := self.conditions:
            novelty = max(float(known.novelty(claim.enrolment, claim.test)) - known.shared_limit, 0)
        if self.sounds:
            deficit = self.sounds.limit - claim.familiarity - _EXPLAINED_BY_NOVELTY * novelty
        margins = {
            _WEAK: self.margin * by_prior,
            _NOVEL_CONDITIONS: _PER_SHARED_NOVELTY * novelty,
            _NOVEL_SOUNDS: _PER_UNFAMILIAR_NAT * deficit,
        }
        reason = max(margins, key=margins.__getitem__)
        return reason if lead < margins[reason] else None

    def _has_novel_side(self, claim: Claim) -> bool:
        known, sides = self.conditions, np.stack([claim.enrolment, claim.test])
        return known is not None and bool(known.novelty(sides, sides).max() > known.own_limit)
