"""An experiment's systems and mixture counts on its protocol, and the analysis of their scores."""

from dataclasses import dataclass, replace

import numpy as np

from spkgmm.errors import SpkgmmError
from spkgmm.experiments.analyses import identification, mismatch, sessions, verification, words
from spkgmm.experiments.entrants import Entrant
from spkgmm.experiments.plan import Experiment
from spkgmm.experiments.protocol import Protocol
from spkgmm.experiments.results import Findings
from spkgmm.experiments.scored import Scored, Speakers
from spkgmm.systems.store import load_system


@dataclass(frozen=True)
class Comparison:
    experiment: Experiment
    protocol: Protocol
    entrants: dict[tuple[str, int], Entrant]  # by system and mixture count
    notes: list[str]

    def analyse(self, speakers: Speakers, *, common_trials: bool) -> Findings:
        scored = self._scored(speakers, common_trials)
        largest = {system: (system, count) for system, count in self.entrants}
        by_system = {system: scored[key] for system, key in largest.items()}
        losses = sum(
            (self.entrants[key].losses(scored[key]) for key in largest.values()), Findings()
        )
        findings = Findings(notes=(*self.notes, *losses.notes))
        match self.experiment.analysis:
            case "verification":
                return findings + verification.analyse(by_system, speakers)
            case "identification":
                found = [self._identification(system, scored, speakers) for system in largest]
            case "words":
                found = [words.analyse(*each) for each in by_system.items()]
            case "sessions":
                found = [sessions.analyse(*each) for each in by_system.items()]
            case _:
                found = [_mismatch(self.entrants[key], scored[key]) for key in largest.values()]
                found.append(mismatch.differences(by_system, self.experiment.reference))
                found.append(replace(losses, notes=()))
        return sum(found, findings)

    def _scored(self, speakers: Speakers, common_trials: bool) -> dict[tuple[str, int], Scored]:
        scores = {key: entrant.scores() for key, entrant in self.entrants.items()}
        for key, entrant in self.entrants.items():
            if np.isnan(scores[key]).all():
                raise SpkgmmError(
                    f"{entrant.score_files[0]} scores none of the trials of {self.protocol.name}; "
                    "score the lists that the step `trials` writes"
                )
        if common_trials:
            missing = np.isnan(sum(scores.values()))
            scores = {key: np.where(missing, np.nan, each) for key, each in scores.items()}
        return {key: Scored.of(self.protocol.test, each, speakers) for key, each in scores.items()}

    def _identification(
        self, system: str, scored: dict[tuple[str, int], Scored], speakers: Speakers
    ) -> Findings:
        entrants = {count: each for (name, count), each in self.entrants.items() if name == system}
        tests = {count: scored[system, count] for count in entrants}
        developments = {
            count: Scored.of(self.protocol.development, entrant.development_scores(), speakers)
            for count, entrant in entrants.items()
            if any(job.develops for job in entrant.jobs)
        }
        return identification.analyse(system, tests, developments, self.experiment.conditions)


def _mismatch(entrant: Entrant, scored: Scored) -> Findings:
    name = entrant.name
    systems = [
        load_system(job.system) for job in entrant.jobs if job.config.calibrate or job.is_built_in
    ]
    calibrated = bool(systems) and all(system.calibrated for system in systems)
    notes = [f"{name}: {' '.join(system.notes)}" for system in systems[:1] if system.notes]
    return mismatch.analyse(name, scored, calibrated=calibrated) + Findings(notes=tuple(notes))
